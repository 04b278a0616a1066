"""Each domain's conclusion on online systems: the rollback to use, and what it gives."""

import math

import numpy as np

from analysis.frontier import INCREMENTAL, System, best_rollback, unequal_sources
from analysis.names import counted, listed, points
from analysis.report.conclusions import Conclusion
from analysis.report.wording import interval, milliseconds, p_value
from analysis.statistics.testing import ALPHA


def conclude_online(domain: str, systems: list[System], budget_ms: float | None) -> Conclusion:
    choice = best_rollback(systems, budget_ms)
    incremental = [system for system in systems if system.name == INCREMENTAL]
    accurate = max(systems, key=lambda system: system.final.estimate.mean)
    unequal = unequal_sources(system.source for system in systems if not system.model["strategy"])
    caveat = {"Not like with like": unequal} if unequal else {}
    if choice is None:
        paragraphs = {"Most accurate": f"{_described(accurate)}: {_performance(accurate)}"} | caveat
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
        headline = f"No {INCREMENTAL} rollback fits within {budget_ms:g} ms"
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
    return Conclusion(domain, headline, badge, "firm" if clear else "open", paragraphs | caveat)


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
