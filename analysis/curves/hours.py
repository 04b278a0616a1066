"""Reading against labelling: plans at equal annotator hours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.curves.budget import Budget
from analysis.curves.domain import Domain, domains
from analysis.curves.plan import SLACK, PlanCurves
from analysis.curves.prices import scaled
from analysis.curves.standings import Standing, standing_record, standings
from analysis.names import WHOLE_DOCUMENT
from analysis.statistics.estimates import UNKNOWN, Estimate, estimate_columns
from analysis.statistics.selection import ranking
from analysis.statistics.testing import holm
from analysis.tables.tidy import tidy
from coref.errors import SettingsError
from coref.settings import AnnotationCosts

_NEARLY = 0.95
"""A trial ends at the last label that its hours pay for, and so just short of them."""


@dataclass(frozen=True)
class HourlyStanding:
    standing: Standing
    reading_share: float
    over_whole_document: Estimate
    """Against the best `whole-doc` plan."""
    adjusted_p: float
    """Of that lead, by Holm's correction over all the plans."""
    hours_to_target: float
    """Of the mean curve. Infinite if it never gets there."""
    seeds_at_target: int


@dataclass(frozen=True)
class Scenario:
    """Who leads when one price is halved or doubled."""

    price: str
    factor: float
    hours: float
    winner: PlanCurves
    regret: float
    """The F1 lost by staying with the leader under the unchanged prices."""


def compare_at_equal_hours(
    table: pd.DataFrame, costs: AnnotationCosts | None = None, target_f1: float | None = None
) -> pd.DataFrame:
    """One row for each plan, best first within a domain. `costs` replace the recorded hours."""
    check_target(target_f1)
    target = math.nan if target_f1 is None else target_f1
    return pd.DataFrame(
        hourly_record(domain.name, hourly, target)
        for domain in domains(tidy(table), costs)
        if domain.plans
        for hourly in hourly_standings(domain, domain.budget, target)
    )


def check_target(target_f1: float | None) -> None:
    if target_f1 is not None and not 0 < target_f1 <= 1:
        raise SettingsError(f"the target F1 must be a fraction from 0 to 1, not {target_f1}")


def hourly_standings(domain: Domain, budget: Budget, target: float) -> list[HourlyStanding]:
    """The plans at equal hours, best first. `target` is an F1, or NaN for none."""
    hours = budget if budget.unit == "hours" else _least_hours(domain.plans, domain.plans, budget)
    ranked = standings(domain.plans, hours)
    whole = next((s.final for s in ranked if s.curves.plan.strategy == WHOLE_DOCUMENT), None)
    leads = [
        UNKNOWN
        if whole is None or standing.curves.plan.strategy == WHOLE_DOCUMENT
        else (standing.final - whole).estimate
        for standing in ranked
    ]
    adjusted = holm(np.array([lead.p for lead in leads])).tolist()
    word_hours = domain.costs.word_seconds / 3600 if domain.costs else math.nan
    result = []
    for standing, lead, p in zip(ranked, leads, adjusted, strict=True):
        curves = standing.curves
        reading = curves.mean_at(curves.words_read, hours) * word_hours
        result.append(
            HourlyStanding(
                standing=standing,
                reading_share=reading / standing.hours if standing.hours else math.nan,
                over_whole_document=lead,
                adjusted_p=p,
                hours_to_target=math.nan if math.isnan(target) else curves.hours_to_reach(target),
                seeds_at_target=int((curves.f1 >= target).any(axis=1).sum()),
            )
        )
    return result


def scenarios(domain: Domain, budget: Budget, leader: PlanCurves) -> list[Scenario]:
    """Halve and double each price that the plans pay."""
    if domain.costs is None or len(domain.plans) < 2:
        return []
    result = []
    for price in domain.paid:
        for factor in (0.5, 2.0):
            plans = [curves.priced(scaled(domain.costs, price, factor)) for curves in domain.plans]
            hours = _least_hours(domain.plans, plans, budget)
            samples = [curves.f1_at(hours) for curves in plans]
            best = ranking(samples)[0]
            regret = (samples[best] - samples[domain.plans.index(leader)]).estimate.mean
            result.append(Scenario(price, factor, hours.amount, domain.plans[best], regret))
    return result


def _least_hours(
    plans: Sequence[PlanCurves], priced: Sequence[PlanCurves], budget: Budget
) -> Budget:
    """The least that the budget cost any trial that spent it. A short trial cuts no other."""
    pairs = list(zip(plans, priced, strict=True))
    if budget.unit == "hours":
        spent = np.concatenate([curves.hours[:, -1] for curves in plans]).clip(max=budget.amount)
        hours = np.concatenate([other.hours[:, -1] for other in priced]).clip(max=budget.amount)
        return Budget(float(hours[spent >= _NEARLY * spent.max()].min()), "hours")
    spent = np.concatenate([curves.each_at(curves.spans, budget) for curves in plans])
    hours = np.concatenate([curves.each_at(other.hours, budget) for curves, other in pairs])
    return Budget(float(hours[spent >= spent.max() - SLACK].min()), "hours")


def hourly_record(domain: str, hourly: HourlyStanding, target: float) -> dict[str, object]:
    """`leader_p` is of the gap to the leader, and `adjusted_p` of the lead over `whole-doc`."""
    names = {"final_f1": "f1", "final_f1_low": "f1_low", "final_f1_high": "f1_high"}
    names["adjusted_p"] = "leader_p"
    record = standing_record(domain, hourly.standing)
    return {
        **{names.get(name, name): value for name, value in record.items() if name != "p"},
        "reading_share": hourly.reading_share,
        **estimate_columns("over_whole_doc", hourly.over_whole_document),
        "adjusted_p": hourly.adjusted_p,
        "target_f1": target,
        "hours_to_target": hourly.hours_to_target,
        "seeds_at_target": hourly.seeds_at_target,
    }
