"""Which axis mattered most: the F1 between its best value and its worst, with all else equal."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.axes import Axis, varying_axes
from analysis.curves.budget import given_budget
from analysis.curves.domain import DomainCurves, domains, matched
from analysis.curves.standings import Comparison
from analysis.statistics import ALPHA, ROUNDING, Interval, Sample, interval_columns, mean_sample
from analysis.tables.tidy import tidy
from coref.settings import AnnotationCosts


class Effect(NamedTuple):
    """What one axis changes. Only `axis` is set where no two plans differ on that axis alone."""

    axis: Axis
    best: Any = None
    worst: Any = None
    size: Interval = Interval(math.nan, math.nan, math.nan)
    """The mean lead of `best` over `worst`, in the pairs of plans that differ in nothing else. The
    interval holds for all pairs of values at once, so an axis earns nothing from having many."""
    seeds: int = 0
    pairs: int = 0
    reversed_pairs: int = 0
    """The pairs in which `worst` is ahead: a sign that this axis depends on another."""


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
        record
        for domain in domains(tidy(table), costs)
        if domain.plans
        for record in effect_records(domain, Comparison(domain.plans, domain.budget(given)))
    )


def effects(comparison: Comparison) -> list[Effect]:
    """The effect of each axis on which the ranked plans differ, largest first."""
    finals = {standing.curves: standing.final for standing in comparison.ranked}
    found = [
        _effect(axis, [{c.plan.on(axis): finals[c] for c in g} for g in matched([*finals], axis)])
        for axis in varying_axes(curves.plan for curves in finals)
    ]
    return sorted(found, key=lambda effect: -effect.size.mean if effect.pairs else math.inf)


def not_clearly_less(found: Sequence[Effect]) -> list[Effect]:
    """The other effects whose interval reaches that of the first."""
    first, *others = found
    return [other for other in others if other.pairs and not other.size.high < first.size.low]


def _effect(axis: Axis, groups: list[dict[Any, Sample]]) -> Effect:
    contrasts = {
        (first, second): pairs
        for first, second in itertools.combinations(axis.sorted(itertools.chain(*groups)), 2)
        if (pairs := [g[first] - g[second] for g in groups if first in g and second in g])
    }
    if not contrasts:
        return Effect(axis)
    estimates = {values: mean_sample(pairs).estimate for values, pairs in contrasts.items()}
    widest = max(estimates, key=lambda values: abs(estimates[values].mean))
    sign = 1 if estimates[widest].mean >= 0 else -1
    sizes = np.abs([estimate.mean for estimate in estimates.values()])
    margins = np.array([estimate.margin(ALPHA / len(sizes)) for estimate in estimates.values()])
    low, high = np.clip([(sizes - margins).max(), (sizes + margins).max()], 0, 1).tolist()
    best, worst = widest[::sign]
    return Effect(
        axis=axis,
        best=best,
        worst=worst,
        size=Interval(float(sizes.max()), low, high),
        seeds=estimates[widest].seeds,
        pairs=len(contrasts[widest]),
        reversed_pairs=sum(sign * pair.mean < -ROUNDING for pair in contrasts[widest]),
    )


def effect_records(domain: DomainCurves, comparison: Comparison) -> list[dict[str, object]]:
    """A domain's rows of `compare_axes`."""
    return [
        {
            "domain": domain.name,
            "budget": comparison.budget.amount,
            "unit": comparison.budget.unit,
            "axis": effect.axis.name,
            "best": effect.best,
            "worst": effect.worst,
            **interval_columns("effect", effect.size),
            "seeds": effect.seeds,
            "pairs": effect.pairs,
            "reversed_pairs": effect.reversed_pairs,
            "annotator_error": domain.annotator_error,
        }
        for effect in effects(comparison)
    ]
