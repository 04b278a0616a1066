"""The rollback interval that fits a latency budget, from the nearest domain that measured it."""

import math
from collections.abc import Sequence

from analysis.frontier import best_rollback
from analysis.recommender.evidence import Evidence
from analysis.recommender.messages import Rollback


def advise_rollback(
    evidence: Evidence, nearest: Sequence[str], budget_ms: float
) -> tuple[Rollback | None, str]:
    """The advice, if there is any, and what about it is untested."""
    if evidence.online is None:
        return None, "There is no evidence on rollback for this model's encoder."
    file, measured = evidence.online
    domain = next(name for name in [*nearest, *measured] if name in measured)
    candidates = measured[domain]
    choice = best_rollback(candidates, budget_ms)
    if choice is None:
        quickest = min(system.latency_ms for system in candidates)
        return (
            None,
            f"No interval met your latency budget of {budget_ms:g} ms: on {domain}, the quickest "
            f"took {quickest:.0f} ms a sentence.",
        )
    lead = choice.over_no_rollback.mean
    advice = Rollback(
        interval=choice.system.rollback,
        latency_p95_ms=round(choice.system.latency_ms, 1),
        final_f1_gain=0.0 if math.isnan(lead) else round(lead, 4),
        measured_on=domain,
        model=file.model,
    )
    unsure = choice.system.rollback and not choice.adjusted_p < 0.05
    return advice, (
        f"Rollback was measured on {domain} ({choice.system.model_label}) with the model "
        f"{file.model.hash[:8]}, on the sweep's hardware and not yours."
        + (" Its lead over no rollback is within the noise." if unsure else "")
    )
