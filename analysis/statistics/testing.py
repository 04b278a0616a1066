"""Two-sided t-tests along the last axis, where NaN is a missing seed, and Holm's correction."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

ALPHA = 0.05
ROUNDING = 1e-12
"""Scores closer than this are equal."""


class Tests(NamedTuple):
    difference: np.ndarray
    p: np.ndarray
    """NaN where there are too few seeds. With no variance, 1 for equal means and otherwise 0."""
    constant: np.ndarray
    """Where a test was run on values with no variance."""


def paired_tests(first: np.ndarray, second: np.ndarray) -> Tests:
    """On the seeds that both sides have."""
    count, mean, squares = _moments(first - second)
    with np.errstate(invalid="ignore", divide="ignore"):
        return _tests(mean, squares / (count - 1) / count, count - 1, count >= 2)


def unpaired_tests(first: np.ndarray, second: np.ndarray) -> Tests:
    """Student's two-sample test, with a pooled variance."""
    first_count, first_mean, first_squares = _moments(first)
    second_count, second_mean, second_squares = _moments(second)
    freedom = first_count + second_count - 2
    enough = np.minimum(first_count, second_count) >= 2
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = (first_squares + second_squares) / freedom * (1 / first_count + 1 / second_count)
        return _tests(first_mean - second_mean, variance, freedom, enough)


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


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = np.count_nonzero(~np.isnan(values), axis=-1)
    mean = np.nansum(values, axis=-1) / np.maximum(count, 1)
    return count, mean, np.nansum((values - mean[..., None]) ** 2, axis=-1)


def _tests(
    difference: np.ndarray, variance: np.ndarray, freedom: np.ndarray, enough: np.ndarray
) -> Tests:
    error = np.sqrt(variance)
    constant = enough & (error < ROUNDING)
    p = 2 * stdtr(freedom, -np.abs(difference) / error)
    p = np.where(constant, np.abs(difference) < ROUNDING, p)
    return Tests(difference, np.where(enough, p, np.nan), constant)
