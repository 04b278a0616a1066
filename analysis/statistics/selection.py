"""Picking the best of several candidates, and not believing its luck."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.statistics.estimates import Sample
from analysis.statistics.testing import ALPHA

_FITTING_ROUNDS = 50


@dataclass(frozen=True)
class Winner:
    index: int
    observed: float
    """The winner's own mean, which its selection flatters."""
    held_out: float
    """The mean, over seeds, of what the other seeds' choice scored on this one."""
    low: float
    high: float
    contenders: tuple[int, ...]
    """The other candidates that an uncorrected test cannot tell from the winner."""


def ranking(samples: Sequence[Sample]) -> list[int]:
    """Positions from best to worst. A candidate gains nothing from having run on easy seeds only.

    Candidates with too few seeds to be tested come after the rest.
    """
    _, adjusted = _tables(samples)
    means = _means(adjusted)
    return sorted(range(len(samples)), key=lambda i: (-min(len(samples[i]), 2), -means[i]))


def pick_winner(scores: Sequence[Sample], outcomes: Sequence[Sample]) -> Winner:
    """Choose by `scores`, and estimate the chosen candidate's outcome, such as its gain.

    Selection biases upwards only, so only the interval's lower end is widened: by Bonferroni's
    rule, over the candidates that could have won.
    """
    best, *others = ranking(scores)
    contenders = tuple(i for i in others if not (scores[best] - scores[i]).estimate.p < ALPHA)
    estimate = outcomes[best].estimate
    held_out = estimate.mean - _optimism(scores, best)
    low = estimate.bounded(estimate.mean - estimate.margin(ALPHA / (1 + len(contenders))))
    return Winner(
        best, estimate.mean, held_out, float(np.minimum(low, held_out)), estimate.high, contenders
    )


def _optimism(scores: Sequence[Sample], best: int) -> float:
    """What the winner scores, less what is scored when no seed has a say in its own choice."""
    if len(scores[best]) < 2:
        return 0.0
    values, adjusted = _tables(scores)
    losses = []
    for seed in np.flatnonzero(~np.isnan(values[best])):
        means = _means(np.delete(adjusted, seed, axis=1))
        choice = np.where(np.isnan(values[:, seed]), -np.inf, means).argmax()
        losses.append(values[best, seed] - values[choice, seed])
    return max(float(np.mean(losses)), 0.0)


def _tables(samples: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
    """[candidates, seeds] with NaN for gaps: as observed, and less each seed's additive effect."""
    seeds = np.unique(np.concatenate([sample.seeds for sample in samples]))
    values = np.full((len(samples), len(seeds)), np.nan)
    for row, sample in zip(values, samples, strict=True):
        row[np.searchsorted(seeds, sample.seeds)] = sample.values
    return values, without_seed_effects(values)


def without_seed_effects(values: np.ndarray) -> np.ndarray:
    """[candidates, seeds, ...], less each seed's additive effect if some candidate lacks a seed."""
    adjusted = values
    if np.isnan(values).any():
        for _ in range(_FITTING_ROUNDS):
            adjusted = values - _means((values - _means(adjusted)[:, None]).swapaxes(0, 1))
    return adjusted


def _means(rows: np.ndarray) -> np.ndarray:
    """Each row's mean without its NaNs. An empty row loses to every other."""
    counts = np.count_nonzero(~np.isnan(rows), axis=1)
    return np.where(counts > 0, np.nansum(rows, axis=1) / np.maximum(counts, 1), -np.inf)
