"""Each domain's conclusion in plain words: what to use, what it gains, and how sure that is.

Every figure here stands in one of the report's tables, and in that table's CSV file.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from analysis.axes import ANNOTATOR
from analysis.curves.effects import Effect, not_clearly_less
from analysis.curves.standings import UNDECIDED, Comparison, Standing, Status
from analysis.frontier import INCREMENTAL, System, best_rollback, unequal_sources
from analysis.names import BASELINE, UNCONSTRAINED, counted, duration, listed, points
from analysis.report.findings import Findings
from analysis.report.wording import between, interval, milliseconds, p_value
from analysis.statistics import ALPHA

Strength = Literal["firm", "partial", "open"]


class Conclusion(NamedTuple):
    headline: str
    certainty: str
    """A few words, such as `Clear winner`."""
    strength: Strength
    paragraphs: dict[str, str]
    """By their titles."""


def conclude(found: Findings) -> Conclusion:
    """The conclusion on a domain's active-learning plans."""
    main, (certainty, strength) = found.main, _certainty(found.main)
    headline = f"{'Best so far:' if strength == 'open' else 'Use'} {_in_words(main.leader)}"
    if main.gain.mean <= 0:
        model = main.best_source.plan.model
        headline = f"{main.budget} did not improve on the source model {model}".strip()
    elif len(main.standings) == 1:
        headline = f"Only one plan was run: {_in_words(main.leader)}"
    paragraphs = {
        "What it gains": " ".join(_gains(main)),
        "Source model": " ".join(_sources(main)),
        "Other systems": " ".join(_other_systems(found)),
        "What mattered": " ".join(_mattered(found.effects)),
        "How sure": " ".join(_sureness(main)),
    }
    return Conclusion(headline, certainty, strength, {t: p for t, p in paragraphs.items() if p})


def _in_words(standing: Standing) -> str:
    plan = standing.curves.plan
    limit = "any documents"
    if plan.m != UNCONSTRAINED:
        limit = f"at most {counted(int(plan.m), 'document')}"
    given = {"the model": plan.model, "the recipe": plan.fine_tuning}
    given["the annotator"] = plan.annotator * (plan.annotator != ANNOTATOR.default)
    named = listed(f"{noun} {name}" for noun, name in given.items() if name)
    text = f"{plan.strategy}, {counted(plan.k, 'span')} a cycle from {limit}"
    return f"{text}, with {named}" if named else text


def _certainty(main: Comparison) -> tuple[str, Strength]:
    rivals, baseline = len(main.ranked) - 1, main.leader.baseline
    behind, equal = len(main.having(Status.BEHIND)), len(main.having(Status.EQUAL))
    undecided = [each.status.capitalize() for each in main.having(*UNDECIDED)]
    cases: list[tuple[object, str, Strength]] = [
        (main.gain.mean <= 0, "No gain", "open"),
        (len(main.leader.final) < 2, "One seed: untested", "open"),
        (not rivals, "One plan ranked" if main.unranked else "One plan", "open"),
        (main.expected_gain.low <= 0 and behind, "Gain not certain", "open"),
        (behind == rivals, "Clear winner", "firm"),
        (baseline and baseline.status is Status.BEHIND, "Beats the baseline", "partial"),
        (undecided, "".join(undecided[:1]), "open"),
        (not equal, "Probably the best", "partial"),
        (equal < rivals, "As good as any", "partial"),
        (True, "All about equal", "open"),
    ]
    return next((words, strength) for holds, words, strength in cases if holds)


def _gains(main: Comparison) -> Iterator[str]:
    leader, expected = main.leader, main.expected_gain
    spans, hours = counted(leader.mean("spans"), "span"), duration(leader.mean("hours"))
    final = f"{points(leader.final.mean)} after {spans} (about {hours} of annotation)"
    if math.isnan(main.gain.mean):
        yield f"F1 reaches {final}. The table has no cycle 0, so the gain is unknown."
        return
    links = {"in MUC": "muc_f1", "without singletons": "f1_without_singletons"}
    rises = {name: main.rise(column) for name, column in links.items()}
    known = [f"{points(v, signed=True)} {name}" for name, v in rises.items() if not math.isnan(v)]
    yield (
        f"With {leader.curves.name}, F1 goes from {points(main.best_source.source.mean)} to "
        f"{final}: {points(main.gain.mean, signed=True)} points"
        f"{f' ({listed(known)})' if known else ''}."
    )
    if not math.isnan(expected.low):
        flattered = points(expected.mean) != points(main.gain.mean)
        yield (
            f"{'Allowing for the luck of coming first, expect' if flattered else 'Expect'} "
            f"{points(expected.mean, signed=True)} (95% interval {between(expected, signed=True)})."
        )


def _sources(main: Comparison) -> Iterator[str]:
    plans = [standing.curves for standing in main.standings]
    if len({curves.plan.model for curves in plans}) > 1:
        yield f"The gain is over {main.best_source.model_label}, which is best with no labels."
    elif sources := dict.fromkeys(name for curves in plans for name in curves.sources):
        yield f"The source model is {' or '.join(sources)}."
    for model in dict.fromkeys(curves.model_label for curves in plans if curves.sibling):
        yield (
            f"{model or 'The source'} is a sibling: it trained on other documents of this corpus, "
            "so expect less of it on text from elsewhere."
        )


def _other_systems(found: Findings) -> Iterator[str]:
    for name in found.main.leader.curves.baselines:
        rows = [row for row in found.baseline_records if row["baseline"] == name]
        first = min(rows, key=lambda row: row["hours_to_pass"])
        said, hours = f"{name} scores {points(rows[0]['baseline_f1'])}", first["hours_to_pass"]
        if math.isinf(hours):
            yield f"{said} with no labels, and no plan passes it."
        elif hours:
            yield f"{said} with no labels; {first['plan']} passes it after {duration(hours)}."
        else:
            yield f"{said}, which a source model reaches with no labels."


def _mattered(effects: list[Effect]) -> Iterator[str]:
    if len(effects) < 2 or not (first := effects[0]).pairs:
        return
    axis, rivals = first.axis, listed(other.axis.title for other in not_clearly_less(effects))
    verb = "made the largest difference" if rivals or not effects[1].pairs else "mattered most"
    yield (
        f"The choice of {axis.title} {verb}: {axis.label(first.best)} is "
        f"{points(first.size.mean)} points above {axis.label(first.worst)}, with all else equal."
    )
    if rivals:
        yield f"That is not clearly more than for {rivals}."


def _sureness(main: Comparison) -> Iterator[str]:
    leader, strategies = main.leader, {each.curves.plan.strategy for each in main.standings}
    if len(leader.final) < 2:
        yield "One seed gives no measure of noise, so nothing here is tested. Run five or more."
        return
    if main.expected_gain.low <= 0 < main.gain.mean:
        yield "The gain itself could be zero."
    if leader.baseline:
        yield _against_baseline(leader.baseline)
    for words, statuses in {
        "It is clearly ahead of": (Status.BEHIND,),
        "It is probably ahead of": (Status.PROBABLY_BEHIND,),
        "It is about equal to": (Status.EQUAL,),
        "There are not enough seeds to tell it from": (Status.FEW_SEEDS,),
        "There are not enough test documents to tell it from": (Status.FEW_DOCUMENTS,),
        "It is not tested against": (Status.EARLY, Status.LACKS_SEEDS),
    }.items():
        if names := [each.curves.name for each in main.having(*statuses)]:
            is_short = len(names) == 1 or len(listed(names)) < 60
            yield f"{words} {listed(names) if is_short else counted(len(names), 'plan')}."
    for closest in main.having(Status.FEW_SEEDS)[:1]:
        is_few = math.isfinite(closest.seeds_needed)
        seeds = f"About {closest.seeds_needed:,} seeds would" if is_few else "More would hardly"
        yield f"{seeds} settle its lead of {interval(closest.behind)} over {closest.curves.name}."
    if BASELINE not in strategies:
        yield f"Add {BASELINE} to see whether choosing the spans helps at all."


def _against_baseline(baseline: Standing) -> str:
    lead = f"Its lead over the baseline, {BASELINE}, is {interval(baseline.behind)}"
    corrected = f"the correction for many comparisons ({p_value(baseline.adjusted_p, named=True)})"
    if baseline.status is Status.BEHIND:
        return f"{lead}, and survives {corrected}."
    if baseline.behind.p < ALPHA:
        return f"{lead}, but does not survive {corrected}."
    return f"{lead}, which could be chance."


def conclude_online(systems: list[System], budget_ms: float | None) -> Conclusion:
    """The conclusion on a domain's online systems: which rollback to use within the budget."""
    best, paragraphs = best_rollback(systems, budget_ms), {}
    strength: Strength = "open"
    if best:
        system, lead = best.system, best.over_no_rollback
        every = f"rollback every {counted(system.rollback, 'sentence')}"
        within = "" if budget_ms is None else f" within {budget_ms:g} ms"
        headline = (
            f"Best online{within}: {INCREMENTAL} with {every if system.rollback else 'no rollback'}"
        )
        certainty = "Online" if len(system.final) > 1 else "One seed: untested"
        paragraphs["What it gives"] = _performance(system)
        if best.adjusted_p < ALPHA and lead.mean > 0:
            certainty, strength = "Rollback helps", "firm"
        if lead.seeds:
            p, kind = p_value(best.adjusted_p, named=True), strength == "firm"
            proof = f"That is {'a clear' if kind else 'not a proven'} gain ({p} after correction)."
            proof = proof if lead.seeds > 1 else "One seed gives no measure of noise."
            change = interval(lead, signed=True)
            paragraphs["How sure"] = f"Rollback changes final F1 by {change}. {proof}"
    elif incremental := [system for system in systems if system.name == INCREMENTAL]:
        headline, certainty = (
            f"No {INCREMENTAL} rollback fits within {budget_ms:g} ms",
            "Over budget",
        )
        quickest = min(incremental, key=lambda s: (math.isnan(s.latency_ms), s.latency_ms))
        paragraphs["Quickest"] = _performance(quickest)
    else:
        headline, certainty = f"No {INCREMENTAL} run, so no rollback to choose", "Online"
    accurate = max(systems, key=lambda system: system.final.mean)
    if not best or accurate is not best.system:
        paragraphs["Most accurate"] = _performance(accurate)
    if unequal := unequal_sources(s.source for s in systems if not s.model["strategy"]):
        paragraphs["Not like with like"] = unequal
    return Conclusion(headline, certainty, strength, paragraphs)


def _performance(system: System) -> str:
    parts = [f"final F1 {points(system.final.mean)}"]
    if len(system.running):
        parts.append(f"running F1 {points(system.running.mean)}")
    parts.append(f"a wait of {milliseconds(system.wait_ms)} ms")
    if not math.isnan(system.latency_p95_ms):
        parts.append(f"95% of steps within {milliseconds(system.latency_p95_ms)} ms")
    model = f" ({system.model_label})" if system.model_label else ""
    return f"{system.label}{model}: {listed(parts)}."
