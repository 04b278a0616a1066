"""Plans at equal annotator hours, and whether the leader holds at other prices."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.curves.budget import Budget
from analysis.curves.domain import DomainCurves, domains
from analysis.curves.plan import SLACK, PlanCurves, paid_by_the_hour
from analysis.curves.prices import scaled
from analysis.curves.standings import Comparison, standing_record
from analysis.names import WHOLE_DOCUMENT
from analysis.statistics import UNKNOWN, holm, interval_columns
from analysis.tables.tidy import tidy
from coref.errors import SettingsError
from coref.settings import AnnotationCosts

_NEARLY = 0.95
"""A trial ends at the last label that its hours pay for, and so just short of them."""
_RENAMED = {f"final_f1{end}": f"f1{end}" for end in ("", "_low", "_high")}
_RENAMED["adjusted_p"] = "leader_p"


class Scenario(NamedTuple):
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
    return pd.DataFrame(
        record
        for domain in domains(tidy(table), costs)
        if domain.plans
        for record in hourly_records(
            domain, at_equal_hours(domain, domain.budget()), target_f1 or math.nan
        )
    )


def check_target(target_f1: float | None) -> None:
    """Raise `SettingsError` unless the target is None or a fraction."""
    if target_f1 is not None and not 0 < target_f1 <= 1:
        raise SettingsError(f"the target F1 must be a fraction from 0 to 1, not {target_f1}")


def at_equal_hours(domain: DomainCurves, budget: Budget) -> Comparison:
    """The plans at a budget in hours, or at the least hours that a budget in spans cost."""
    plans = domain.plans
    return Comparison(
        plans, budget if budget.unit == "hours" else _least_hours(plans, plans, budget)
    )


def hourly_records(
    domain: DomainCurves, comparison: Comparison, target: float
) -> list[dict[str, Any]]:
    """A domain's rows of `compare_at_equal_hours`. `target` is an F1, or NaN for none.

    `leader_p` is of the gap to the leader, and `adjusted_p` of the lead over the best `whole-doc`.
    """
    wholes = [each for each in comparison.ranked if each.curves.plan.strategy == WHOLE_DOCUMENT]
    leads = [
        each.lead_over(wholes[0]) if wholes and each not in wholes else UNKNOWN
        for each in comparison.standings
    ]
    adjusted = holm(np.array([lead.p for lead in leads]))
    word_hours = domain.costs.word_seconds / 3600 if domain.costs else math.nan
    return [
        {
            **{
                _RENAMED.get(name, name): value
                for name, value in standing_record(domain.name, each).items()
                if name not in ("p", "expected_f1")
            },
            "reading_share": each.mean("words_read")
            * word_hours
            / (each.mean("hours") or math.nan),
            **interval_columns("over_whole_doc", lead),
            "adjusted_p": p,
            "target_f1": target,
            "hours_to_target": each.curves.hours_to_reach(target) if target > 0 else math.nan,
            "seeds_at_target": int((each.curves["f1"] >= target).any(axis=1).sum()),
        }
        for each, lead, p in zip(comparison.standings, leads, adjusted, strict=True)
    ]


def baseline_records(domain: DomainCurves, comparison: Comparison) -> list[dict[str, Any]]:
    """For each other system and each plan: the plan's lead, and when its mean curve passes it."""
    return [
        {"domain": domain.name, **each.curves.plan._asdict(), "plan": each.curves.name}
        | {"baseline": name, "baseline_f1": f1.mean, "hours": each.mean("hours")}
        | interval_columns("lead", (each.final - f1).estimate)
        | {"hours_to_pass": each.curves.hours_to_reach(f1.mean)}
        for each in comparison.standings
        for name, f1 in each.curves.baselines.items()
    ]


def scenarios(domain: DomainCurves, budget: Budget, leader: PlanCurves) -> list[Scenario]:
    """Who leads at equal hours with each price that the plans pay halved, and doubled."""
    if domain.costs is None or len(domain.plans) < 2:
        return []
    result = []
    for price in domain.paid:
        for factor in (0.5, 2.0):
            plans = [curves.priced(scaled(domain.costs, price, factor)) for curves in domain.plans]
            comparison = Comparison(plans, _least_hours(domain.plans, plans, budget))
            kept = next(each for each in comparison.standings if each.curves.plan == leader.plan)
            regret = 0.0 if kept.rank == 1 else kept.behind.mean
            hours = comparison.budget.amount
            result.append(Scenario(price, factor, hours, comparison.leader.curves, regret))
    return result


def _least_hours(
    plans: Sequence[PlanCurves], priced: Sequence[PlanCurves], budget: Budget
) -> Budget:
    """The least that the budget cost any trial that spent it, at the prices of `priced`."""
    plans, priced = paid_by_the_hour(plans), paid_by_the_hour(priced)
    if budget.unit == "hours":
        spent, hours = (
            np.concatenate([curves["hours"][:, -1] for curves in each]).clip(max=budget.amount)
            for each in (plans, priced)
        )
        return Budget(float(hours[spent >= _NEARLY * spent.max()].min()), "hours")
    spent = np.concatenate([curves.each_at(curves["spans"], budget) for curves in plans])
    hours = np.concatenate([curves.each_at(curves["hours"], budget) for curves in priced])
    return Budget(float(hours[spent >= spent.max() - SLACK].min()), "hours")
