"""The paper's entropies."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from coref.active.selection import select
from coref.active.strategies.bounds import Formula, deciding_scores
from coref.active.strategies.strategy import Choose, Pool

if TYPE_CHECKING:
    from coref.active.pool import ScoredPool


def mention_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """Equation 6."""
    return binary_entropy(pool.mention_probability)


def cluster_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """Equation 7."""
    return pool.cluster_entropy


def antecedent_cluster_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    return pool.antecedent_cluster_entropy


def binary_entropy(probability: np.ndarray) -> np.ndarray:
    outcomes = np.stack([probability, 1 - probability])
    return -(outcomes * np.log(np.where(outcomes > 0, outcomes, 1))).sum(0)


def conditional_entropy(probability: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Equation 8."""
    return probability * entropy


def joint_entropy(probability: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Equation 9."""
    return binary_entropy(probability) + probability * entropy


def by_formula(formula: Formula) -> Choose:
    def choose(pool: ScoredPool, k: int, m: int | None, random: np.random.Generator) -> np.ndarray:
        if not len(pool.spans):
            return pool.spans
        scores = deciding_scores(pool.candidates, formula, k, pool.settings)
        return select(pool.spans, scores, k, pool.settings, random)

    return choose
