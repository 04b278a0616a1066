"""The learning curves of one plan in one domain, and the numbers that can be read off them."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from analysis.axes import Plan
from analysis.curves.budget import Budget, Unit
from analysis.statistics import SCORE_BOUNDS, Sample, sample_of
from coref.active.annotators.names import is_unchecked
from coref.active.strategies import question_of
from coref.settings import AnnotationCosts

FAR_SHORT = 0.75
"""Under this share of a budget, or of the seeds that others have, results say too little."""
SLACK = 1e-9
BASELINE_PREFIX = "baseline "
"""What the column of another system's F1 is called, before that system's name."""
_UNSEEN = 0.0005
"""Scores this close may be printed alike."""


@dataclass(frozen=True, eq=False)
class PlanCurves:
    """One curve a seed. A curve that ends before a budget keeps its last value there."""

    plan: Plan
    name: str
    """Enough to tell the plan from the domain's others."""
    seeds: np.ndarray
    columns: Mapping[str, np.ndarray]
    """[seeds, points] for each column of the results, which `curves["f1"]` reads. With
    `test_documents`, `shifts` is [seeds, points, resamples]: see `Sample.shifts`."""
    sources: tuple[str, ...] = ()
    """The models that the cycles really started from, if the table says."""
    sibling: bool = False
    """Whether the source model trained on other documents of the domain's corpus."""
    test_documents: int = 0

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def with_columns(self, **columns: np.ndarray) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def on(self, seeds: np.ndarray) -> Self:
        """The curves of these seeds only."""
        if (kept := np.isin(self.seeds, seeds)).all():
            return self
        columns = {name: values[kept] for name, values in self.columns.items()}
        return replace(self, seeds=self.seeds[kept], columns=columns)

    def priced(self, costs: AnnotationCosts) -> Self:
        """The same curves, with their hours at these prices."""
        amounts = self["spans"], self["words_read"], self["corrections"]
        hours = question_of(self.plan.strategy).hours(costs, *amounts, self.plan.annotator)
        return self.with_columns(hours=hours)

    @property
    def model_label(self) -> str:
        """The plan's `model`, and the sources that this stood for if it is `default` or `auto`."""
        if self.sources in ((), (self.plan.model,)):
            return self.plan.model
        return f"{self.plan.model} ({', '.join(self.sources)})".strip()

    def end(self, unit: Unit) -> float:
        """What the median trial spent."""
        return float(statistics.median_high(self[unit][:, -1]))

    def reach(self, unit: Unit) -> float:
        """The largest budget at which these trials do not count as having ended early.

        A program's labels are so cheap that it runs out of text long before people's hours do.
        """
        if unit == "hours" and is_unchecked(self.plan.annotator):
            return math.inf
        given = self.end(unit)
        if unit == "spans":  # A plan whose m documents could not fill its cycles was given them.
            cycles = statistics.median_high(self["cycle"][:, -1])
            given = max(given, self.plan.k * (cycles - 1) + 1)
        return given / FAR_SHORT

    def ended_early(self, budget: Budget) -> bool:
        return budget.amount > self.reach(budget.unit)

    @cached_property
    def source(self) -> Sample:
        """The source model's F1, on the seeds that have a cycle 0."""
        weights = np.zeros(self["f1"].shape)
        weights[:, 0] = 1
        return self._sample(weights, self["cycle"][:, 0] == 0)

    @property
    def ceiling(self) -> Sample:
        """The F1 from training on the whole pool, on the seeds that have one."""
        return sample_of(self.seeds, np.fmax.reduce(self["ceiling_f1"], axis=1))

    @property
    def baselines(self) -> dict[str, Sample]:
        """The F1 of each other system, on the seeds that have one."""
        return {
            name.removeprefix(BASELINE_PREFIX): sample
            for name, column in self.columns.items()
            if name.startswith(BASELINE_PREFIX)
            and len(sample := sample_of(self.seeds, column[:, 0]))
        }

    def f1_at(self, budget: Budget) -> Sample:
        """The F1 at a budget, on the seeds whose curves have begun by then."""
        return self._sample(weights_at(self[budget.unit], budget.amount), self._begun(budget))

    def area(self, start: float, budget: Budget) -> Sample:
        """The area under the curve from `start` to the budget, divided by its width."""
        weights = _weights_between(self[budget.unit], start, budget.amount)
        return self._sample(weights, self._begun(replace(budget, amount=start)))

    def along(self, column: str, unit: Unit, amounts: np.ndarray) -> np.ndarray:
        """[seeds, amounts]: a column, read at each of several budgets."""
        curves = zip(self[unit], self[column], strict=True)
        return np.array([np.interp(amounts, *curve) for curve in curves])

    def each_at(self, values: np.ndarray, budget: Budget) -> np.ndarray:
        """Any values [seeds, points] at a budget, on the seeds of `f1_at`."""
        weights = weights_at(self[budget.unit], budget.amount)
        return (weights * values).sum(axis=1)[self._begun(budget)]

    def mean_at(self, values: np.ndarray, budget: Budget) -> float:
        found = self.each_at(values, budget)
        return float(found.mean()) if len(found) else math.nan

    def start(self, column: str) -> float:
        """A score's mean at cycle 0, or NaN if a seed lacks that cycle."""
        return float(np.where(self["cycle"][:, 0] == 0, self[column][:, 0], np.nan).mean())

    def hours_to_reach(self, target: float) -> float:
        """When the mean curve first gets to an F1. Infinite if it never does."""
        steps = np.unique(self["hours"])
        curves = zip(self["hours"], self["f1"], strict=True)
        means = np.nanmean([np.interp(steps, *curve, left=np.nan) for curve in curves], axis=0)
        if means.max() < target - _UNSEEN:
            return math.inf
        after = int((means >= min(target, means.max())).argmax())
        last = slice(max(after - 1, 0), after + 1)
        return float(np.interp(target, means[last], steps[last]))

    def _begun(self, budget: Budget) -> np.ndarray:
        return self[budget.unit][:, 0] <= budget.amount + SLACK

    def _sample(self, weights: np.ndarray, kept: np.ndarray) -> Sample:
        values, shifts = (weights * self["f1"]).sum(axis=1)[kept], None
        if self.test_documents:
            shifts = (weights[:, None, :].astype(np.float32) @ self["shifts"])[kept, 0]
            shifts = shifts.astype(float)
        return Sample(self.seeds[kept], values, shifts, self.test_documents, SCORE_BOUNDS)


def paid_by_the_hour(plans: Sequence[PlanCurves]) -> Sequence[PlanCurves]:
    """The plans that people work on, which set the budget that is compared at. All, if none is."""
    return [curves for curves in plans if not is_unchecked(curves.plan.annotator)] or plans


def padded_rows(trials: np.ndarray) -> np.ndarray:
    """[trials, points]: each trial's positions in a table whose trials lie one after another.

    `trials` names each row's trial. A short curve repeats its last point.

    >>> padded_rows(np.array([7, 7, 7, 2, 2])).tolist()
    [[0, 1, 2], [3, 4, 4]]
    """
    starts = np.flatnonzero(np.r_[True, trials[1:] != trials[:-1]])
    lengths = np.diff(starts, append=len(trials))
    return starts[:, None] + np.minimum(np.arange(max(lengths.max(), 2)), lengths[:, None] - 1)


def weights_at(spent: np.ndarray, budget: float) -> np.ndarray:
    """[trials, points]: the weights that read each curve where `spent` comes to `budget`.

    A curve that ends sooner keeps its last value. Nothing is extrapolated.

    >>> weights_at(np.array([[0, 10, 20], [0, 5, 10]]), 15).tolist()
    [[0.0, 0.5, 0.5], [0.0, 0.0, 1.0]]
    """
    trials = np.arange(len(spent))
    after = (spent <= budget).sum(axis=1).clip(1, spent.shape[1] - 1)
    start = spent[trials, after - 1]
    share = _ratio(budget - start, spent[trials, after] - start).clip(0, 1)
    weights = np.zeros(spent.shape)
    weights[trials, after - 1] = 1 - share
    weights[trials, after] = share
    return weights


def _weights_between(spent: np.ndarray, start: float, end: float) -> np.ndarray:
    """[trials, points]: the weights that give each curve's mean height from `start` to `end`."""
    if end <= start:
        return weights_at(spent, end)
    left, right = spent[:, :-1], spent[:, 1:]
    low, high = left.clip(start, end), right.clip(start, end)
    toward_right = _ratio((low + high) / 2 - left, right - left)
    weights = np.zeros(spent.shape)
    weights[:, :-1] += (high - low) * (1 - toward_right)
    weights[:, 1:] += (high - low) * toward_right
    weights[:, -1] += end - high[:, -1]
    return weights / (end - start)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.ones(part.shape), where=whole > 0)
