"""What each plan scored in each domain, along the budget."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.axes import PLAN, TRIAL, Plan
from analysis.curves.budget import Unit
from analysis.curves.interpolation import padded_rows, weights_at
from coref.active.strategies import question_of
from coref.settings import AnnotationCosts

SCORES = ("f1", "muc_f1", "f1_without_singletons")
_AMOUNTS = ("spans", "hours")
_ROUND = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8)


class Case(NamedTuple):
    domain: str
    source: str


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Every trial's curves, read at the same budgets. NaN is a trial that was not run.

    A trial that has ended keeps its last value. Nothing is extrapolated.
    """

    cases: tuple[Case, ...]
    plans: tuple[Plan, ...]
    """Their `model` is empty, since a case has it."""
    seeds: np.ndarray
    budgets: np.ndarray
    """Rising from 0."""
    curves: dict[str, np.ndarray]
    """[cases, plans, seeds, budgets], for each of `SCORES`, `spans` and `hours`."""
    first: np.ndarray
    """[cases, plans, seeds]: what the first cycle cost."""
    end: np.ndarray
    """[cases, plans, seeds]: what all of them cost."""

    @cached_property
    def ran(self) -> np.ndarray:
        """[cases, plans]"""
        return ~np.isnan(self.end).all(2)

    def of_cases(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            cases=tuple(case for case, kept in zip(self.cases, chosen, strict=True) if kept),
            curves={name: values[chosen] for name, values in self.curves.items()},
            first=self.first[chosen],
            end=self.end[chosen],
        )


class Curves:
    """Every trial of an `Evidence.table`, as arrays [trials, points]."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = table.sort_values([*TRIAL, "cycle"])
        rows = padded_rows(table.groupby(list(TRIAL)).ngroup().to_numpy())
        numbers = table.select_dtypes("number")
        self._points = {name: numbers[name].to_numpy(float)[rows] for name in numbers}
        first = table.iloc[rows[:, 0]]
        own = [Plan("", *values[1:]) for values in first[list(PLAN)].itertuples(index=False)]
        cases = list(map(Case, first["domain"], first["model"]))
        self.plans, self.cases = (
            tuple(sorted(set(own), key=Plan.sort_key)),
            (*dict.fromkeys(cases),),
        )
        self.growth = dict(zip(own, first["growth"].tolist(), strict=True))
        self.siblings = {case for case, is_so in zip(cases, first["sibling"], strict=True) if is_so}
        self._trials_of = first.groupby("strategy", observed=True).indices
        self._seeds, seed = np.unique(first["seed"], return_inverse=True)
        self._place = [*map(self.cases.index, cases)], [*map(self.plans.index, own)], seed
        self.along = lru_cache(maxsize=8)(self._along)

    def _along(self, unit: Unit, costs: AnnotationCosts, singletons: bool | None) -> Outcomes:
        """With `singletons=False` they are not scored. Otherwise each corpus keeps its rule."""
        points = dict(self._points, hours=np.empty_like(self._points["spans"]))
        for strategy, own in self._trials_of.items():
            amounts = (points[name][own] for name in ("spans", "words_read", "corrections"))
            points["hours"][own] = question_of(strategy).hours(costs, *amounts)
        if singletons is False:
            points["f1"] = points["f1_without_singletons"]
        spent = points[unit]
        budgets = _ladder(spent[spent > 0])
        if unit == "spans":  # Round budgets are where trials end.
            budgets = np.union1d(budgets, points["budget"][points["growth"] == 0])
        weights = np.stack([weights_at(spent, budget) for budget in budgets], axis=2)
        curves = {
            name: self._spread(np.einsum("tp,tpb->tb", points[name], weights))
            for name in (*SCORES, *_AMOUNTS)
        }
        first, end = self._spread(spent[:, 1]), self._spread(spent[:, -1])
        return Outcomes(self.cases, self.plans, self._seeds, budgets, curves, first, end)

    def _spread(self, values: np.ndarray) -> np.ndarray:
        shape = len(self.cases), len(self.plans), len(self._seeds), *values.shape[1:]
        result = np.full(shape, np.nan)
        result[self._place] = values
        return result


def _ladder(spent: np.ndarray) -> np.ndarray:
    """0, and round amounts over all that was spent.

    >>> _ladder(np.array([0.55, 1.5])).tolist()
    [0.0, 0.5, 0.6, 0.8, 1.0, 1.2, 1.6]
    """
    rungs = np.outer(10.0 ** np.arange(-6, 10), _ROUND).ravel().round(7)
    least, most = rungs.searchsorted([spent.min(initial=rungs[-1]), spent.max(initial=0)])
    return np.r_[0, rungs[max(min(least, most) - 1, 0) : most + 1]]


def read_at(budgets: np.ndarray, curves: np.ndarray, amount: float) -> np.ndarray:
    """The height of curves [..., budgets] at one amount."""
    weights = weights_at(budgets[None], amount)[0]
    return curves[..., weights > 0] @ weights[weights > 0]


def known_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean without its NaNs, and NaN where there is nothing else."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.where(counts > 0, np.nansum(values, axis=axis) / np.maximum(counts, 1), np.nan)
