"""Means, intervals and corrections for scores that have few seeds.

A percentile bootstrap over five seeds covers about 84% when it claims 95%. So the bootstrap here
gives variances only, each freed of its (n - 1) / n bias, and Student's t gives the quantiles.
Over seeds the bootstrap variance of a mean has a closed form, so only documents are really drawn.
"""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
ROUNDING = 1e-12
"""Scores closer than this are equal."""
MOST_SEEDS = 1000
SCORE_BOUNDS = (0.0, 1.0)
_UNBOUNDED = (-math.inf, math.inf)
_POWER = 0.8
_SMALLEST_P = 1e-15


class Interval(NamedTuple):
    """A value and the ends of its interval, which are NaN where they are unknown."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A mean, with the variance that it owes to seeds and to the choice of test documents."""

    mean: float
    seeds: int
    seed_variance: float = math.nan
    document_variance: float = 0.0
    documents: int = 0
    bounds: tuple[float, float] = _UNBOUNDED
    """What the true mean cannot pass. Cutting an interval there loses it no coverage."""

    def margin(self, alpha: float = ALPHA) -> float:
        """Half the width of the mean's interval, or NaN with fewer than two seeds.

        Each variance gets its own quantile (Banerjee's interval). Pooling the degrees of freedom
        would trust a seed variance that is small by luck.
        """
        if self.seeds < 2:
            return math.nan
        squared = stdtrit(self.seeds - 1, alpha / 2) ** 2 * self.seed_variance
        if self.document_variance:
            squared += stdtrit(self.documents - 1, alpha / 2) ** 2 * self.document_variance
        return math.sqrt(squared)

    def prediction_margin(self, alpha: float) -> float:
        """Half the width of the interval in which one more seed's value should lie."""
        return self.margin(alpha) * math.sqrt(self.seeds + 1)

    def bounded(self, value: float) -> float:
        """`value`, moved within `bounds`. NaN stays NaN, and no bound passes the mean."""
        return min(max(value, min(self.bounds[0], self.mean)), max(self.bounds[1], self.mean))

    @cached_property
    def low(self) -> float:
        return self.bounded(self.mean - self.margin())

    @cached_property
    def high(self) -> float:
        return self.bounded(self.mean + self.margin())

    @cached_property
    def p(self) -> float:
        """The two-sided p-value against a mean of zero: the level at which the interval meets 0."""
        size = abs(self.mean)
        if self.seeds < 2:
            return math.nan
        if size < ROUNDING:
            return 1.0
        if self.margin(_SMALLEST_P) <= size:
            return 0.0
        if not self.document_variance:
            return float(2 * stdtr(self.seeds - 1, -size / math.sqrt(self.seed_variance)))
        return math.exp(brentq(lambda x: self.margin(math.exp(x)) - size, math.log(_SMALLEST_P), 0))

    @property
    def chance_positive(self) -> float:
        """The probability that the true mean is above zero, under a flat prior."""
        return 1 - self.p / 2 if self.mean > 0 else self.p / 2

    def seeds_needed(self, alpha: float) -> float:
        """The seeds in all that would show a mean of this size four times in five.

        Infinite if `MOST_SEEDS` would not, as when the test documents are the limit.
        """
        if self.seeds < 2:
            return math.nan

        def enough(seeds: int) -> bool:
            variance = self.seed_variance * self.seeds / seeds
            margin = replace(self, seeds=seeds, seed_variance=variance).margin(alpha)
            return abs(self.mean) > margin + stdtrit(seeds - 1, _POWER) * math.sqrt(variance)

        counts = range(self.seeds + 1, MOST_SEEDS + 1)
        position = bisect.bisect_left(counts, True, key=enough)
        return counts[position] if position < len(counts) else math.inf


UNKNOWN = Estimate(math.nan, 0)


@dataclass(frozen=True, eq=False)
class Sample:
    """One value a seed. Subtracting two samples pairs them on the seeds that both have."""

    seeds: np.ndarray
    values: np.ndarray
    shifts: np.ndarray | None = None
    """[seeds, resamples]: how each value moves when a shared test set is resampled."""
    documents: int = 0
    bounds: tuple[float, float] = _UNBOUNDED

    def __len__(self) -> int:
        return len(self.seeds)

    def __sub__(self, other: "Sample") -> "Sample":
        seeds, mine, theirs = np.intersect1d(
            self.seeds, other.seeds, assume_unique=True, return_indices=True
        )
        values = self.values[mine] - other.values[theirs]
        bounds = self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0]
        if self.shifts is None or other.shifts is None:
            return Sample(seeds, values, bounds=bounds)
        shifts = self.shifts[mine] - other.shifts[theirs]
        return Sample(seeds, values, shifts, self.documents, bounds)

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean()) if len(self) else math.nan

    @cached_property
    def estimate(self) -> Estimate:
        count = len(self)
        if count < 2:
            return Estimate(self.mean, count)
        seed_variance = float(self.values.var(ddof=1)) / count
        if self.shifts is None:
            return Estimate(self.mean, count, seed_variance, bounds=self.bounds)
        # What differs from seed to seed on a document is in the seed variance already.
        shifts = self.shifts - self.shifts.mean(axis=1, keepdims=True)
        shared = shifts.mean(axis=0).var() - shifts.var(axis=0, ddof=1).mean() / count
        variance = max(float(shared), 0) * self.documents / (self.documents - 1)
        return Estimate(self.mean, count, seed_variance, variance, self.documents, self.bounds)


def sample_of(seeds: np.ndarray, values: np.ndarray) -> Sample:
    """The sample of the scores that are not NaN."""
    known = ~np.isnan(values)
    return Sample(seeds[known], values[known], bounds=SCORE_BOUNDS)


def mean_sample(samples: Sequence[Sample]) -> Sample:
    """Each seed's mean over samples that have the same seeds."""
    shifts = [sample.shifts for sample in samples if sample.shifts is not None]
    values = np.mean([sample.values for sample in samples], axis=0)
    return replace(samples[0], values=values, shifts=np.mean(shifts, axis=0) if shifts else None)


def interval_columns(name: str, value: Estimate | Interval) -> dict[str, float]:
    """A value and its interval as the columns NAME, NAME_low and NAME_high."""
    return {name: value.mean, f"{name}_low": value.low, f"{name}_high": value.high}


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. A NaN is a test that was not run, and does not count.

    >>> holm(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.06, nan, 0.06]
    """
    flat = p.ravel()
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).reshape(p.shape)


def winners_luck(scores: np.ndarray) -> float:
    """How much the best mean of `scores` [candidates, seeds] is flattered by having been chosen.

    It is what that mean exceeds the score of each seed under the other seeds' choice.

    >>> round(winners_luck(np.array([[9, 0, 0], [1, 1, 1]])), 2)
    2.67
    """
    choices = (scores.sum(axis=1, keepdims=True) - scores).argmax(axis=0)
    unflattered = scores[choices, range(len(choices))].mean()
    return max(float(scores.mean(axis=1).max() - unflattered), 0.0) if len(choices) > 1 else 0.0


def less_luck(outcome: Estimate, luck: float, leads: Sequence[Estimate]) -> Interval:
    """What to expect of a winner's `outcome`, given its `leads` over the other candidates.

    Selection biases upwards only, so only the interval's lower end is widened: by Bonferroni's
    rule, over the candidates that an uncorrected test cannot tell from the winner.
    """
    contenders = 1 + sum(not lead.p < ALPHA for lead in leads)
    mean, low = outcome.mean - luck, outcome.mean - outcome.margin(ALPHA / contenders)
    return Interval(mean, float(np.minimum(outcome.bounded(low), mean)), outcome.high)
