"""Curves of unequal length as one array, and reading them between their points."""

import numpy as np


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


def weights_between(spent: np.ndarray, start: float, end: float) -> np.ndarray:
    """The same for each curve's mean height from `start` to `end`."""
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
