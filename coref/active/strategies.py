"""The eight strategies, and the way to plug in another. Imports no torch.

A strategy is a function from the model's view of the pool, and a random generator, to one score
for each of `pool.spans`. The highest scores are labelled; the seed breaks ties.
"""

import difflib
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from coref.document import Text
from coref.errors import StrategyError


class Pool(Protocol):
    """All that a strategy may know. Each array has a row for each unlabelled candidate.

    The entropies are in nats, and are computed only when asked for.
    """

    @property
    def texts(self) -> tuple[Text, ...]:
        """The pool's documents, without their annotation."""

    @property
    def spans(self) -> np.ndarray:
        """[candidates, 3]: the position in `texts`, the start and the end."""

    @property
    def mention_probability(self) -> np.ndarray:
        """P(X = 1)."""

    @property
    def cluster_entropy(self) -> np.ndarray:
        """H(C | X = 1), over the entities so far and a new one."""

    @property
    def antecedent_cluster_entropy(self) -> np.ndarray:
        """The same, from span-to-antecedent probabilities summed within each predicted cluster."""


Score = Callable[[Pool, np.random.Generator], ArrayLike]
Formula = Callable[[np.ndarray, np.ndarray], np.ndarray]


def uniform(pool: Pool, random: np.random.Generator) -> np.ndarray:
    return random.random(len(pool.spans))


def mention_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """Equation 6."""
    return _binary_entropy(pool.mention_probability)


def cluster_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    """Equation 7."""
    return pool.cluster_entropy


def antecedent_cluster_entropy(pool: Pool, random: np.random.Generator) -> np.ndarray:
    return pool.antecedent_cluster_entropy


def _binary_entropy(probability: np.ndarray) -> np.ndarray:
    outcomes = np.stack([probability, 1 - probability])
    return -(outcomes * np.log(np.where(outcomes > 0, outcomes, 1))).sum(0)


def _conditional(probability: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Equation 8."""
    return probability * entropy


def _joint(probability: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Equation 9."""
    return _binary_entropy(probability) + probability * entropy


@dataclass(frozen=True)
class Strategy:
    score: Score = uniform
    asks_about: Literal["candidates", "all-spans", "passages"] = "candidates"
    """The last two need no model, and are drawn at random."""
    formula: Formula | None = None
    """The same score from P(X = 1) and H(C | X = 1), where it rises with the latter. It lets most
    spans be ruled out without their cluster entropy."""

    @classmethod
    def of_formula(cls, formula: Formula) -> "Strategy":
        def score(pool: Pool, random: np.random.Generator) -> np.ndarray:
            return formula(pool.mention_probability, pool.cluster_entropy)

        return cls(score, formula=formula)


STRATEGIES = {
    "random": Strategy(asks_about="all-spans"),
    "random-ment": Strategy(uniform),
    "ment-ent": Strategy(mention_entropy),
    "clust-ent": Strategy(cluster_entropy),
    "cond-ent": Strategy.of_formula(_conditional),
    "joint-ent": Strategy.of_formula(_joint),
    "li-clust-ent": Strategy(antecedent_cluster_entropy),
    "whole-doc": Strategy(asks_about="passages"),
}


def load_strategy(name: str) -> Strategy:
    """A built-in strategy by name, or a function of the user's as `module:name`."""
    if name in STRATEGIES:
        return STRATEGIES[name]
    module, colon, attribute = name.partition(":")
    if not (module and colon and attribute):
        close = difflib.get_close_matches(name, STRATEGIES, n=1)
        raise StrategyError(
            f"unknown strategy {name!r}{f' (did you mean {close[0]}?)' if close else ''}. "
            f"Choose from {', '.join(STRATEGIES)}, or name your own as module:function"
        )
    try:
        score = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # Importing runs the user's code.
        raise StrategyError(
            f"cannot load the strategy {name!r}: {type(error).__name__}: {error}"
        ) from error
    if not callable(score) or isinstance(score, type):
        raise StrategyError(f"the strategy {name!r} must be a function of (pool, random)")
    return Strategy(score)
