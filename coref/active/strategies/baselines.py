"""Choosing at random."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from coref.active.selection import select, unread
from coref.active.strategies.strategy import Pool

if TYPE_CHECKING:
    from coref.active.pool import ScoredPool


def uniform(pool: Pool, random: np.random.Generator) -> np.ndarray:
    return random.random(len(pool.spans))


def any_spans(pool: ScoredPool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    spans = pool.all_spans
    return select(spans, random.random(len(spans)), k, pool.settings, random)


def unread_documents(
    pool: ScoredPool, k: int, m: int | None, random: np.random.Generator
) -> np.ndarray:
    """In one order for the whole trial, so that a document is finished before the next."""
    waiting = unread(pool.texts, pool.answers.passages, pool.settings.seed)
    rows = [(document, 0, len(pool.texts[document].words) - 1) for document, _ in waiting]
    return np.array(rows, dtype=int).reshape(-1, 3)
