"""A score over seeds, and how far its mean can be trusted.

A percentile bootstrap over five seeds covers about 84% when it claims 95%. So the bootstrap here
gives variances only, each freed of its (n - 1) / n bias, and Student's t gives the quantiles.
Over seeds the bootstrap variance of a mean has a closed form, so only documents are really drawn.
"""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from analysis.statistics.testing import ALPHA, ROUNDING

MOST_SEEDS = 1000
SCORE_BOUNDS = (0.0, 1.0)
_UNBOUNDED = (-math.inf, math.inf)
_POWER = 0.8
_SMALLEST_P = 1e-15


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
        """Half the interval's width, or NaN with fewer than two seeds.

        Each variance gets its own quantile (Banerjee's interval). Pooling the degrees of freedom
        would trust a seed variance that is small by luck.
        """
        if self.seeds < 2:
            return math.nan
        squared = stdtrit(self.seeds - 1, alpha / 2) ** 2 * self.seed_variance
        if self.document_variance:
            squared += stdtrit(self.documents - 1, alpha / 2) ** 2 * self.document_variance
        return math.sqrt(squared)

    def bounded(self, value: float) -> float:
        """NaN stays NaN, and no bound passes the mean."""
        return min(max(value, min(self.bounds[0], self.mean)), max(self.bounds[1], self.mean))

    @cached_property
    def low(self) -> float:
        return self.bounded(self.mean - self.margin())

    @cached_property
    def high(self) -> float:
        return self.bounded(self.mean + self.margin())

    @cached_property
    def p(self) -> float:
        """Two-sided, against a mean of zero: the level at which the interval just touches it."""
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
    def estimate(self) -> Estimate:
        count = len(self)
        if count < 2:
            return Estimate(float(self.values[0]) if count else math.nan, count)
        mean = float(self.values.sum()) / count
        seed_variance = _squares(self.values - mean) / (count - 1) / count
        if self.shifts is None:
            return Estimate(mean, count, seed_variance, bounds=self.bounds)
        # What differs from seed to seed on a document is in the seed variance already.
        resamples = self.shifts.shape[1]
        shifts = self.shifts - self.shifts.sum(axis=1, keepdims=True) / resamples
        common = shifts.sum(axis=0) / count
        shared = (_squares(common) - _squares(shifts - common) / (count - 1) / count) / resamples
        document_variance = max(shared, 0) * self.documents / (self.documents - 1)
        return Estimate(mean, count, seed_variance, document_variance, self.documents, self.bounds)


def sample_of(seeds: np.ndarray, values: np.ndarray) -> Sample:
    """The sample of the scores that are not NaN."""
    known = ~np.isnan(values)
    return Sample(seeds[known], values[known], bounds=SCORE_BOUNDS)


def mean_sample(samples: Sequence[Sample]) -> Sample:
    """Each seed's mean over the samples, which weigh alike whichever seeds they have."""
    seeds = np.unique(np.concatenate([sample.seeds for sample in samples]))
    means = [sample.values.mean() for sample in samples]
    deviations, counts = np.zeros(len(seeds)), np.zeros(len(seeds))
    first = samples[0]
    shifts = None if first.shifts is None else np.zeros((len(seeds), first.shifts.shape[1]))
    for sample, mean in zip(samples, means, strict=True):
        own = np.searchsorted(seeds, sample.seeds)
        deviations[own] += sample.values - mean
        counts[own] += 1
        if shifts is not None and sample.shifts is not None:
            shifts[own] += sample.shifts
    deviations /= counts
    values = np.mean(means) + deviations - deviations.mean()
    shifts = None if shifts is None else shifts / counts[:, None]
    return replace(first, seeds=seeds, values=values, shifts=shifts)


def estimate_columns(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _squares(values: np.ndarray) -> float:
    return float(np.vdot(values, values))
