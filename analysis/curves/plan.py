"""The learning curves of one plan in one domain, and the numbers that can be read off them."""

import math
import statistics
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.axes import Plan
from analysis.curves.budget import Budget, Unit
from analysis.curves.interpolation import weights_at, weights_between
from analysis.statistics.estimates import SCORE_BOUNDS, Sample
from coref.active.strategies import question_of
from coref.settings import AnnotationCosts

FAR_SHORT = 0.75
"""A trial that ended under this share of a budget says too little about that budget."""
SLACK = 1e-9
_UNSEEN = 0.0005
"""Scores this close may be printed alike."""


@dataclass(frozen=True, eq=False)
class PlanCurves:
    """Arrays are [seeds, points]. A curve that ends before a budget keeps its last value there."""

    plan: Plan
    name: str
    """Enough to tell it from the domain's other plans."""
    seeds: np.ndarray
    cycles: np.ndarray
    spans: np.ndarray
    hours: np.ndarray
    documents_read: np.ndarray
    words_read: np.ndarray
    corrections: np.ndarray
    f1: np.ndarray
    muc_f1: np.ndarray
    f1_without_singletons: np.ndarray
    kinds: np.ndarray
    """[seeds, `PICKED_COLUMNS`]: the spans of each kind picked by the end."""
    error_counts: np.ndarray
    """JSON, or `""`. Only a leader's are ever read."""
    ceiling: np.ndarray
    """[seeds], NaN where there is none."""
    sources: tuple[str, ...]
    """The models that its cycles really started from, if the table says."""
    sibling: bool
    """Whether the source model trained on other documents of the domain's corpus."""
    shifts: np.ndarray | None
    """[seeds, points, resamples]: see `Sample.shifts`."""
    test_documents: int

    @property
    def model_label(self) -> str:
        """Its `model`, and the sources that this stood for if it is `default` or `auto`."""
        if self.sources in ((), (self.plan.model,)):
            return self.plan.model
        return f"{self.plan.model} ({', '.join(self.sources)})".strip()

    def spent(self, unit: Unit) -> np.ndarray:
        return self.spans if unit == "spans" else self.hours

    def end(self, unit: Unit) -> float:
        """What its median trial spent."""
        return float(statistics.median_high(self.spent(unit)[:, -1]))

    def ended_early(self, budget: Budget) -> bool:
        """A plan whose m documents could not fill its cycles was still given its budget."""
        given = self.end(budget.unit)
        if budget.unit == "spans":
            given = max(given, self.plan.k * (statistics.median_high(self.cycles[:, -1]) - 1) + 1)
        return bool(given < FAR_SHORT * budget.amount)

    def priced(self, costs: AnnotationCosts) -> "PlanCurves":
        hours = question_of(self.plan.strategy).hours(
            costs, self.spans, self.words_read, self.corrections
        )
        return replace(self, hours=hours)

    @cached_property
    def source(self) -> Sample:
        """The source model's F1, on the seeds that have a cycle 0."""
        weights = np.zeros(self.f1.shape)
        weights[:, 0] = 1
        return self._sample(weights, self.cycles[:, 0] == 0)

    def f1_at(self, budget: Budget) -> Sample:
        return self._sample(self._weights(budget), self._begun(budget))

    def each_at(self, values: np.ndarray, budget: Budget) -> np.ndarray:
        """Another of the curves' quantities, on the seeds of `f1_at`."""
        return (self._weights(budget) * values).sum(axis=1)[self._begun(budget)]

    def mean_at(self, values: np.ndarray, budget: Budget) -> float:
        found = self.each_at(values, budget)
        return float(found.mean()) if len(found) else math.nan

    def gain_at(self, scores: np.ndarray, budget: Budget) -> float:
        """Another score's mean rise over the source model."""
        sources = np.where(self.cycles[:, :1] == 0, scores[:, :1], np.nan)
        return self.mean_at(scores - sources, budget)

    def area(self, start: float, budget: Budget) -> Sample:
        """The area under the curve, divided by its width: the curve's mean height."""
        weights = weights_between(self.spent(budget.unit), start, budget.amount)
        return self._sample(weights, self._begun(replace(budget, amount=start)))

    def hours_to_reach(self, target: float) -> float:
        """When the mean curve, which the tables read too, first gets there. Infinite if never."""
        steps = np.unique(self.hours)
        curves = zip(self.hours, self.f1, strict=True)
        means = np.nanmean([np.interp(steps, *curve, left=np.nan) for curve in curves], axis=0)
        if means.max() < target - _UNSEEN:
            return math.inf
        after = int((means >= min(target, means.max())).argmax())
        last = slice(max(after - 1, 0), after + 1)
        return float(np.interp(target, means[last], steps[last]))

    def _weights(self, budget: Budget) -> np.ndarray:
        return weights_at(self.spent(budget.unit), budget.amount)

    def _begun(self, budget: Budget) -> np.ndarray:
        return self.spent(budget.unit)[:, 0] <= budget.amount + SLACK

    def _sample(self, weights: np.ndarray, kept: np.ndarray) -> Sample:
        values, shifts = (weights * self.f1).sum(axis=1)[kept], None
        if self.shifts is not None:
            shifts = (weights[:, None, :].astype(np.float32) @ self.shifts)[kept, 0].astype(float)
        return Sample(self.seeds[kept], values, shifts, self.test_documents, SCORE_BOUNDS)
