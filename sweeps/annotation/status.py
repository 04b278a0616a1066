"""How a project stands, in figures and in sentences for both the page and the terminal."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from analysis.names import counted, points
from coref.annotation.backlog import Backlog
from coref.annotation.entities import contradictions
from coref.annotation.measuring.accuracy import (
    FEWEST_PASSAGES,
    LEVEL,
    WORTHWHILE_GAIN,
    Estimate,
    Measurement,
    measurement,
)
from coref.annotation.measuring.agreement import Agreement, agreement
from coref.annotation.measuring.held_out import can_measure
from coref.annotation.measuring.model_annotators import ModelAnnotator, model_annotators
from coref.annotation.measuring.timing import timing_of
from coref.annotation.measuring.verdict import is_clear, verdict
from coref.annotation.progress import PROBE, Progress
from coref.annotation.project import Project
from coref.shell import as_path


def status(project: Project) -> dict[str, Any]:
    """What `project status --json` prints. Scores are fractions, apart from those in `says`."""
    progress = project.progress()
    backlog, settings, spent = Backlog(progress), progress.settings, progress.spent
    measured, agreed, people = measurement(progress), agreement(progress), _people(backlog)
    faults = len(contradictions(progress))
    is_finished = backlog.is_closed and not backlog.claims
    says = {
        "verdict": verdict_in_words(progress, measured),
        "budget": budget_in_words(progress),
        "plan": plan_in_words(progress),
        "f1": _f1_in_words(progress, measured),
        "stopping": _stopping_in_words(measured),
        "models": " ".join(map(_model_in_words, model_annotators(progress))),
        "agreement": agreed and _agreement_in_words(agreed),
    }
    return {
        "plan": settings.model_dump(include={"strategy", "k", "m"})
        | {"growth": settings.growth, "fine_tuning": settings.fine_tuning.method}
        | {name: getattr(progress.setup, name) for name in ("singletons", "entities")},
        "budget": spent.budget,
        "unit": "hours" if settings.hours else "labels",
        "spent": spent.spent,
        "labels": spent.labels,
        "training_labels": progress.spent_on_training.labels,
        "hours": spent.hours,
        "passages": len(progress.confirmed) - len(progress.model_labelled),
        "cycle": len(progress.cycles),
        "finished": is_finished,
        "verdict": verdict(measured),
        "held_out": measured and _as_json(measured),
        "changes": [c.batch.change for c in progress.cycles if c.batch.change is not None],
        "annotators": people,
        "model_annotators": [asdict(each) for each in model_annotators(progress)],
        "to_review": len(progress.model_labelled),
        "agreement": agreed and asdict(agreed) | {"unsettled": len(agreed.unsettled)},
        "contradictions": faults,
        "says": {name: sentence for name, sentence in says.items() if sentence},
        "next": _next_steps(project, measured, agreed, faults),
    }


def budget_in_words(progress: Progress) -> str:
    """How much of the budget is spent, such as `12 of 300 labels`."""
    spent, labels = progress.spent, counted(progress.spent.labels, "label")
    if progress.settings.hours:
        budget, so_far = f"{spent.budget:g} h", f"{spent.hours:.2f}"
        return f"{so_far} of {budget} ({labels})" if spent.left else f"{labels}; {budget} spent"
    if spent.labels > spent.budget:
        return f"{labels}; the budget of {spent.budget:,} is spent"
    return f"{spent.labels:,} of {counted(spent.budget, 'label')}"


def plan_in_words(progress: Progress) -> str:
    """The project's plan, such as `passages, k = 50, m = all, learning by head`."""
    settings, setup = progress.settings, progress.setup
    parts = [settings.strategy, f"k = {settings.k}", f"m = {settings.m or 'all'}"]
    parts += [f"growth {settings.growth:g}"] * bool(settings.growth)
    parts += [f"learning by {settings.fine_tuning.method}"]
    parts += [f"{setup.held_out:.0%} held out"] * can_measure(setup)
    chosen = [cycle.batch.source for cycle in progress.cycles[-1:] if cycle.batch.source]
    return ", ".join([*parts, *(f"from {name}" for name in chosen)])


def verdict_in_words(progress: Progress, measured: Measurement | None) -> str:
    """One sentence: use the adapted model, keep the source, or label more, and why."""
    if not measured or not measured.curve[-1].labels:
        if not progress.answers:
            return "Label more: there are no labels to learn from yet."
        if measured:
            return "Label more: the adapted model is measured once this cycle is complete."
        unknown = "nothing shows whether the adapted model beats the source"
        if len(progress.reserved) >= FEWEST_PASSAGES:
            wanted = f"{FEWEST_PASSAGES} held-out passages with mentions are labelled"
            return f"Label more: {unknown} until {wanted}."
        if not progress.setup.held_out:
            return f"Label more, with `annotate --held-out 0.2`: with nothing held out, {unknown}."
        if can_measure(progress.setup):
            return f"Label more, in a project with more text: too little is held out, so {unknown}."
        return f"Label more, with a larger budget: too little is held out, so {unknown}."
    gain, on = measured.gain.value, f"on {counted(measured.passages, 'held-out passage')}"
    side = "above" if gain > 0 else "below"
    found = f"the adapted model is {points(abs(gain))} points {side} the source {on}"
    if (advice := verdict(measured)) == "label-more":
        is_used_up = progress.spent.left and Backlog(progress).is_closed
        where = ", of another text," if is_used_up else ""
        return f"Label more{where} before you choose: {found}, which may well be chance."
    doubt = (
        "" if is_clear(measured) else "; that may be chance, but more labels have stopped paying"
    )
    if advice == "source":
        return f"Keep the source model: {found}{doubt}."
    return f"Use the adapted model: it is {points(gain)} points above the source {on}{doubt}."


def _as_json(measured: Measurement) -> dict[str, Any]:
    return {
        "passages": measured.passages,
        "mentions": measured.mentions,
        "level": LEVEL,
        "f1": measured.adapted.value,
        "f1_interval": measured.adapted[1:],
        "source_f1": measured.source.value,
        "source_f1_interval": measured.source[1:],
        "gain": measured.gain.value,
        "gain_interval": measured.gain[1:],
        "curve": [point._asdict() for point in measured.curve],
        "stopped_paying": measured.has_stopped_paying,
    }


def _ranged(score: Estimate, signed: bool = False) -> str:
    value, low, high = (points(each, signed=signed) for each in score)
    return f"{value} ({low} to {high})"


def _f1_in_words(progress: Progress, measured: Measurement | None) -> str:
    if measured:
        trained = progress.answers.documents
        shared = sum(reply.document in trained for reply in progress.held_out)
        caveat = f" Documents that also train gave {shared} of them, which may flatter the gain."
        return (
            f"F1 {_ranged(measured.adapted)} after {counted(measured.curve[-1].labels, 'label')}, "
            f"against {_ranged(measured.source)} for the source model: a gain of "
            f"{_ranged(measured.gain, signed=True)}. These are estimates for whole documents, with "
            f"{LEVEL:.0%} intervals, from {counted(measured.passages, 'held-out passage')}."
            f"{caveat if shared else ''}"
        )
    if len(progress.reserved) >= FEWEST_PASSAGES:
        return f"F1 appears once {FEWEST_PASSAGES} held-out passages with mentions are labelled."
    if not progress.setup.held_out:
        return (
            "F1 is not measured, since nothing is held out. `annotate --held-out 0.2` starts that."
        )
    scarce = "unlabelled text" if can_measure(progress.setup) else "budget"
    return f"F1 is not measured, since there is too little {scarce} to hold passages out."


def _stopping_in_words(measured: Measurement | None) -> str | None:
    if not (measured and (recent := measured.recent)):
        return None
    amount = _ranged(recent.gain, signed=True)
    gained = f"on held-out passages, the last {recent.hours:.1f} hours gained {amount}"
    if recent.has_stopped_paying:
        rate = points(WORTHWHILE_GAIN)
        return f"More labels have stopped paying: {gained}, which is under {rate} an hour."
    return f"More labels may still pay: {gained}."


def _model_in_words(model: ModelAnnotator) -> str:
    work = (
        f"{model.name} gave {counted(model.passages, 'model-labelled passage')} with "
        f"{counted(model.labels, 'label')}, and {counted(model.unusable, 'unusable answer')}; "
        f"people have reviewed {model.reviewed}."
    )
    work += " The others are discarded." * model.discarded
    if not model.f1:
        wanted = f"{FEWEST_PASSAGES} held-out passages have its usable answer and a person's"
        return f"{work} Its F1 appears once {wanted}."
    is_harmful = model.f1["annotator"] < model.f1["source"] and not model.discarded
    advice = " As it trails the source, review its passages or `project discard` them." * is_harmful
    return (
        f"{work} On {counted(model.scored_passages, 'held-out passage')} that people labelled, "
        f"each taken alone, its F1 is {points(model.f1['annotator'])}, beside "
        f"{points(model.f1['source'])} for the source and {points(model.f1['adapted'])} for the "
        "adapted model."
    ) + advice


def _agreement_in_words(agreed: Agreement) -> str:
    scores = {"CoNLL F1": agreed.f1, "mention F1": agreed.mention_f1}
    parts = [f"{name} {points(value)}" for name, value in scores.items() if value is not None]
    parts += [] if agreed.kappa is None else [f"kappa {agreed.kappa:.2f}"]
    return (
        f"{counted(agreed.tasks, 'task')} labelled twice, {agreed.identical} identically"
        f"{''.join(f'; {part}' for part in parts)}. "
        f"{counted(len(agreed.unsettled), 'disagreement')} to settle."
    )


def _people(backlog: Backlog) -> list[dict[str, Any]]:
    ledger = backlog.progress.ledger
    replies = list(ledger.all_opinions())
    holding = Counter(name for _, name in backlog.claims)
    people = []
    for name in sorted({*(stored.annotator for stored in replies), *holding} - {PROBE}):
        own, timing = [e for e in replies if e.annotator == name], timing_of(backlog.progress, name)
        people.append(
            {
                "name": name,
                "answers": len(own),
                "labels": sum(stored.reply.size for stored in own),
                "timed_hours": ledger.seconds.get(name, 0) / 3600,
                "label_seconds": timing and timing.label_seconds,
                "holding": holding[name],
            }
        )
    return people


def _next_steps(
    project: Project, measured: Measurement | None, agreed: Agreement | None, faults: int
) -> list[dict[str, str]]:
    progress, folder = project.progress(), as_path(project.folder)
    spent, steps = progress.spent, {}
    if faults or (agreed and agreed.unsettled):
        steps["Resolve the contradictions and disagreements, under Answers on the page"] = ""
    steps["Save the best model"] = f"project model {folder} --output adapted.safetensors"
    if any(reply.task.kind != "mentions" for reply in progress.by_people.confirmed):
        steps["Export the passages as a corpus"] = f"project export {folder} --output corpus.jsonl"
        if not measured and spent.hours < 1:
            texts = as_path(project.manifest.source)
            advice = f"recommend {texts} --probe {folder} --hours 4"
            steps["Use these labels as a probe, for advice on a larger budget"] = advice
    steps["Export every answer"] = f"project labels {folder} > labels.jsonl"
    if not spent.left and not (measured and measured.has_stopped_paying):
        flag = "--hours" if progress.settings.hours else "--spans"
        more = 2 * (spent.budget if progress.settings.hours else spent.labels)
        steps["Go on, with twice the budget"] = f"annotate {folder} {flag} {more:.10g}"
    return [{"says": k, "command": v and f"corefsweep {v}"} for k, v in steps.items()]
