"""Choosing passages. A batch lists them in the order of asking, and k cuts it short."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from coref.active.strategies.uncertainty import binary_entropy

if TYPE_CHECKING:
    from coref.active.pool import ScoredPool

REPEAT_DISCOUNT = 0.8
"""A passage's worth is multiplied by this for each one already taken from its document."""


def at_random(pool: ScoredPool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    return random.permutation(pool.open_passages)


def by_model(pool: ScoredPool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    """By the entropy of a passage's mentions per annotator-second, spread over the documents."""
    passages = random.permutation(pool.open_passages)
    probability = pool.mention_probability
    starts = pool.spans[:, 0] << 32 | pool.spans[:, 1]
    first, stop = (
        starts.searchsorted(passages[:, 0] << 32 | passages[:, i] + i - 1) for i in (1, 2)
    )

    def total(values: np.ndarray) -> np.ndarray:
        running = np.concatenate([[0], values.cumsum()])
        return running[stop] - running[first]

    settings, words = pool.settings, passages[:, 2] - passages[:, 1] + 1
    # One label more than expected keeps a passage with next to no mentions from looking free.
    worth = total(binary_entropy(probability)) / settings.costs.hours(
        settings.strategy, total(probability) + 1, words
    )
    taken = np.zeros(len(pool.texts))
    for document, _ in {(passage.document, passage.start) for passage in pool.answers.passages}:
        taken[document] += 1
    for row in np.argsort(-worth, kind="stable").tolist():
        worth[row] *= REPEAT_DISCOUNT ** taken[passages[row, 0]]
        taken[passages[row, 0]] += 1
    return passages[np.argsort(-worth, kind="stable")]
