"""The strategies that choose at random: candidates, any spans, passages or documents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from coref.active.strategies.selection import select
from coref.document import Text

if TYPE_CHECKING:
    from coref.active.pool import Pool


def uniform(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """A random score for each candidate."""
    return random.random(len(pool.spans))


def any_spans(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    """k random spans, be they candidates or not."""
    spans = pool.all_spans
    return select(spans, random.random(len(spans)), k, pool.settings, random)


def any_passages(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    """All the open passages, in a random order."""
    return random.permutation(pool.open_passages)


def unread_documents(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
    """The documents that have not been read to their end, in `document_order`."""
    reached = {passage.document: passage.last for passage in pool.answers.passages}
    order = document_order(pool.texts, pool.settings.seed)
    ends = {document: len(pool.texts[document].words) - 1 for document in order}
    rows = [(n, 0, end) for n, end in ends.items() if reached.get(n) != (end, end)]
    return np.array(rows, dtype=int).reshape(-1, 3)


def document_order(texts: Sequence[Text], seed: int) -> list[int]:
    """The order in which `whole-doc` reads the texts that have words, the same in every cycle."""
    order = np.random.default_rng(seed).permutation(len(texts)).tolist()
    return [document for document in order if texts[document].words]
