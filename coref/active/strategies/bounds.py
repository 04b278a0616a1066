"""Picks the same spans as `cond-ent` and `joint-ent`, from a fraction of the cluster entropies.

A span's score is at most its formula at the highest possible entropy. If even that is below the
leaders found so far, the span matters only when its document is one of the m that get read.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from coref.settings import TrialSettings

if TYPE_CHECKING:
    from coref.active.candidates import Candidates

Formula = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A score from P(X = 1) and H(C | X = 1), which rises with the latter."""


def deciding_scores(
    pool: Candidates, formula: Formula, k: int, settings: TrialSettings
) -> np.ndarray:
    """The true score of every span that can affect the selection, and -inf for the others."""
    probability = pool.mention_probability
    at_most = formula(probability, pool.highest_entropy)
    scores = np.full_like(probability, -np.inf)

    def compute(document: int, rows: np.ndarray) -> np.ndarray:
        scores[rows] = formula(probability[rows], pool.entropies(document, rows))
        return scores[rows]

    by_document = settings.m is not None and settings.document_rule == "first-distinct"
    leaders = np.full(min(settings.m or k, len(scores)), -np.inf)  # ascending
    for document in range(len(pool.texts)):
        rows = pool.rows_of(document)
        found = np.sort(compute(document, rows[at_most[rows] >= leaders[0]]))
        entrants = found[-1:] if by_document else found
        leaders = np.sort(np.concatenate([leaders, entrants]))[-len(leaders) :]
    if settings.m is not None:
        for document in np.unique(pool.spans[scores >= leaders[0], 0]).tolist():
            rows = pool.rows_of(document)
            compute(document, rows[np.isneginf(scores[rows])])
    return scores
