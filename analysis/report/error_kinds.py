"""The errors that a plan's source model made, and that are left after its labels."""

from dataclasses import dataclass

import numpy as np
from pydantic_core import from_json

from analysis.curves.standings import Standing
from analysis.errors import TableError
from coref.error_analysis.kinds import ERROR_KINDS


@dataclass(frozen=True)
class KindOfError:
    """Means over seeds. A cost is the F1 gained by putting this kind right and no other."""

    kind: str
    source_errors: float
    errors: float
    source_f1_cost: float
    f1_cost: float


def errors_by_kind(standing: Standing) -> list[KindOfError]:
    """Read at the standing's budget, as its F1 is. Empty unless every cycle has them."""
    curves = standing.curves
    if (curves.error_counts == "").any() or curves.cycles[:, 0].any():
        return []
    tallies = np.array([[_parsed(text) for text in seed] for seed in curves.error_counts])
    return [
        KindOfError(
            kind,
            source_errors=float(errors[:, 0].mean()),
            errors=curves.mean_at(errors, standing.budget),
            source_f1_cost=float(costs[:, 0].mean()),
            f1_cost=curves.mean_at(costs, standing.budget),
        )
        for kind, (errors, costs) in zip(ERROR_KINDS, tallies.transpose(2, 3, 0, 1), strict=True)
    ]


def _parsed(text: str) -> np.ndarray:
    try:
        given = from_json(text)
        tallies = np.array([given[kind] for kind in ERROR_KINDS], dtype=float)
    except (KeyError, TypeError, ValueError, OverflowError):
        tallies = np.empty(0)
    if tallies.shape != (len(ERROR_KINDS), 2) or not np.isfinite(tallies).all():
        raise TableError(
            "error_counts must be a JSON object with [errors, F1 cost] for each of "
            f"{', '.join(ERROR_KINDS)}. The column can be left out."
        )
    return tallies
