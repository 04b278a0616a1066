"""What each plan gained in each domain, at one budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.axes import PLAN, PLAN_AXES, TRIAL, Plan
from analysis.curves.budget import Budget
from analysis.curves.interpolation import padded_rows, weights_at
from analysis.curves.prices import DEFAULT_COSTS
from analysis.statistics.estimates import Sample
from coref.active.costs import AnnotationCosts

_NEARLY = 0.9
"""Trials whose hours come to this share of a budget count as having tested it."""


ADVISED_AXES = tuple(axis for axis in PLAN_AXES if axis.default is None)
"""Advice chooses among these. The plans of pooled evidence agree on the other axes."""


@dataclass(frozen=True)
class PricedBudget(Budget):
    costs: AnnotationCosts = DEFAULT_COSTS


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Arrays are [domains, plans, seeds], with NaN for trials that were not run.

    A trial that ended before the budget was spent counts with what it had gained by then.
    """

    plans: tuple[Plan, ...]
    seeds: np.ndarray
    gain: np.ndarray
    spans: np.ndarray
    """Under the budget where m documents could not fill a cycle."""
    hours: np.ndarray
    cycles: np.ndarray
    progress: np.ndarray
    """The share of the budget that the trial went on for, which may be above 1."""
    planned: np.ndarray
    """The spans that the trial was given."""

    @cached_property
    def comparable(self) -> "Outcomes":
        """Without trials that ended sooner than is usual for their plan, such as a pilot's."""
        usual = np.nanmedian(np.fmax.reduce(self.planned, axis=2), axis=0)
        short = (self.planned < usual[:, None]) & (self.progress < 1)
        return self._without(short)

    def only_where(self, other: "Outcomes") -> "Outcomes":
        """Of the trials that another budget's outcomes have."""
        return self._without(np.isnan(other.gain))

    def _without(self, trials: np.ndarray) -> "Outcomes":
        arrays = (self.gain, self.spans, self.hours, self.cycles, self.progress, self.planned)
        return Outcomes(self.plans, self.seeds, *(np.where(trials, np.nan, a) for a in arrays))

    @cached_property
    def tested(self) -> np.ndarray:
        """[domains, plans]"""
        return ~np.isnan(self.gain).all(2)

    @cached_property
    def reached(self) -> np.ndarray:
        """[domains, plans]: whether the trials went on for the whole budget."""
        return seed_mean(self.progress) >= 1

    def sample(self, domain: int, plan: int) -> Sample:
        known = ~np.isnan(self.gain[domain, plan])
        return Sample(self.seeds[known], self.gain[domain, plan, known])


class Curves:
    """Every trial of an `EvidenceFile.trial_table`, as arrays [trials, points]."""

    def __init__(self, table: pd.DataFrame, domains: list[str]) -> None:
        table = table.sort_values([*TRIAL, "cycle"])
        rows = padded_rows(table.groupby(list(TRIAL)).ngroup().to_numpy())
        numbers = table.select_dtypes("number")
        self._points = {name: numbers[name].to_numpy(float)[rows] for name in numbers}
        first = table.iloc[rows[:, 0]]
        own = [Plan(*values) for values in first[list(PLAN)].itertuples(index=False)]
        self.plans = tuple(sorted(set(own), key=Plan.sort_key))
        self._trials_of = first.groupby("strategy", observed=True).indices
        self._seeds, seed = np.unique(first["seed"], return_inverse=True)
        domain = pd.Index(domains).get_indexer(first["domain"])
        self._place = domain, np.array([*map(self.plans.index, own)]), seed
        self._shape = len(domains), len(self.plans), len(self._seeds)

    def at(self, budget: PricedBudget, singletons: bool | None = None) -> Outcomes:
        """With `singletons=False` they are not scored. Otherwise each corpus keeps its rule."""
        points = self._points
        asked = np.minimum(points["cycle"] * points["k"], points["budget"])
        hours = np.empty_like(asked)
        for strategy, own in self._trials_of.items():
            amounts = (points[name][own] for name in ("spans", "words_read", "corrections"))
            hours[own] = budget.costs.hours(strategy, *amounts)
        in_spans = budget.unit == "spans"
        weights = weights_at(asked if in_spans else hours, budget.amount)
        f1 = points["f1_without_singletons" if singletons is False else "f1"]
        extent = points["budget"][:, 0] if in_spans else hours[:, -1] / _NEARLY
        read = (f1 - f1[:, :1], points["spans"], hours, points["cycle"])
        values = [
            *((weights * curve).sum(1) for curve in read),
            extent / budget.amount,
            points["budget"][:, 0],
        ]
        return Outcomes(self.plans, self._seeds, *map(self._spread, values))

    def _spread(self, values: np.ndarray) -> np.ndarray:
        result = np.full(self._shape, np.nan)
        result[self._place] = values
        return result


def seed_mean(values: np.ndarray) -> np.ndarray:
    """The mean along the last axis without its NaNs, and NaN where there is nothing else."""
    counts = np.count_nonzero(~np.isnan(values), axis=-1)
    return np.where(counts > 0, np.nansum(values, axis=-1) / np.maximum(counts, 1), np.nan)
