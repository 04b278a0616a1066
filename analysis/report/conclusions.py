"""Each domain's conclusion in plain words: what to use, what it gains, how sure that is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.curves.hours import AnnotationCosts
from analysis.curves.standings import Standing
from analysis.curves.verdict import Verdict
from analysis.frontier import INCREMENTAL, System, best_rollback
from analysis.names import (
    BASELINE,
    UNCONSTRAINED,
    WHOLE_DOCUMENT,
    counted,
    listed,
    points,
    setting_name,
)
from analysis.report.findings import Findings
from analysis.report.wording import cost_change, duration, interval, milliseconds, p_value
from analysis.statistics.estimates import MOST_SEEDS
from analysis.statistics.testing import ALPHA

Strength = Literal["firm", "partial", "open"]
_SINGLETON_EFFECT = 0.0005


@dataclass(frozen=True)
class Conclusion:
    domain: str
    headline: str
    badge: str
    strength: Strength
    paragraphs: dict[str, str]
    strategy: str | None = None


def conclude(found: Findings, costs: AnnotationCosts) -> Conclusion:
    verdict, option = found.verdict, found.verdict.best.option
    badge, strength = _certainty(verdict)
    documents = "any documents" if option.m == UNCONSTRAINED else counted(int(option.m), "document")
    limit = documents if option.m == UNCONSTRAINED else f"at most {documents}"
    recipe = f"{option.strategy}, {counted(option.k, 'span')} a cycle from {limit}"
    if verdict.gain.observed <= 0:
        headline = (
            f"{counted(verdict.best.spans, 'labelled span')} did not improve on the source model"
        )
        badge, strength = "No gain", "open"
    elif verdict.options == 1:
        headline = f"Only {recipe}, was run"
    else:
        headline = f"Use {recipe}" if strength != "open" else f"Best so far: {recipe}"
    paragraphs = {
        "What it gains": " ".join(_gains(verdict, costs)),
        "How sure": " ".join(_sureness(verdict)),
        "At equal hours": " ".join(_hours(found)),
    }
    kept = {title: text for title, text in paragraphs.items() if text}
    return Conclusion(found.domain.name, headline, badge, strength, kept, option.strategy)


def _certainty(verdict: Verdict) -> tuple[str, Strength]:
    if len(verdict.best.final) < 2:
        return "One seed: untested", "open"
    if not verdict.rivals:
        return "One strategy", "open"
    beaten = [rival.option.strategy for rival in verdict.rivals if not rival.tied]
    if verdict.gain.low <= 0 and beaten:
        return "Gain not certain", "open"
    if len(beaten) == len(verdict.rivals):
        return "Clear winner", "firm"
    if BASELINE in beaten:
        return "Beats the baseline", "partial"
    return "Too close to call", "open"


def _gains(verdict: Verdict, costs: AnnotationCosts) -> Iterator[str]:
    best, gain, option = verdict.best, verdict.gain, verdict.best.option
    hours = option.mean_at(costs.curve(option), option.spans, best.spans)
    spent = f"{counted(best.spans, 'span')} (about {duration(hours)} of annotation)"
    final = best.final.estimate.mean
    if math.isnan(gain.observed):
        yield f"F1 reaches {points(final)} after {spent}."
        yield "The table has no cycle 0, so the gain over the source model is unknown."
        return
    name = f"Even with {option.name}, " if gain.observed <= 0 else ""
    source = option.source.estimate.mean
    yield f"{name}F1 goes from {points(source)} to {points(final)} after {spent}."
    if not math.isnan(gain.low):
        flattered = points(gain.held_out) != points(gain.observed)
        luck = f"Allowing for the luck of being the best of {verdict.options}, expect"
        yield (
            f"{luck if flattered else 'Expect'}"
            f" {points(gain.held_out, signed=True)} points (95% interval "
            f"{points(gain.low, signed=True)} to {points(gain.high, signed=True)})."
        )
    if best.gap_closed.mean > 0:
        share = f"{best.gap_closed.mean:.0%}"
        yield f"These runs closed {share} of the gap to training on the whole pool."
    plain = option.f1_without_singletons
    without = option.mean_at(plain - plain[:, :1], option.spans, best.spans)
    if abs(without - gain.observed) > _SINGLETON_EFFECT:
        yield f"Scored without singletons, the change is {points(without, signed=True)}."


def _sureness(verdict: Verdict) -> Iterator[str]:
    best = verdict.best
    if len(best.final) < 2:
        yield "One seed gives no measure of noise, so nothing here is tested. Run five or more."
        return
    if not verdict.rivals:
        yield "No other strategy ran in this setting."
        if best.option.strategy != BASELINE:
            yield f"Add {BASELINE} to see whether choosing the spans helps at all."
    if verdict.gain.low <= 0 < verdict.gain.observed:
        yield "The gain itself could be zero."
    for rival in verdict.rivals:
        if rival.option.strategy == BASELINE and rival.behind.seeds > 1:
            yield _against_baseline(rival)
    if verdict.rivals and best.option.strategy == BASELINE:
        yield "No strategy did better than this baseline, which picks likely mentions at random."
    tested = [rival for rival in verdict.rivals if rival.behind.seeds > 1]
    tied = [rival for rival in tested if rival.tied]
    if beaten := [
        r.option.strategy for r in tested if not r.tied and r.option.strategy != BASELINE
    ]:
        yield f"It is clearly ahead of {listed(beaten)}."
    if tied:
        names = listed(rival.option.strategy for rival in tied)
        yield f"With {counted(len(best.final), 'seed')} it is tied with {names}."
        yield _what_would_separate(tied[0])
    if untested := [rival.option.strategy for rival in verdict.rivals if rival.behind.seeds < 2]:
        yield f"It shares too few seeds with {listed(untested)} for a test."
    if verdict.close_settings:
        settings = (f"({setting_name(s.option.k, s.option.m)})" for s in verdict.close_settings)
        yield f"Its results with {listed(settings, 3)} are within noise of these."


def _against_baseline(baseline: Standing) -> str:
    lead = f"Its lead over the baseline, {BASELINE}, is {interval(baseline.behind, signed=True)}"
    corrected = f"the correction for many comparisons ({p_value(baseline.adjusted_p, named=True)})"
    if not baseline.tied:
        return f"{lead}, and survives {corrected}."
    if baseline.behind.p < ALPHA:
        return f"{lead}, but does not survive {corrected}."
    return f"{lead}, which could be chance."


def _what_would_separate(rival: Standing) -> str:
    name = rival.option.strategy
    if math.isfinite(rival.seeds_needed):
        seeds = counted(rival.seeds_needed, "seed")
        return f"If the gap is real, about {seeds} would separate it from {name}."
    limit = (
        "the test set is too small for the gap"
        if rival.behind.document_variance
        else "the gap is too small"
    )
    return f"Not even {MOST_SEEDS:,} seeds would separate it from {name}: {limit}."


def _hours(found: Findings) -> Iterator[str]:
    if len(found.hourly) < 2:
        return
    first = found.hourly[0]
    leader = "it also" if first.option is found.verdict.best.option else first.option.name
    yield (f"Given {duration(first.hours)}, {leader} leads, at {points(first.f1.mean)} F1.")
    lead = first.over_whole_document
    if not math.isnan(lead.mean):
        proof = "a clear lead" if first.adjusted_p < ALPHA else "not a proven lead"
        yield f"That is {points(lead.mean, signed=True)} on {WHOLE_DOCUMENT}, {proof}."
    upsets = [scenario for scenario in found.scenarios if scenario.winner is not first.option]
    if not upsets:
        yield "It stays first when any one cost is halved or doubled."
        return
    worst = max(upsets, key=lambda scenario: np.nan_to_num(scenario.regret))
    margin = "" if math.isnan(worst.regret) else f" by {points(worst.regret)}"
    yield (
        f"The order depends on the costs: if {cost_change(worst)}, "
        f"{worst.winner.name} moves ahead{margin}."
    )


def conclude_online(domain: str, systems: list[System], budget_ms: float | None) -> Conclusion:
    choice = best_rollback(systems, budget_ms)
    incremental = [system for system in systems if system.name == INCREMENTAL]
    accurate = max(systems, key=lambda system: system.final.estimate.mean)
    if choice is None:
        paragraphs = {"Most accurate": f"{_described(accurate)}: {_performance(accurate)}"}
        if not incremental:
            return Conclusion(
                domain,
                f"No {INCREMENTAL} run, so no rollback to choose",
                "Online",
                "open",
                paragraphs,
            )
        quickest = incremental[
            np.nan_to_num([s.latency_ms for s in incremental], nan=np.inf).argmin()
        ]
        paragraphs["Quickest"] = f"{_described(quickest)}: {_performance(quickest)}"
        headline = f"No {INCREMENTAL} setting fits within {budget_ms:g} ms"
        return Conclusion(domain, headline, "Over budget", "open", paragraphs)

    system, lead = choice.system, choice.over_no_rollback
    clear = choice.adjusted_p < ALPHA and lead.mean > 0
    advice = (
        f"rollback every {counted(system.rollback, 'sentence')}"
        if system.rollback
        else "no rollback"
    )
    within = "" if budget_ms is None else f" within {budget_ms:g} ms"
    paragraphs = {"What it gives": f"{_described(system)}: {_performance(system)}"}
    if lead.seeds:
        sureness = "One seed gives no measure of noise."
        if lead.seeds > 1:
            p = p_value(choice.adjusted_p, named=True)
            kind = "a clear" if clear else "not a proven"
            sureness = f"That is {kind} gain ({p} after correction)."
        paragraphs["How sure"] = (
            f"Rollback changes final F1 by {interval(lead, signed=True)}. {sureness}"
        )
    if accurate is not system:
        paragraphs["Most accurate"] = f"{_described(accurate)}: {_performance(accurate)}"
    badge = (
        "Rollback helps" if clear else "Online" if len(system.final) > 1 else "One seed: untested"
    )
    headline = f"Best online{within}: {INCREMENTAL} with {advice}"
    return Conclusion(domain, headline, badge, "firm" if clear else "open", paragraphs)


def _described(system: System) -> str:
    return f"{system.label} ({system.model_label})" if system.model_label else system.label


def _performance(system: System) -> str:
    parts = [f"final F1 {points(system.final.estimate.mean)}"]
    if len(system.running):
        parts.append(f"running F1 {points(system.running.estimate.mean)}")
    parts.append(f"a wait of {milliseconds(system.wait_ms)} ms")
    if not math.isnan(system.latency_p95_ms):
        parts.append(f"95% of steps within {milliseconds(system.latency_p95_ms)} ms")
    return f"{listed(parts)}."
