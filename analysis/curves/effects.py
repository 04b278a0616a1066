"""Which axis mattered most: the F1 between its best value and its worst, with all else equal."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.axes import Axis
from analysis.curves.budget import Budget, given_budget
from analysis.curves.domain import Domain, domains, matched
from analysis.curves.standings import checked_budget
from analysis.statistics.estimates import Sample, mean_sample
from analysis.statistics.testing import ALPHA, ROUNDING
from analysis.tables.tidy import tidy
from coref.settings import AnnotationCosts


@dataclass(frozen=True)
class Effect:
    """All but `axis` are empty where no two plans differ on this axis alone."""

    axis: Axis
    best: Any = None
    worst: Any = None
    size: float = math.nan
    """The mean lead of `best` over `worst`, in the pairs of plans that differ in nothing else."""
    low: float = math.nan
    high: float = math.nan
    """From intervals that hold for all pairs of values at once, so more values earn nothing."""
    seeds: int = 0
    pairs: int = 0
    reversed_pairs: int = 0
    """Those in which `worst` is ahead: a sign that this axis depends on another."""


def compare_axes(
    table: pd.DataFrame,
    *,
    spans: float | None = None,
    hours: float | None = None,
    costs: AnnotationCosts | None = None,
) -> pd.DataFrame:
    """One row for each axis that varies in each domain, the one that mattered most first."""
    given = given_budget(spans, hours)
    return pd.DataFrame(
        effect_record(domain.name, budget, effect)
        for domain in domains(tidy(table), costs)
        if domain.plans
        for budget in [checked_budget(domain, given)]
        for effect in effects(domain, budget)
    )


def effects(domain: Domain, budget: Budget) -> list[Effect]:
    """Largest first. Plans that ended early take no part."""
    finals = {c: c.f1_at(budget) for c in domain.plans if not c.ended_early(budget)}
    found = [
        _effect(axis, [{c.plan.on(axis): finals[c] for c in g} for g in matched([*finals], axis)])
        for axis in domain.axes
    ]
    return sorted(found, key=lambda effect: -effect.size if effect.pairs else math.inf)


def not_clearly_less(found: Sequence[Effect]) -> list[Effect]:
    """The other axes whose interval reaches that of the first."""
    first, *others = found
    return [other for other in others if other.pairs and not other.high < first.low]


def _effect(axis: Axis, groups: list[dict[Any, Sample]]) -> Effect:
    contrasts = {}
    for first, second in itertools.combinations(axis.sorted(itertools.chain(*groups)), 2):
        pairs = [g[first] - g[second] for g in groups if first in g and second in g]
        if pairs := [p for p in pairs if len(p) > 1] or [p for p in pairs if len(p)]:
            contrasts[first, second] = pairs
    if not contrasts:
        return Effect(axis)
    estimates = {values: mean_sample(pairs).estimate for values, pairs in contrasts.items()}
    widest = max(estimates, key=lambda v: (estimates[v].seeds > 1, abs(estimates[v].mean)))
    sign = 1 if estimates[widest].mean >= 0 else -1
    tested = [estimate for estimate in estimates.values() if estimate.seeds > 1]
    sizes = np.array([abs(estimate.mean) for estimate in tested])
    margins = np.array([estimate.margin(ALPHA / len(tested)) for estimate in tested])
    best, worst = widest[::sign]
    return Effect(
        axis=axis,
        best=best,
        worst=worst,
        size=abs(estimates[widest].mean),
        low=float((sizes - margins).max(initial=0)) if tested else math.nan,
        high=min(float((sizes + margins).max()), 1) if tested else math.nan,
        seeds=estimates[widest].seeds,
        pairs=len(contrasts[widest]),
        reversed_pairs=sum(sign * pair.estimate.mean < -ROUNDING for pair in contrasts[widest]),
    )


def effect_record(domain: str, budget: Budget, effect: Effect) -> dict[str, object]:
    return {
        "domain": domain,
        "budget": budget.amount,
        "unit": budget.unit,
        "axis": effect.axis.name,
        "best": effect.best,
        "worst": effect.worst,
        "effect": effect.size,
        "effect_low": effect.low,
        "effect_high": effect.high,
        "seeds": effect.seeds,
        "pairs": effect.pairs,
        "reversed_pairs": effect.reversed_pairs,
    }
