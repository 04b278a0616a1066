"""Ranks plans at one budget, tests each against the leader, and allows for the leader's luck.

The report, the advice and the choice of a sweep's best model all rest on `Comparison`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.axes import STRATEGY
from analysis.curves.budget import Budget, Unit, given_budget
from analysis.curves.domain import DomainCurves, domains, matched, usual_budget
from analysis.curves.plan import FAR_SHORT, PlanCurves
from analysis.names import BASELINE
from analysis.statistics import (
    ALPHA,
    ROUNDING,
    UNKNOWN,
    Estimate,
    Interval,
    Sample,
    holm,
    interval_columns,
    less_luck,
    winners_luck,
)
from analysis.tables.tidy import tidy
from coref.settings import AnnotationCosts

ABOUT_EQUAL = 0.01
"""Plans are about equal when the whole interval of their gap lies within this much F1."""
_ROUND_BUDGETS = np.outer(10.0 ** np.arange(-3, 10), (1, 2, 3, 5)).ravel()


class Status(StrEnum):
    """How a plan stands against the leader. `EARLY` and `LACKS_SEEDS` plans are not ranked."""

    LEADS = "leads"
    BEHIND = "behind"
    PROBABLY_BEHIND = "probably behind"
    EQUAL = "about equal"
    FEW_SEEDS = "not enough seeds to say"
    FEW_DOCUMENTS = "not enough test documents to say"
    EARLY = "ended early"
    LACKS_SEEDS = "lacks seeds"


UNDECIDED = (Status.FEW_SEEDS, Status.FEW_DOCUMENTS)


class Comparison:
    """Plans at one budget, of which at least one must have results there.

    The ranked plans are read on the same seeds, so their order, their means and the signs of
    their differences all agree. Plans that ended early, or lack those seeds, are listed after.
    `others` are not compared, but their source models count for `best_source`.
    """

    def __init__(
        self, plans: Sequence[PlanCurves], budget: Budget, others: Sequence[PlanCurves] = ()
    ) -> None:
        self.budget, self._plans, self._others = budget, plans, others
        begun = [curves.on(curves.f1_at(budget).seeds) for curves in plans]
        begun = [curves for curves in begun if len(curves.seeds)]
        self._paired = on_shared_seeds(begun)
        if all(curves.ended_early(budget) for curves in self._paired):
            self._paired = on_shared_seeds([c for c in begun if not c.ended_early(budget)] or begun)
        ranked = [c for c in self._paired if not c.ended_early(budget)] or self._paired
        named = {curves.plan for curves in ranked}
        self.ranked = [Standing(self, c, n) for n, c in enumerate(self._best_first(ranked), 1)]
        rest = self._best_first([curves for curves in plans if curves.plan not in named])
        self.unranked = [Standing(self, curves, None) for curves in rest]
        self.standings, self.leader = [*self.ranked, *self.unranked], self.ranked[0]

    def having(self, *statuses: Status) -> list["Standing"]:
        return [standing for standing in self.standings if standing.status in statuses]

    @cached_property
    def best_source(self) -> PlanCurves:
        """A plan whose source model scores most with no labels, on the leader's seeds."""
        own = self.leader.curves
        plans = sorted(
            (c.on(own.seeds) for c in (*self._others, *self._plans)), key=lambda c: len(c.source)
        )
        by_model = {curves.plan.model: curves for curves in [*plans, own]}
        known = (c for c in by_model.values() if len(c.source) >= min(len(own.seeds), 2))
        return max(known, key=lambda curves: curves.source.mean, default=own)

    def gain_of(self, standing: "Standing") -> Estimate:
        """A plan's F1, less that of the best source model with no labels."""
        final, start = standing.final, self.best_source.source
        bounds = (-start.mean, 1 - start.mean)
        return replace((final - start).estimate, mean=final.mean - start.mean, bounds=bounds)

    def expected_gain_of(self, standing: "Standing") -> Interval:
        """A plan's gain less the leader's `luck`, with a 95% interval."""
        return less_luck(self.gain_of(standing), self.luck, [s.behind for s in self.ranked[1:]])

    @cached_property
    def gain(self) -> Estimate:
        return self.gain_of(self.leader)

    @cached_property
    def expected_gain(self) -> Interval:
        return self.expected_gain_of(self.leader)

    def rise(self, column: str) -> float:
        """The leader's mean of another score, less that of the best source model."""
        return self.leader.mean(column) - self.best_source.start(column)

    @cached_property
    def luck(self) -> float:
        """The F1 that the leader owes to having been chosen on these seeds."""
        return float(luck_along(self._paired, self.budget.unit, np.array([self.budget.amount]))[0])

    @cached_property
    def adjusted_p(self) -> dict["Standing", float]:
        """Of the leader's lead over each plan, by Holm's correction over those tests."""
        adjusted = holm(np.array([standing.behind.p for standing in self.standings]))
        return dict(zip(self.standings, adjusted.tolist(), strict=True))

    @cached_property
    def common_start(self) -> float:
        """The least amount by which every curve has begun."""
        firsts = np.concatenate([curves[self.budget.unit][:, 0] for curves in self._plans])
        return float(firsts[firsts <= self.budget.amount].max(initial=0))

    def _best_first(self, plans: Sequence[PlanCurves]) -> list[PlanCurves]:
        return sorted(plans, key=lambda c: -np.nan_to_num(c.f1_at(self.budget).mean, nan=-1))


@dataclass(frozen=True, eq=False)
class Standing:
    """One plan's results in a comparison. Differences are of final F1, paired by seed."""

    comparison: Comparison
    curves: PlanCurves
    rank: int | None

    @cached_property
    def final(self) -> Sample:
        return self.curves.f1_at(self.comparison.budget)

    def mean(self, column: str) -> float:
        """A column's mean over seeds, at the budget."""
        return self.curves.mean_at(self.curves[column], self.comparison.budget)

    def rise(self, column: str) -> float:
        """How far a score has risen over that of the plan's own source model."""
        return self.mean(column) - self.curves.start(column)

    @cached_property
    def gain(self) -> Sample:
        """The rise in F1 over the plan's own source model."""
        start = np.nan_to_num(self.curves.source.mean)
        return replace(self.final - self.curves.source, bounds=(-start, 1 - start))

    @cached_property
    def area(self) -> Estimate:
        """The curve's mean height, up to the budget."""
        return self.curves.area(self.comparison.common_start, self.comparison.budget).estimate

    @cached_property
    def gap_closed(self) -> Estimate:
        """Mean gain over mean gap to the ceiling, with the variance by the delta method."""
        gain, gap = self.gain, self.curves.ceiling - self.curves.source
        gaps = gap.values[np.isin(gap.seeds, gain.seeds)]
        if not len(gaps) or gaps.mean() < ROUNDING:
            return UNKNOWN
        kept, width = np.isin(gain.seeds, gap.seeds), gaps.mean()
        share = gain.values[kept].mean() / width
        return replace(
            gain,
            seeds=gain.seeds[kept],
            values=share + (gain.values[kept] - share * gaps) / width,
            shifts=None if gain.shifts is None else gain.shifts[kept] / width,
            bounds=(gain.bounds[0] / width, gain.bounds[1] / width),
        ).estimate

    def lead_over(self, other: "Standing | None") -> Estimate:
        """This plan's F1 less another's. Unknown unless they are two ranked plans."""
        comparable = other and other is not self and self.rank and other.rank
        return (self.final - other.final).estimate if other and comparable else UNKNOWN

    @cached_property
    def behind(self) -> Estimate:
        """The leader's lead over this plan."""
        return self.comparison.leader.lead_over(self)

    @cached_property
    def baseline(self) -> "Standing | None":
        """The ranked plan that differs from this one only by having the baseline strategy."""
        plan = self.curves.plan._replace(strategy=BASELINE)
        others = (other for other in self.comparison.ranked if other is not self)
        return next((other for other in others if other.curves.plan == plan), None)

    @cached_property
    def over_baseline(self) -> Estimate:
        return self.lead_over(self.baseline)

    @property
    def adjusted_p(self) -> float:
        return self.comparison.adjusted_p[self]

    @cached_property
    def status(self) -> Status:
        if self.rank is None:
            is_early = self.curves.ended_early(self.comparison.budget)
            return Status.EARLY if is_early else Status.LACKS_SEEDS
        if self.rank == 1:
            return Status.LEADS
        if self.adjusted_p < ALPHA:
            return Status.BEHIND
        if self.behind.low > -ABOUT_EQUAL and self.behind.high < ABOUT_EQUAL:
            return Status.EQUAL
        if self.behind.low > 0:
            return Status.PROBABLY_BEHIND
        hopeless = self.behind.document_variance and self._seeds_to_settle == math.inf
        return Status.FEW_DOCUMENTS if hopeless else Status.FEW_SEEDS

    @property
    def seeds_needed(self) -> float:
        """The seeds in all that would show an undecided plan behind, or about equal."""
        undecided = self.status in (Status.FEW_SEEDS, Status.PROBABLY_BEHIND)
        return self._seeds_to_settle if undecided else math.nan

    @cached_property
    def _seeds_to_settle(self) -> float:
        room = replace(self.behind, mean=max(ABOUT_EQUAL - abs(self.behind.mean), 0))
        strictest = ALPHA / (len(self.comparison.ranked) - 1)
        return min(self.behind.seeds_needed(strictest), room.seeds_needed(ALPHA))


def shared_seeds(seeds: Sequence[np.ndarray]) -> np.ndarray:
    """The seeds to rank on: common to as many candidates as can be, with few seeds given up.

    >>> shared_seeds([np.arange(4), np.arange(5), np.arange(1)]).tolist()
    [0, 1, 2, 3]
    """
    shared, *others = sorted(seeds, key=len, reverse=True)
    fewest = FAR_SHORT * len(shared)
    for own in others:
        if len(both := np.intersect1d(shared, own)) >= fewest:
            shared = both
    return shared


def on_shared_seeds(plans: Sequence[PlanCurves]) -> list[PlanCurves]:
    """The plans that have all the `shared_seeds`, with those seeds only."""
    seeds = shared_seeds([curves.seeds for curves in plans])
    return [curves.on(seeds) for curves in plans if np.isin(seeds, curves.seeds).all()]


def luck_along(plans: Sequence[PlanCurves], unit: Unit, amounts: np.ndarray) -> np.ndarray:
    """The winner's luck at each amount, among plans with the same seeds.

    It is measured at round budgets and interpolated, since it jumps whenever a seed changes sides.
    """
    first, last = _ROUND_BUDGETS.searchsorted([amounts.min(), amounts.max()])
    budgets = np.r_[0, _ROUND_BUDGETS][first : last + 2]
    scores = np.array([curves.along("f1", unit, budgets) for curves in plans])
    return np.interp(amounts, budgets, [winners_luck(at) for at in np.moveaxis(scores, 2, 0)])


def strategy_comparisons(domain: DomainCurves, given: Budget | None) -> Iterator[Comparison]:
    """The strategies with all else equal: at the domain's budget, unless theirs was far from it."""
    budget = domain.budget(given)
    for group in matched(domain.plans, STRATEGY):
        own = usual_budget(group)
        went_on = given is None and all(
            FAR_SHORT * c.end(budget.unit) > budget.amount for c in group
        )
        absent = all(c.ended_early(budget) or not len(c.f1_at(budget)) for c in group)
        yield Comparison(group, own if went_on or absent else budget)


def compare_plans(
    table: pd.DataFrame,
    *,
    spans: float | None = None,
    hours: float | None = None,
    costs: AnnotationCosts | None = None,
) -> pd.DataFrame:
    """One row for each plan of each domain, best first, at the median plan's budget or yours."""
    given = given_budget(spans, hours)
    return pd.DataFrame(
        standing_record(domain.name, standing)
        for domain in domains(tidy(table), costs)
        if domain.plans
        for standing in Comparison(domain.plans, domain.budget(given)).standings
    )


def compare_strategies(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each plan, ranked among the plans that differ from it in strategy alone."""
    return pd.DataFrame(
        standing_record(domain.name, standing)
        for domain in domains(tidy(table))
        if domain.plans
        for comparison in strategy_comparisons(domain, None)
        for standing in comparison.standings
    )


def standing_record(domain: str, standing: Standing) -> dict[str, object]:
    """A standing as a row of `compare_plans` and of the report's CSV files."""
    comparison = standing.comparison
    return {
        "domain": domain,
        **standing.curves.plan._asdict(),
        "sibling": standing.curves.sibling,
        "budget": comparison.budget.amount,
        "unit": comparison.budget.unit,
        "rank": standing.rank,
        "standing": standing.status.value,
        "seeds": len(standing.final),
        "spans": standing.mean("spans"),
        "hours": standing.mean("hours"),
        "source_f1": standing.curves.source.mean,
        **interval_columns("final_f1", standing.final.estimate),
        **interval_columns("gain", standing.gain.estimate),
        "muc_gain": standing.rise("muc_f1"),
        "gain_without_singletons": standing.rise("f1_without_singletons"),
        **interval_columns("area", standing.area),
        **interval_columns("gap_closed", standing.gap_closed),
        **interval_columns("over_baseline", standing.over_baseline),
        "chance_over_baseline": standing.over_baseline.chance_positive,
        **interval_columns("behind", standing.behind),
        "p": standing.behind.p,
        "adjusted_p": standing.adjusted_p,
        "tied": standing.status is not Status.BEHIND,
        "seeds_needed": standing.seeds_needed,
        "expected_f1": standing.final.mean - comparison.luck,
    }
