"""Diverse batches: BADGE (Ash et al. 2020) and core-set (Sener and Savarese 2018).

Both pick one span at a time. Once the batch lies in m documents, the rest come from those.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from coref.active.pool import Pool

_CHUNK = 8192


def badge(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> list[int]:
    """Pick candidates by k-means++ seeding of their gradient embeddings, from the longest one."""
    points = pool.gradient_embeddings
    first = _farthest(_squares(points), random)

    def draw(distances: np.ndarray, random: np.random.Generator) -> int:
        totals = distances.cumsum(dtype=np.float64)
        if totals[-1] <= 0:
            return int(random.integers(len(distances)))
        return int(totals.searchsorted(random.random() * totals[-1], side="right"))

    return _spread(pool, points, np.full(len(points), np.inf), first, draw, k, m, random)


def core_set(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> list[int]:
    """Pick each time the candidate that is farthest from all that are labelled or picked."""
    points, centres = pool.span_embeddings, pool.labelled_embeddings
    distances = np.full(len(points), np.inf)
    if len(centres):
        parts = np.split(points, range(_CHUNK, len(points), _CHUNK))
        nearest = [(_squares(centres) - 2 * part @ centres.T).min(1) for part in parts]
        distances = (np.concatenate(nearest) + _squares(points)).clip(min=0)
    return _spread(pool, points, distances, _farthest(distances, random), _farthest, k, m, random)


def _spread(
    pool: Pool,
    points: np.ndarray,
    distances: np.ndarray,
    first: int,
    pick: Callable[[np.ndarray, np.random.Generator], int],
    k: int,
    m: int | None,
    random: np.random.Generator,
) -> list[int]:
    """Grow a batch from the row `first`, by `pick`.

    That is given each remaining row's squared distance to the nearest labelled or picked one.
    """
    rows, documents, squares = np.arange(len(points)), pool.spans[:, 0], _squares(points)
    is_open = np.ones(len(rows), dtype=bool)
    batch: list[int] = []
    read: set[int] = set()
    position = first
    while True:
        batch.append(int(rows[position]))
        is_open[position] = False
        centre, square, before = points[position], squares[position], len(read)
        read.add(int(documents[batch[-1]]))
        if before < len(read) == m:
            kept = np.isin(documents, list(read))
            rows, points, squares = rows[kept], points[kept], squares[kept]
            distances, is_open = distances[kept], is_open[kept]
        if len(batch) == k or not is_open.any():
            return batch
        distances = np.minimum(distances, (squares + square - 2 * (points @ centre)).clip(min=0))
        position = int(np.flatnonzero(is_open)[pick(distances[is_open], random)])


def _farthest(distances: np.ndarray, random: np.random.Generator) -> int:
    return int(random.choice(np.flatnonzero(distances == distances.max())))


def _squares(points: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", points, points)
