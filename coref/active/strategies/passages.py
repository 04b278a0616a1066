"""The strategy `passages`, which asks first for the passages that teach most about the pool."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from coref.active.pool import Pool

MOST_COMPARED = 1000
"""Of more open passages than this, a seeded sample is compared."""

DIMENSIONS = 96
"""The number of principal components of the spans' states that the design works in."""

PRIOR = 30.0
"""The precision of the mention score's weights before any label."""

DOUBT = 0.02
"""Added to each span's variance p(1 - p), since a source is too sure of itself on new text."""


def by_design(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    """Rank all the open passages, led by those that teach most per annotator-second.

    Each pick most reduces the variance of the mention score, summed over the pool's candidates,
    were that score linear in their states: a greedy V-optimal design. The states are the source
    model's, which choose as well as the latest model's, and need no second reading of the pool.
    """
    passages = random.permutation(pool.open_passages)
    compared, candidates = passages[:MOST_COMPARED], pool.source_candidates
    read = [(each.document, each.start, each.last[0]) for each in pool.answers.passages]
    rows, owner = _candidates_in(compared, candidates.spans)
    if not len(rows):
        return passages
    known = np.unique(_candidates_in(np.array(read, dtype=int).reshape(-1, 3), candidates.spans)[0])
    every = np.concatenate([rows, known])
    probability = candidates.mention_probability[every]
    points = _gradients(candidates.states(every), probability)
    mentions = np.bincount(owner, probability[: len(rows)], len(compared))
    # One label more than expected keeps a passage with next to no mentions from looking free.
    words = compared[:, 2] - compared[:, 1] + 1
    hours = pool.question.hours(
        pool.settings.costs, mentions + 1, words, 0, pool.settings.annotator
    )

    target, (points, labelled) = points.T @ points, np.split(points, [len(rows)])
    precision = PRIOR * np.eye(len(target), dtype=np.float32) + labelled.T @ labelled
    chosen: list[int] = []
    is_open = np.ones(len(compared), dtype=bool)
    # A source may expect several times the mentions that the annotator will mark.
    while is_open.any() and len(chosen) < k and mentions[chosen].sum() < 4 * k:
        gains = np.bincount(owner, variance_reductions(points, precision, target), len(compared))
        chosen.append(best := int(np.where(is_open, gains / hours, -1).argmax()))
        precision += points[owner == best].T @ points[owner == best]
        is_open[best] = False
        if len(documents := np.unique(compared[chosen, 0])) == m:
            is_open &= np.isin(compared[:, 0], documents)
    return np.concatenate([passages[chosen], np.delete(passages, chosen, 0)])


def variance_reductions(
    points: np.ndarray, precision: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """How much `trace(target @ inv(precision))` would fall if each point alone were labelled.

    >>> variance_reductions(np.array([[1.0, 0], [0, 1]]), np.eye(2), np.diag([4.0, 1]))
    array([2. , 0.5])
    """
    solved = points @ np.linalg.inv(precision)
    return ((solved @ target) * solved).sum(1) / (1 + (solved * points).sum(1))


def _candidates_in(passages: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `spans` that start in each passage in turn, and for each the passage's row."""
    starts = spans[:, 0] << 32 | spans[:, 1]
    first, stop = (
        starts.searchsorted(passages[:, 0] << 32 | passages[:, i] + i - 1) for i in (1, 2)
    )
    counts = stop - first
    owner = np.arange(len(passages)).repeat(counts)
    return np.arange(len(owner)) + (first - counts.cumsum() + counts)[owner], owner


def _gradients(states: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Points whose outer products are each span's Fisher information, with a mean square of 1."""
    deviations = np.sqrt(probability * (1 - probability) + DOUBT).astype(np.float32)
    points = (states - states.mean(0)) * deviations[:, None]
    variances, directions = np.linalg.eigh(points.T @ points / len(points))
    return points @ directions[:, -DIMENSIONS:] / np.sqrt(variances[-DIMENSIONS:].mean() + 1e-12)
