"""Everything that the report says about one domain, worked out once.

Conclusions, tables and CSV files all read these objects, and compute nothing of their own.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from analysis.axes import PICKED_COLUMNS
from analysis.curves.budget import Budget
from analysis.curves.caveats import caveats
from analysis.curves.domain import DomainCurves
from analysis.curves.effects import Effect, effects
from analysis.curves.hours import (
    Scenario,
    at_equal_hours,
    baseline_records,
    hourly_records,
    scenarios,
)
from analysis.curves.standings import Comparison, Standing, strategy_comparisons
from analysis.errors import TableError
from coref.error_analysis.kinds import ERROR_KINDS

_TARGET_SHARE = 0.75


class KindOfError(NamedTuple):
    """Means over seeds. A cost is the F1 gained by putting this kind right and no other."""

    kind: str
    source_errors: float
    errors: float
    source_f1_cost: float
    f1_cost: float


@dataclass(frozen=True)
class Findings:
    """One domain's comparisons, with what follows from them."""

    domain: DomainCurves
    main: Comparison
    """All the plans at the report's budget. Its leader is the domain's winner."""
    by_strategy: list[Comparison]
    hourly: Comparison
    target: float
    """The F1 that hours are counted to, or NaN."""
    scenarios: list[Scenario]
    errors: list[KindOfError]
    """The winner's, or none if the table does not count them."""

    @cached_property
    def effects(self) -> list[Effect]:
        return effects(self.main)

    @cached_property
    def caveats(self) -> list[str]:
        return caveats(self.domain, self.main)

    @cached_property
    def hourly_records(self) -> list[dict[str, Any]]:
        return hourly_records(self.domain, self.hourly, self.target)

    @cached_property
    def baseline_records(self) -> list[dict[str, Any]]:
        return baseline_records(self.domain, self.main)

    @cached_property
    def kinds(self) -> dict[str, np.ndarray]:
        """Each strategy's share of each kind of span, over all its trials."""
        totals: dict[str, np.ndarray] = {}
        for curves in self.domain.plans:
            picked = np.array([np.nansum(curves[kind][:, -1]) for kind in PICKED_COLUMNS])
            totals[curves.plan.strategy] = totals.get(curves.plan.strategy, 0) + picked
        return {name: counts / counts.sum() for name, counts in totals.items() if counts.sum()}


def findings(
    domain: DomainCurves, given: Budget | None = None, target: float | None = None
) -> Findings:
    """A domain's findings at a budget, by default its median plan's.

    Without a `target`, hours are counted to three quarters of the winner's gain.
    """
    main = Comparison(domain.plans, domain.budget(given))
    hourly, gain = at_equal_hours(domain, main.budget), main.leader.gain.mean
    nearly = round(main.leader.final.mean - (1 - _TARGET_SHARE) * gain, 3)
    return Findings(
        domain=domain,
        main=main,
        by_strategy=list(strategy_comparisons(domain, given)),
        hourly=hourly,
        target=target or (nearly if gain > 0 else math.nan),
        scenarios=scenarios(domain, main.budget, hourly.leader.curves),
        errors=_errors_by_kind(main.leader),
    )


def _errors_by_kind(standing: Standing) -> list[KindOfError]:
    curves, budget = standing.curves, standing.comparison.budget
    if (curves["error_counts"] == "").any() or curves["cycle"][:, 0].any():
        return []
    tallies = np.array([[_parsed(text) for text in seed] for seed in curves["error_counts"]])
    return [
        KindOfError(
            kind,
            source_errors=float(errors[:, 0].mean()),
            errors=curves.mean_at(errors, budget),
            source_f1_cost=float(costs[:, 0].mean()),
            f1_cost=curves.mean_at(costs, budget),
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
