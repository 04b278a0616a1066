"""The strategies that ask where the model is in most doubt, by the entropies of Yuan et al."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from coref.active.strategies.selection import Choose, select
from coref.settings import TrialSettings

if TYPE_CHECKING:
    from coref.active.candidates import Candidates
    from coref.active.pool import Pool

Formula = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A score from P(X = 1) and H(C | X = 1), which rises with the latter."""


def mention_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """The doubt whether each candidate is a mention: equation 6."""
    return binary_entropy(pool.mention_probability)


def cluster_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """The doubt about each candidate's entity, were it a mention: equation 7."""
    return pool.cluster_entropy


def antecedent_cluster_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """The cluster entropy as Li et al. take it, from the probabilities of antecedents."""
    return pool.antecedent_cluster_entropy


def binary_entropy(probability: np.ndarray) -> np.ndarray:
    """The entropy of a yes or no, in nats."""
    outcomes = np.stack([probability, 1 - probability])
    return -(outcomes * np.log(np.where(outcomes > 0, outcomes, 1))).sum(0)


def conditional_entropy(probability: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """The cluster entropy, weighed by the probability of a mention: equation 8."""
    return probability * entropy


def joint_entropy(probability: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """The mention entropy plus the conditional entropy: equation 9."""
    return binary_entropy(probability) + probability * entropy


def by_formula(formula: Formula) -> Choose:
    """Choose the candidates that score highest by a formula."""

    def choose(pool: Pool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
        if not len(pool.spans):
            return pool.spans
        scores = deciding_scores(pool.candidates, formula, k, pool.settings)
        return select(pool.spans, scores, k, pool.settings, random)

    return choose


def deciding_scores(
    candidates: Candidates, formula: Formula, k: int, settings: TrialSettings
) -> np.ndarray:
    """The true score of every span that can affect the selection, and -inf for the others.

    This spares most of the cluster entropies. A span's score is at most its formula at the highest
    possible entropy. If even that is below the leaders found so far, the span matters only when
    its document is one of the m that get read.
    """
    probability = candidates.mention_probability
    at_most = formula(probability, candidates.highest_entropy)
    scores = np.full_like(probability, -np.inf)

    def compute(document: int, rows: np.ndarray) -> np.ndarray:
        scores[rows] = formula(probability[rows], candidates.entropies(document, rows))
        return scores[rows]

    by_document = settings.m is not None and settings.document_rule == "first-distinct"
    leaders = np.full(min(settings.m or k, len(scores)), -np.inf)  # ascending
    for document in range(len(candidates.texts)):
        rows = candidates.rows_of(document)
        found = np.sort(compute(document, rows[at_most[rows] >= leaders[0]]))
        entrants = found[-1:] if by_document else found
        leaders = np.sort(np.concatenate([leaders, entrants]))[-len(leaders) :]
    if settings.m is not None:
        for document in np.unique(candidates.spans[scores >= leaders[0], 0]).tolist():
            rows = candidates.rows_of(document)
            compute(document, rows[np.isneginf(scores[rows])])
    return scores
