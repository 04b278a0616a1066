"""The learning curves of one (strategy, k, m), and the numbers that can be read off them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.names import setting_name
from analysis.statistics.estimates import Sample

_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Option:
    """Arrays are [seeds, points]. A short curve is padded by repeating its last point."""

    strategy: str
    k: int
    m: str
    seeds: np.ndarray
    cycles: np.ndarray
    spans: np.ndarray
    documents_read: np.ndarray
    words_read: np.ndarray
    f1: np.ndarray
    f1_without_singletons: np.ndarray
    kinds: np.ndarray
    """[seeds, `KIND_COLUMNS`]: the spans of each kind picked by the end."""
    ceiling: np.ndarray
    """[seeds], NaN where there is none."""
    shifts: np.ndarray | None
    """[seeds, points, resamples]: see `Sample.shifts`."""
    test_documents: int

    @property
    def name(self) -> str:
        return f"{self.strategy} ({setting_name(self.k, self.m)})"

    @cached_property
    def source(self) -> Sample:
        """The source model's F1, on the seeds that have a cycle 0."""
        weights = np.zeros(self.f1.shape)
        weights[:, 0] = 1
        return self._sample(weights, self.cycles[:, 0] == 0)

    def f1_at(self, costs: np.ndarray, budget: float) -> Sample:
        """F1 when `budget` is spent, between the two nearest cycles. Nothing is extrapolated."""
        return self._sample(weights_at(costs, budget), _covers(costs, budget, budget))

    def mean_at(self, values: np.ndarray, costs: np.ndarray, budget: float) -> float:
        """The mean over seeds of another of the curves' quantities, when `budget` is spent."""
        weighted = (weights_at(costs, budget) * values).sum(axis=1)
        covered = _covers(costs, budget, budget)
        return float(weighted[covered].mean()) if covered.any() else np.nan

    def area(self, start: float, end: float) -> Sample:
        """The area under F1 against spans, divided by its width: the curve's mean height."""
        if end <= start:
            return self.f1_at(self.spans, end)
        left, right = self.spans[:, :-1], self.spans[:, 1:]
        low, high = left.clip(start, end), right.clip(start, end)
        toward_right = _ratio((low + high) / 2 - left, right - left)
        weights = np.zeros(self.f1.shape)
        weights[:, :-1] += (high - low) * (1 - toward_right)
        weights[:, 1:] += (high - low) * toward_right
        return self._sample(weights / (end - start), _covers(self.spans, start, end))

    def cost_to_reach(self, costs: np.ndarray, target: float) -> np.ndarray:
        """[seeds]: the cost at which each curve first reaches `target`, or infinity."""
        reached = self.f1 >= target
        seeds, after = np.arange(len(self.seeds)), reached.argmax(axis=1)
        before = np.maximum(after - 1, 0)
        start = self.f1[seeds, before]
        share = _ratio(target - start, self.f1[seeds, after] - start)
        spent = costs[seeds, before] + share * (costs[seeds, after] - costs[seeds, before])
        return np.where(reached.any(axis=1), spent, np.inf)

    def _sample(self, weights: np.ndarray, kept: np.ndarray) -> Sample:
        values = (weights * self.f1).sum(axis=1)[kept]
        if self.shifts is None:
            return Sample(self.seeds[kept], values)
        shifts = (weights[:, None, :].astype(np.float32) @ self.shifts)[kept, 0].astype(float)
        return Sample(self.seeds[kept], values, shifts, self.test_documents)


def weights_at(costs: np.ndarray, budget: float) -> np.ndarray:
    seeds = np.arange(len(costs))
    after = (costs <= budget).sum(axis=1).clip(1, costs.shape[1] - 1)
    start = costs[seeds, after - 1]
    share = _ratio(budget - start, costs[seeds, after] - start).clip(0, 1)
    weights = np.zeros(costs.shape)
    weights[seeds, after - 1] = 1 - share
    weights[seeds, after] = share
    return weights


def _covers(costs: np.ndarray, start: float, end: float) -> np.ndarray:
    return (costs[:, 0] <= start + _SLACK) & (end <= costs[:, -1] + _SLACK)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.ones(part.shape), where=whole > 0)
