"""`corefsweep recommend`."""

from __future__ import annotations

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from coref.threads import use_one_thread
from sweeps.cli.costs import Costs
from sweeps.cli.inputs import Format, Language

if TYPE_CHECKING:
    from analysis import Advice


def recommend(
    sources: list[str],
    /,
    *,
    spans: int | None = None,
    hours: float | None = None,
    max_m: int | None = None,
    without: list[str] | None = None,
    singletons: Annotated[bool | None, Parameter(negative="--no-singletons")] = None,
    entities: Literal["all", "some"] | None = None,
    latency_budget: float | None = None,
    model: str = "default",
    format: Format = None,
    language: Language = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    costs: Costs = Costs(),
) -> None:
    """Say how to spend a budget of labels on unlabelled text, and what it should gain.

    Parameters
    ----------
    sources
        Text files, folders or corpora, or the name of a swept domain.
    spans
        The budget in labelled spans. By default, 300.
    hours
        The budget in annotator hours.
    max_m
        The most documents that an annotator may be given in a cycle.
    without
        Strategies that may not be advised, such as whole-doc.
    singletons
        Whether your guidelines mark entities that are mentioned once.
    entities
        Whether they mark all entities, or only some types.
    latency_budget
        Also choose a rollback whose steps take at most these milliseconds, 95 times in 100.
    model
        The source model whose evidence answers.
    as_json
        Print JSON, as the API does.
    """
    from analysis.recommender.adviser import Adviser, ask
    from coref.corpora.unlabelled import load_texts
    from coref.models.routing import route

    guidelines = {"singletons": singletons, "entities": entities}
    limits = {"spans": spans, "hours": hours, "max_m": max_m, "latency_ms": latency_budget}
    question = ask(without=without, **limits, **guidelines, **asdict(costs.resolved()))
    adviser = Adviser(model)
    name, *others = sources
    if not others and name in adviser.evidence.domains and not _is_own_file(name):
        advice = adviser.about_domain(name, question)
    else:
        use_one_thread()
        texts = [t for s in sources for t in load_texts(s, format, language)]
        route(texts, language, model)
        advice = adviser.about_texts(texts, question)
    print(advice.model_dump_json(indent=2) if as_json else describe(advice))


def _is_own_file(name: str) -> bool:
    """As everywhere, a catalogue's name wins over a path."""
    from coref.corpora import CATALOGUE

    return name not in CATALOGUE and Path(name).exists()


def describe(advice: Advice) -> str:
    from analysis.names import counted, points
    from sweeps.terminal import columns

    def signed(fraction: float) -> str:
        return points(fraction, signed=True)

    documents = "any document" if advice.m == "all" else f"at most {counted(advice.m, 'document')}"
    low, high = map(signed, advice.interval)
    facts = {
        "Use": f"{advice.strategy}: {advice.k} spans a cycle, from {documents}",
        "Gain": f"{signed(advice.expected_gain)} F1 (95%: {low} to {high})"
        f" for {counted(advice.spans, 'span')} and {advice.hours:.1f} annotator hours",
        "Confidence": advice.confidence,
        "Why": advice.reason,
    }
    if live := advice.rollback:
        facts["Rollback"] = (
            f"{f'every {live.interval} sentences' if live.interval else 'none'}: "
            f"{live.latency_p95_ms:.0f} ms at the 95th percentile, {signed(live.final_f1_gain)} F1"
        )
    facts["Similar"] = ", ".join(f"{n.domain} ({n.distance:.1f})" for n in advice.similar_domains)
    facts["Evidence"] = f"source model {advice.model.hash[:8]}, over {advice.model.encoder}"
    rows = [
        (a.strategy, a.k, a.m, signed(a.expected_gain), a.spans, f"{a.hours:.1f}", "tied" * a.tied)
        for a in advice.alternatives
    ]
    parts = [
        "\n".join(_paragraph(f"{label:12}", text) for label, text in facts.items()),
        columns([("Alternatives", "k", "m", "gain", "spans", "hours", ""), *rows]),
    ]
    if advice.untested:
        parts.append("\n".join(["Not tested", *(_paragraph("- ", n) for n in advice.untested)]))
    pilot = advice.pilot
    size = f"{pilot.words:,} words, which take about {pilot.hours:g} hours to label"
    parts += [f"To check it on a pilot of {size}, save this as pilot.yaml:", pilot.spec.rstrip()]
    return "\n\n".join(parts)


def _paragraph(label: str, text: str) -> str:
    wrapper = textwrap.TextWrapper(100, label, " " * len(label), break_on_hyphens=False)
    return wrapper.fill(text)
