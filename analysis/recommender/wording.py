"""A decision in plain words, and as the command that carries it out."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from analysis.curves.budget import Budget
from analysis.curves.prices import DEFAULT_COSTS
from analysis.names import UNCONSTRAINED, counted, duration, points
from analysis.recommender.decision import Decision
from analysis.recommender.evidence import FAMILY_MEMBERS, guidelines_of
from analysis.recommender.probe import PROBE_HOURS, PROBE_STRATEGY
from coref.corpora import CATALOGUE
from coref.models.cards import CARDS

MARKS = {
    "all-entities": "everything that a phrase refers to, even once",
    "ontonotes-rules": "everything that is mentioned twice or more",
    "people-places": "people, places and organisations only",
    "characters": "single people only, by their name or pronoun",
}
"""What each set of guidelines marks."""
_PASSAGES = "mark every mention in {}, and link those that refer to the same thing"
_TASKS = {
    "passages": _PASSAGES.format("short passages that the model picks"),
    "random-passages": _PASSAGES.format("short passages drawn at random"),
    "whole-doc": _PASSAGES.format("whole documents drawn at random"),
    "mentions-only": "mark every mention in short passages drawn at random, with no links",
}
_SPAN_TASK = "see one highlighted phrase at a time, and say whether it is a mention and of what"
_NEARLY = 0.9


@dataclass(frozen=True)
class Paths:
    """Where the user's files are, and how to read them. The defaults stand in for an upload."""

    texts: str = "./texts"
    probe: str = "./probe"
    language: str | None = None
    format: str | None = None
    text_column: str | None = None


def domain_title(name: str) -> str:
    """A swept domain's name, with what it holds if it is in the catalogue."""
    return f"{name} ({CATALOGUE[name].description})" if name in CATALOGUE else name


def verdict(decision: Decision) -> str:
    """One sentence: whether labelling is worth it, for how long, and for what gain."""
    budget, plan = decision.request.budget, decision.plan
    f1, more = points(plan.expected_f1), "More labelling" if decision.target.probe else "Labelling"
    if not decision.amount:
        return f"{more} is not worth it for {budget}: use the source model as it is, at {f1} F1."
    rise = f"expect {points(plan.expected_gain, signed=True)} points of F1, to {f1}"
    rise += ", though the gain may be none" * (decision.point(decision.amount).low <= 0)
    if decision.labels_nothing:
        return f"{more} is not worth it: train on your probe, and {rise}."
    amount = str(Budget(decision.amount, budget.unit))
    if amount != str(budget):
        cause = _end_reached(decision, decision.amount) or "labels stop paying"
        if decision.spending.advised(math.inf) > decision.amount:
            cause = "only a larger budget would add more"
        amount += f" of your {budget}, after which {cause}"
    return f"Labelling is worth it for {amount}: {rise}."


def stopping(decision: Decision) -> tuple[float | None, str]:
    """The hours at which labels stop paying, or None if they never do; and that in a sentence."""
    spending = decision.spending
    amount, rule = spending.advised(math.inf), duration(decision.request.point_hours)
    stop, rule = decision.point(amount), f"a point of F1 costs more than {rule}"
    if not (cause := _end_reached(decision, amount)):
        if amount <= spending.spent:
            return stop.hours, f"At every budget that your text and the evidence allow, {rule}."
        where = f"{duration(stop.hours)} and {points(stop.f1)} F1"
        return stop.hours, f"Labels stop paying at {where}: beyond that, {rule}."
    sample = (
        f" It has about {counted(decision.mentions, 'mention')}. If it is a sample, say how many "
        "words you have in all."
    )
    return None, (
        f"Labels still pay at {duration(stop.hours)}, where {cause}."
        + sample * (spending.limit < spending.evidence_limit)
    )


def _end_reached(decision: Decision, amount: float) -> str | None:
    limit, evidence_limit = decision.spending.limit, decision.spending.evidence_limit
    is_short = amount < _NEARLY * limit
    if amount and is_short and limit < evidence_limit:  # More text might have been worth labelling.
        is_short = replace(decision.spending, mentions=math.inf).advised(math.inf) <= limit
    if not amount or is_short:
        return None
    return "your text runs out" if limit < evidence_limit else "the evidence ends"


def work(decision: Decision) -> str:
    """What the annotators will do."""
    plan, more = decision.plan, " more" * bool(decision.target.probe)
    if decision.labels_nothing:
        use = (
            "train the source model on the probe"
            if decision.amount
            else "use the source model as it is"
        )
        return f"Label nothing{more}: {use}."
    task = _TASKS.get(plan.strategy.partition("(")[0], _SPAN_TASK)
    again = {0.0: "after each batch of that size", 1.0: "each time the labels double"}
    limit = (
        ""
        if plan.m == UNCONSTRAINED
        else f" A batch has at most {counted(int(plan.m), 'document')}."
    )
    return (
        f"For {duration(plan.hours)}, or about {counted(plan.spans, 'label')}, annotators {task}. "
        f"The model is retrained after the first {plan.k}, and again "
        f"{again.get(plan.growth, 'after each later batch')}.{limit}"
    )


def guidelines(decision: Decision) -> str:
    """What is taken to be marked, and on what grounds."""
    request, target = decision.request, decision.target
    if known := target.evidence.domains.get(target.domain or ""):
        return f"This domain marks {MARKS[guidelines_of(known.entities, known.singletons).name]}."
    marks = MARKS[guidelines_of(request.entities, request.singletons).name]
    if decision.source in FAMILY_MEMBERS:
        marks = MARKS[CARDS[decision.source].guidelines.name]
        if len(target.sources) == 1:
            return f"The model that you named marks {marks}."
    if decision.source != target.sources[0]:
        return f"Your probe is best matched by the model that marks {marks}."
    if request.entities or request.singletons is not None:
        return f"You mark {marks}."
    if decision.probe_counts:
        return f"No source model fits your probe clearly better than the one that marks {marks}."
    return f"You did not say what you mark, so this assumes {marks}."


def command(decision: Decision, paths: Paths) -> str:
    """The command that starts the plan, or with no labels, that runs the source model."""
    plan, (_, singletons) = decision.plan, decision.marked
    if not decision.amount:
        flags = {"model": plan.source_model, "no-singletons": singletons is False}
        return _command("predict", paths, flags)
    chosen = {
        "model": plan.source_model,
        "fine-tuning": plan.fine_tuning,
        **plan.model_dump(include={"strategy", "k", "m"}),
        "growth": plan.growth,
        **({"hours": plan.hours} if decision.request.hours else {"spans": plan.spans}),
        "probe": decision.target.probe and paths.probe,
    }
    return _annotate(decision, paths, chosen)


def probe_command(decision: Decision, paths: Paths) -> str:
    """The command that starts a probe."""
    flags = {"model": decision.source, "strategy": PROBE_STRATEGY, "hours": round(PROBE_HOURS, 2)}
    return _annotate(decision, paths, flags | {"held-out": "0", "project": "probe"})


def _annotate(decision: Decision, paths: Paths, flags: Mapping[str, object]) -> str:
    """An `annotate` command with these flags, the guidelines, and any prices of the user's."""
    usual, (entities, singletons) = asdict(DEFAULT_COSTS), decision.marked
    prices = {key: f"{s:g}" for key, s in asdict(decision.request.costs).items() if s != usual[key]}
    rules = {"entities": entities, "singletons": singletons, "no-singletons": singletons is False}
    return _command("annotate", paths, {**flags, **prices, **rules})


def _command(name: str, paths: Paths, flags: Mapping[str, object]) -> str:
    """A flag that is True stands alone, and one that is false or empty is left out."""
    reading = {"language": paths.language, "format": paths.format, "text_column": paths.text_column}
    words = ["corefsweep", name, paths.texts]
    for key, value in {**reading, **flags}.items():
        if value:
            shown = f"{value:g}" if isinstance(value, float) else str(value)
            words += [f"--{key.replace('_', '-')}", *[shown] * (value is not True)]
    return shlex.join(words)
