"""From a strategy's scores or picks to a batch of k spans in at most m documents.

These are lines 4 to 8 of Algorithm 1. No message quotes what a strategy returned, since that may be
the user's text.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from coref.errors import StrategyError
from coref.settings import TrialSettings

if TYPE_CHECKING:
    from coref.active.pool import Pool

Choose = Callable[["Pool", int, int | None, np.random.Generator], np.ndarray]
"""From the pool, k, m and a generator to a batch: rows of (document, start, end)."""


def by_score(score: Callable[[Pool, np.random.Generator], ArrayLike]) -> Choose:
    """Choose by a function that scores each of `pool.spans`. The seed breaks ties."""

    def choose(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
        if not len(pool.spans):
            return pool.spans
        return select(pool.spans, score(pool, random), k, pool.settings, random)

    return choose


def by_rows(pick: Callable[[Pool, int, int | None, np.random.Generator], ArrayLike]) -> Choose:
    """Choose by a function that returns its batch as positions in `pool.spans`."""

    def choose(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
        if not len(pool.spans):
            return pool.spans
        picked = pick(pool, k, m, random)
        if fault := _fault(picked, pool.spans, k, m):
            raise StrategyError(f"the strategy {pool.settings.strategy} {fault}")
        return _in_reading_order(pool.spans[np.asarray(picked)])

    return choose


def select(
    spans: np.ndarray,
    scores: ArrayLike,
    k: int,
    settings: TrialSettings,
    random: np.random.Generator,
) -> np.ndarray:
    """The k best `spans` (document, start, end) of the m best documents, in reading order."""
    values = _checked(scores, len(spans), settings.strategy)
    if settings.m is not None and len(spans):
        if settings.document_rule == "top-spans":
            read = spans[_top(values, settings.m, random), 0]
        else:
            documents, position = np.unique(spans[:, 0], return_inverse=True)
            best = np.full(len(documents), -np.inf)
            np.maximum.at(best, position, values)
            read = documents[_top(best, settings.m, random)]
        allowed = np.isin(spans[:, 0], read)
        spans, values = spans[allowed], values[allowed]
    return _in_reading_order(spans[_top(values, k, random)])


def _in_reading_order(spans: np.ndarray) -> np.ndarray:
    return spans[np.lexsort((-spans[:, 2], spans[:, 1], spans[:, 0]))]


def _top(scores: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    if count >= len(scores):
        return np.arange(len(scores))
    contenders = random.permutation(np.flatnonzero(scores >= np.partition(scores, -count)[-count]))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _checked(scores: ArrayLike, count: int, strategy: str) -> np.ndarray:
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError):
        raise StrategyError(f"the strategy {strategy} must return numbers") from None
    if values.shape != (count,):
        raise StrategyError(
            f"the strategy {strategy} must return one score for each of the {count} spans, "
            f"not an array of shape {values.shape}"
        )
    if np.isnan(values).any():
        raise StrategyError(f"the strategy {strategy} returned NaN scores")
    return values


def _fault(picked: ArrayLike, spans: np.ndarray, k: int, m: int | None) -> str | None:
    """What is wrong with a strategy's picks, if anything."""
    try:
        rows = np.asarray(picked)
    except ValueError:
        rows = np.zeros((0, 0))
    if rows.shape == (0,):
        return f"chose nothing, though {len(spans)} candidates are left"
    if rows.ndim != 1 or rows.dtype.kind not in "iu":
        return "must return a list of positions in pool.spans"
    if rows.min() < 0 or rows.max() >= len(spans):
        return f"returned a position outside the {len(spans)} of pool.spans"
    if len(np.unique(rows)) < len(rows):
        return "chose a span twice"
    if len(rows) > k:
        return f"chose {len(rows)} spans, and k is {k}"
    if m is not None and (read := len(np.unique(spans[rows, 0]))) > m:
        return f"chose from {read} documents, and m is {m}"
    return None
