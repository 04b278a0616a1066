"""Plans against their leader, at one budget."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.axes import STRATEGY
from analysis.curves.budget import Budget, given_budget
from analysis.curves.domain import Domain, domains, matched
from analysis.curves.plan import PlanCurves
from analysis.errors import TableError
from analysis.names import BASELINE
from analysis.statistics.estimates import UNKNOWN, Estimate, Sample, estimate_columns, sample_of
from analysis.statistics.selection import ranking
from analysis.statistics.testing import ALPHA, ROUNDING, holm
from analysis.tables.tidy import tidy
from coref.settings import AnnotationCosts

ABOUT_EQUAL = 0.01
"""Plans are about equal when the whole interval of their gap lies within this much F1."""


class Status(StrEnum):
    LEADS = "leads"
    BEHIND = "behind"
    PROBABLY_BEHIND = "probably behind"
    EQUAL = "about equal"
    FEW_SEEDS = "not enough seeds to say"
    FEW_DOCUMENTS = "not enough test documents to say"
    EARLY = "ended early"
    FEW_DOMAINS = "not enough domains to say"


def settled_status(behind: Estimate, adjusted_p: float) -> Status | None:
    """The one rule for ties, from the leader's lead. None where the evidence cannot say."""
    if adjusted_p < ALPHA and behind.mean > 0:
        return Status.BEHIND
    if behind.low > -ABOUT_EQUAL and behind.high < ABOUT_EQUAL:
        return Status.EQUAL
    return Status.PROBABLY_BEHIND if behind.low > 0 else None


@dataclass(frozen=True, eq=False)
class Standing:
    """One plan's results at a budget. Comparisons are of final F1, paired by seed."""

    curves: PlanCurves
    budget: Budget
    rank: int
    final: Sample
    area: Estimate
    over_baseline: Estimate
    """Against the same plan with the baseline for its strategy."""
    behind: Estimate
    """The leader's lead over this plan."""
    adjusted_p: float
    """Of `behind`, by Holm's correction over the plans that are tested against the leader."""
    strictest: float
    """The level of that correction's first step."""

    @cached_property
    def gain(self) -> Sample:
        """Over its own source model."""
        source = self.curves.source
        start = source.estimate.mean if len(source) else 0.0
        return replace(self.final - source, bounds=(-start, 1 - start))

    @property
    def muc_gain(self) -> float:
        return self.curves.gain_at(self.curves.muc_f1, self.budget)

    @property
    def gain_without_singletons(self) -> float:
        return self.curves.gain_at(self.curves.f1_without_singletons, self.budget)

    @property
    def spans(self) -> float:
        return self.curves.mean_at(self.curves.spans, self.budget)

    @property
    def hours(self) -> float:
        return self.curves.mean_at(self.curves.hours, self.budget)

    @cached_property
    def gap_closed(self) -> Estimate:
        """Mean gain over mean gap to its own ceiling, with the variance by the delta method."""
        gain, gap = (
            self.gain,
            sample_of(self.curves.seeds, self.curves.ceiling) - self.curves.source,
        )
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

    @cached_property
    def status(self) -> Status:
        if self.rank == 1:
            return Status.LEADS
        if self.curves.ended_early(self.budget):
            return Status.EARLY
        if status := settled_status(self.behind, self.adjusted_p):
            return status
        hopeless = self.behind.document_variance and self._seeds_to_settle == math.inf
        return Status.FEW_DOCUMENTS if hopeless else Status.FEW_SEEDS

    @property
    def seeds_needed(self) -> float:
        """In all, to call an undecided plan behind or about equal."""
        undecided = self.status in (Status.FEW_SEEDS, Status.PROBABLY_BEHIND)
        return self._seeds_to_settle if undecided else math.nan

    @cached_property
    def _seeds_to_settle(self) -> float:
        room = replace(self.behind, mean=max(ABOUT_EQUAL - abs(self.behind.mean), 0))
        return min(self.behind.seeds_needed(self.strictest), room.seeds_needed(ALPHA))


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
        for standing in standings(domain.plans, checked_budget(domain, given))
    )


def compare_strategies(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each plan, ranked among the plans that differ from it in strategy alone."""
    return pd.DataFrame(
        standing_record(domain.name, standing)
        for domain in domains(tidy(table))
        if domain.plans
        for group in strategy_standings(domain, domain.budget)
        for standing in group
    )


def checked_budget(domain: Domain, given: Budget | None) -> Budget:
    if given is None:
        return domain.budget
    if not any(len(c.f1_at(given)) and not c.ended_early(given) for c in domain.plans):
        spent = np.concatenate([curves.spent(given.unit).ravel() for curves in domain.plans])
        raise TableError(
            f"{domain.name} has no results at {given}; they run from {spent.min():.4g} to "
            f"{spent.max():.6g} {given.unit}"
        )
    return given


def standings(plans: Sequence[PlanCurves], budget: Budget) -> list[Standing]:
    """The plans, best first. Each is tested against the leader, unless it ended early."""
    finals = [curves.f1_at(budget) for curves in plans]
    order = ranking(finals)
    gaps = [
        UNKNOWN
        if index == order[0] or curves.ended_early(budget)
        else (finals[order[0]] - finals[index]).estimate
        for index, curves in enumerate(plans)
    ]
    raw = np.array([gap.p for gap in gaps])
    adjusted, strictest = holm(raw), ALPHA / max(int(np.isfinite(raw).sum()), 1)
    firsts = np.concatenate([curves.spent(budget.unit)[:, 0] for curves in plans])
    start = float(firsts[firsts <= budget.amount].max(initial=0))
    by_plan = {curves.plan: final for curves, final in zip(plans, finals, strict=True)}
    result = []
    for rank, index in enumerate(order, 1):
        curves, final = plans[index], finals[index]
        baseline = by_plan.get(curves.plan._replace(strategy=BASELINE), final)
        result.append(
            Standing(
                curves=curves,
                budget=budget,
                rank=rank,
                final=final,
                area=curves.area(start, budget).estimate,
                over_baseline=UNKNOWN if baseline is final else (final - baseline).estimate,
                behind=gaps[index],
                adjusted_p=float(adjusted[index]),
                strictest=strictest,
            )
        )
    return result


def strategy_standings(domain: Domain, budget: Budget) -> Iterator[list[Standing]]:
    """The strategies with all else equal: at `budget`, or a larger one that they all went on to."""
    larger = domain.budgets_above(budget)
    for group in matched(domain.plans, STRATEGY):
        reached = [each for each in larger if not any(c.ended_early(each) for c in group)]
        yield standings(group, [budget, *reached][-1])


def standing_record(domain: str, standing: Standing) -> dict[str, object]:
    return {
        "domain": domain,
        **standing.curves.plan._asdict(),
        "sibling": standing.curves.sibling,
        "budget": standing.budget.amount,
        "unit": standing.budget.unit,
        "rank": standing.rank,
        "standing": standing.status.value,
        "seeds": len(standing.final),
        "spans": standing.spans,
        "hours": standing.hours,
        "source_f1": standing.curves.source.estimate.mean,
        **estimate_columns("final_f1", standing.final.estimate),
        **estimate_columns("gain", standing.gain.estimate),
        "muc_gain": standing.muc_gain,
        "gain_without_singletons": standing.gain_without_singletons,
        **estimate_columns("area", standing.area),
        **estimate_columns("gap_closed", standing.gap_closed),
        **estimate_columns("over_baseline", standing.over_baseline),
        "chance_over_baseline": standing.over_baseline.chance_positive,
        **estimate_columns("behind", standing.behind),
        "p": standing.behind.p,
        "adjusted_p": standing.adjusted_p,
        "tied": standing.status is not Status.BEHIND,
        "seeds_needed": standing.seeds_needed,
    }
