"""Each domain's conclusion in plain words: what to use, what it gains, how sure that is.

Every figure here stands in one of the domain's tables, and in that table's CSV file.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.axes import ANNOTATOR_ERROR, MODEL
from analysis.curves.effects import Effect, not_clearly_less
from analysis.curves.standings import Standing, Status
from analysis.names import BASELINE, UNCONSTRAINED, WHOLE_DOCUMENT, counted, listed, points
from analysis.report.findings import RIVALS, Comparison, Findings
from analysis.report.wording import amount, between, duration, interval, p_value, percent, repriced
from analysis.statistics.testing import ALPHA

Strength = Literal["firm", "partial", "open"]


@dataclass(frozen=True)
class Conclusion:
    domain: str
    headline: str
    badge: str
    strength: Strength
    paragraphs: dict[str, str]


def conclude(found: Findings) -> Conclusion:
    main = found.main
    badge, strength = _certainty(main)
    if unbeaten := _unbeaten_source(main):
        model = unbeaten.curves.plan.model
        headline = f"{amount(main.budget)} did not improve on the source model {model}".strip()
        badge, strength = "No gain", "open"
    elif len(main.standings) == 1:
        headline = f"Only one plan was run: {_in_words(main.leader)}"
    else:
        headline = f"{'Best so far:' if strength == 'open' else 'Use'} {_in_words(main.leader)}"
    paragraphs = {
        "What it gains": _gains(main),
        "Source model": _sources(found),
        "What mattered": _mattered(found.effects),
        "How sure": _sureness(main),
        "Annotator error": _errors(found),
        "At equal hours": _hours(found),
        "With more labels": map(_further, found.further),
    }
    texts = {title: " ".join(sentences) for title, sentences in paragraphs.items()}
    kept = {title: text for title, text in texts.items() if text}
    return Conclusion(found.domain.name, headline, badge, strength, kept)


def _in_words(standing: Standing) -> str:
    plan = standing.curves.plan
    limit = "any documents"
    if plan.m != UNCONSTRAINED:
        limit = f"at most {counted(int(plan.m), 'document')}"
    text = f"{plan.strategy}, {counted(plan.k, 'span')} a cycle from {limit}"
    given = {"the model": plan.model, "the recipe": plan.fine_tuning}
    if named := [f"{noun} {name}" for noun, name in given.items() if name]:
        text += f", with {listed(named)}"
    return text + f" (at {ANNOTATOR_ERROR.label(plan.annotator_error)})" * (
        plan.annotator_error > 0
    )


def _unbeaten_source(main: Comparison) -> Standing | None:
    """A plan whose source model, with no labels, is as good as the leader."""
    leader = main.leader
    others = [s for s in main.standings if s.curves.plan.model != leader.curves.plan.model]
    leads = {s: (leader.final - s.curves.source).estimate.mean for s in (leader, *others)}
    return min((s for s in leads if leads[s] <= 0), key=leads.__getitem__, default=None)


def _baseline(main: Comparison) -> Standing | None:
    """The leader's own plan, but with the baseline for its strategy."""
    plan = main.leader.curves.plan._replace(strategy=BASELINE)
    return next((s for s in main.standings[1:] if s.curves.plan == plan), None)


def _certainty(main: Comparison) -> tuple[str, Strength]:
    rivals, baseline = len(main.standings) - 1, _baseline(main)
    behind = len(main.having(Status.BEHIND))
    if len(main.leader.final) < 2:
        return "One seed: untested", "open"
    if not rivals:
        return "One plan", "open"
    if main.expected_gain.low <= 0 and behind:
        return "Gain not certain", "open"
    if behind == rivals:
        return "Clear winner", "firm"
    if baseline and baseline.status is Status.BEHIND:
        return "Beats the baseline", "partial"
    if undecided := main.having(*RIVALS["undecided"]):
        return undecided[0].status.capitalize(), "open"
    if main.having(Status.EARLY):
        return "Some plans ended early", "open"
    if not main.having(Status.EQUAL):
        return "Probably the best", "partial"
    if len(main.having(Status.EQUAL)) < rivals:
        return "As good as any", "partial"
    return "All about equal", "open"


def _gain(standing: Standing) -> str:
    """With the scores that only links can raise."""
    links = {"in MUC": standing.muc_gain, "without singletons": standing.gain_without_singletons}
    known = [f"{points(v, signed=True)} {name}" for name, v in links.items() if not math.isnan(v)]
    gain = f"{points(standing.gain.estimate.mean, signed=True)} points"
    return f"{gain} ({', '.join(known)})" if known else gain


def _result(standing: Standing) -> str:
    f1 = f"{points(standing.final.estimate.mean)} F1"
    return f"{f1}, a gain of {_gain(standing)}" if len(standing.gain) else f1


def _gains(main: Comparison) -> Iterator[str]:
    leader, gain = main.leader, main.expected_gain
    spent = f"{counted(leader.spans, 'span')} (about {duration(leader.hours)} of annotation)"
    final = points(leader.final.estimate.mean)
    if not len(leader.gain):
        yield f"F1 reaches {final} after {spent}."
        yield "The table has no cycle 0, so the gain over the source model is unknown."
        return
    name = f"With the best plan, {leader.curves.name}, " if _unbeaten_source(main) else ""
    source = points(leader.curves.source.estimate.mean)
    yield f"{name}F1 goes from {source} to {final} after {spent}: {_gain(leader)}."
    if not math.isnan(gain.low):
        flattered = points(gain.held_out) != points(gain.observed)
        luck = f"Allowing for the luck of being the best of {len(main.standings)}, expect"
        yield (
            f"{luck if flattered else 'Expect'} {points(gain.held_out, signed=True)} "
            f"(95% interval {between(gain.low, gain.high, signed=True)})."
        )
    if leader.gap_closed.mean > 0:
        share = percent(leader.gap_closed.mean)
        yield f"These runs closed {share} of the gap to training on the whole pool."


def _sources(found: Findings) -> Iterator[str]:
    ranked = found.main.standings
    firsts = {s.curves.plan.model: s for s in reversed(ranked) if len(s.curves.source)}
    if MODEL in found.domain.axes and firsts:
        scores = {s.curves.model_label: s.curves.source.estimate.mean for s in firsts.values()}
        best_first = sorted(scores, key=scores.__getitem__, reverse=True)
        named = (f"{model} scores {points(scores[model])}" for model in best_first)
        yield f"With no labels, {listed(named, len(scores))}."
    elif sources := dict.fromkeys(name for s in ranked for name in s.curves.sources):
        yield f"The source model is {' or '.join(sources)}."
    for model in dict.fromkeys(s.curves.model_label for s in ranked if s.curves.sibling):
        yield (
            f"{model or 'The source'} is a sibling: it trained on other documents of this corpus, "
            "so expect less of it on text from elsewhere."
        )


def _mattered(effects: list[Effect]) -> Iterator[str]:
    if len(effects) < 2:
        return
    first, *others = effects
    if first.pairs:
        rivals = [other.axis.title for other in not_clearly_less(effects)]
        lead = (
            f"{first.axis.label(first.best)} is {points(first.size)} points above "
            f"{first.axis.label(first.worst)} with all else equal"
        )
        if not math.isnan(first.low):
            lead += f" (95% interval {between(first.low, first.high)})"
        measured = [
            f"{points(other.size)} for {other.axis.title}" for other in others if other.pairs
        ]
        if not measured:
            yield f"Only the {first.axis.title} could be measured: {lead}."
        elif rivals:
            yield f"The choice of {first.axis.title} made the largest difference: {lead}."
            yield f"That is not clearly more than for {listed(rivals)}."
        else:
            yield f"The choice of {first.axis.title} mattered most: {lead}."
        if measured:
            yield f"From best to worst is {listed(measured)}."
    if tangled := [effect.axis.title for effect in effects if not effect.pairs]:
        yield f"Nothing can be said of {listed(tangled)}: no two plans differ in that alone."


def _sureness(main: Comparison) -> Iterator[str]:
    leader, gain, baseline = main.leader, main.expected_gain, _baseline(main)
    if len(leader.final) < 2:
        yield "One seed gives no measure of noise, so nothing here is tested. Run five or more."
        return
    if gain.low <= 0 < gain.observed:
        yield "The gain itself could be zero."
    if baseline and baseline.behind.seeds > 1:
        yield _against_baseline(baseline)
    strategies = {standing.curves.plan.strategy for standing in main.standings}
    if leader.curves.plan.strategy == BASELINE and len(strategies) > 1:
        yield "No strategy did better than this baseline, which picks likely mentions at random."
    if behind := main.having(Status.BEHIND):
        yield f"It is clearly ahead of {_some(behind)}."
    if probable := main.having(Status.PROBABLY_BEHIND):
        yield f"It is probably ahead of {_some(probable)}."
    if equal := main.having(Status.EQUAL):
        yield f"It is about equal to {_some(equal)}."
    if undecided := main.having(*RIVALS["undecided"]):
        yield from _undecided(undecided, baseline)
    if early := main.having(Status.EARLY):
        yield f"It is not tested against {_some(early)}, which ended early."
    if BASELINE not in strategies:
        yield f"Add {BASELINE} to see whether choosing the spans helps at all."


def _some(standings: list[Standing]) -> str:
    names = [standing.curves.name for standing in standings]
    return listed(names) if len(names) == 1 or len(listed(names)) < 60 else f"{len(names)} plans"


def _against_baseline(baseline: Standing) -> str:
    lead = f"Its lead over the baseline, {BASELINE}, is {interval(baseline.behind)}"
    corrected = f"the correction for many comparisons ({p_value(baseline.adjusted_p, named=True)})"
    if baseline.status is Status.BEHIND:
        return f"{lead}, and survives {corrected}."
    if baseline.behind.p < ALPHA:
        return f"{lead}, but does not survive {corrected}."
    return f"{lead}, which could be chance."


def _undecided(undecided: list[Standing], baseline: Standing | None) -> Iterator[str]:
    closest = undecided[0]
    lacking = {"seeds": Status.FEW_SEEDS, "test documents": Status.FEW_DOCUMENTS}
    lacks = [what for what, status in lacking.items() if any(s.status is status for s in undecided)]
    yield f"There are not enough {' or '.join(lacks)} to tell it from {_some(undecided)}."
    if closest.behind.seeds < 2:
        return
    if closest is not baseline:
        named = f"The closest, {closest.curves.name}," if undecided[1:] else "That one"
        yield f"{named} trails by {interval(closest.behind)}."
    against = f"its lead over {BASELINE}" if closest is baseline else "that"
    if math.isfinite(closest.seeds_needed):
        yield f"About {counted(closest.seeds_needed, 'seed')} would settle {against}."
    else:
        yield f"More seeds would hardly settle {against}."


def _errors(found: Findings) -> Iterator[str]:
    """An error rate is not chosen, so each has its own best plan."""
    seen = {found.main.leader.curves.plan.annotator_error}
    for standing in found.main.standings:
        if (rate := standing.curves.plan.annotator_error) not in seen and len(standing.final):
            seen.add(rate)
            label = ANNOTATOR_ERROR.label(rate)
            yield f"At {label}, the best is {standing.curves.name}, with {_result(standing)}."


def _hours(found: Findings) -> Iterator[str]:
    if len(found.hourly) < 2:
        return
    first = found.hourly[0]
    leader, lead = first.standing, first.over_whole_document
    if found.main.budget.unit != "hours":
        name = "it also" if leader.curves is found.main.leader.curves else leader.curves.name
        yield f"Given {amount(leader.budget)}, {name} leads, at {_result(leader)}."
    if not math.isnan(lead.mean):
        proof = "a clear lead" if first.adjusted_p < ALPHA else "not a proven lead"
        yield f"It is {points(lead.mean, signed=True)} on {WHOLE_DOCUMENT}, {proof}."
    upsets = [scenario for scenario in found.scenarios if scenario.winner is not leader.curves]
    if upsets:
        worst = max(upsets, key=lambda scenario: np.nan_to_num(scenario.regret))
        margin = "" if math.isnan(worst.regret) else f" by {points(worst.regret)}"
        yield (
            f"The order depends on the prices: if {repriced(worst)}, "
            f"{worst.winner.name} moves ahead{margin}."
        )
    elif found.scenarios:
        yield "It stays first when any one price is halved or doubled."


def _further(comparison: Comparison) -> str:
    leader = comparison.leader
    role = "leads the plans that went that far," if comparison.standings[1:] else "is alone,"
    return f"At {amount(comparison.budget)}, {leader.curves.name} {role} with {_result(leader)}."
