"""Everything that the report says about one domain, worked out once.

Conclusions, tables and CSV files all read these objects, and compute nothing of their own.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.curves.budget import Budget
from analysis.curves.caveats import caveats
from analysis.curves.domain import Domain
from analysis.curves.effects import Effect, effects
from analysis.curves.hours import HourlyStanding, Scenario, hourly_standings, scenarios
from analysis.curves.standings import (
    Standing,
    Status,
    checked_budget,
    standings,
    strategy_standings,
)
from analysis.report.error_kinds import KindOfError, errors_by_kind
from analysis.statistics.selection import Winner, pick_winner

RIVALS = {
    "behind": (Status.BEHIND,),
    "probably behind": (Status.PROBABLY_BEHIND,),
    "about equal": (Status.EQUAL,),
    "undecided": (Status.FEW_SEEDS, Status.FEW_DOCUMENTS),
    "ended early": (Status.EARLY,),
}
"""How the plans after the leader are counted."""
_TARGET_SHARE = 0.75


@dataclass(frozen=True)
class Comparison:
    """Plans at one budget, best first."""

    standings: list[Standing]

    @property
    def leader(self) -> Standing:
        return self.standings[0]

    @property
    def budget(self) -> Budget:
        return self.leader.budget

    @cached_property
    def expected_gain(self) -> Winner:
        """The leader's, less the luck of having come first."""
        return pick_winner([s.final for s in self.standings], [s.gain for s in self.standings])

    def having(self, *statuses: Status) -> list[Standing]:
        return [standing for standing in self.standings if standing.status in statuses]


@dataclass(frozen=True)
class Findings:
    domain: Domain
    main: Comparison
    """Of all the plans. The conclusion is its first row."""
    further: list[Comparison]
    """At larger budgets, of the plans that went that far."""
    effects: list[Effect]
    by_strategy: list[list[Standing]]
    hourly: list[HourlyStanding]
    scenarios: list[Scenario]
    target: float
    """The F1 that hours are counted to, or NaN."""
    caveats: list[str]

    @property
    def comparisons(self) -> list[Comparison]:
        return [self.main, *self.further]

    @cached_property
    def errors(self) -> list[KindOfError]:
        """The leader's."""
        return errors_by_kind(self.main.leader)

    @property
    def kinds(self) -> dict[str, np.ndarray]:
        """Each strategy's share of each kind of span, over all its trials."""
        totals: dict[str, np.ndarray] = {}
        for curves in self.domain.plans:
            strategy = curves.plan.strategy
            totals[strategy] = totals.get(strategy, 0) + np.nansum(curves.kinds, 0)
        return {name: counts / counts.sum() for name, counts in totals.items() if counts.sum()}


def findings(domain: Domain, budget: Budget | None = None, target: float | None = None) -> Findings:
    """Without a `target`, hours are counted to three quarters of the leader's gain."""
    budget = checked_budget(domain, budget)
    main = Comparison(standings(domain.plans, budget))
    if target is None:
        gain, final = main.leader.gain.estimate.mean, main.leader.final.estimate.mean
        target = round(final - (1 - _TARGET_SHARE) * gain, 3) if gain > 0 else math.nan
    hourly = hourly_standings(domain, budget, target)
    return Findings(
        domain=domain,
        main=main,
        further=[
            Comparison(standings([c for c in domain.plans if not c.ended_early(larger)], larger))
            for larger in domain.budgets_above(budget)
        ],
        effects=effects(domain, budget),
        by_strategy=list(strategy_standings(domain, budget)),
        hourly=hourly,
        scenarios=scenarios(domain, budget, hourly[0].standing.curves),
        target=target,
        caveats=caveats(domain, budget),
    )
