"""What a strategy is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from coref.active.questions import Question, SpanQuestion
from coref.active.records import Label
from coref.active.selection import in_reading_order, select
from coref.document import Text
from coref.errors import StrategyError

if TYPE_CHECKING:
    from coref.active.pool import ScoredPool


class Pool(Protocol):
    """All that a strategy may know. Nothing is computed until it is read.

    Unless it says otherwise, an array has a row for each unlabelled candidate.
    """

    @property
    def texts(self) -> tuple[Text, ...]:
        """The pool's documents, without their annotation."""

    @property
    def labels(self) -> tuple[Label, ...]:
        """The answers so far."""

    @property
    def spans(self) -> np.ndarray:
        """[candidates, 3]: the position in `texts`, the start and the end."""

    @property
    def mention_probability(self) -> np.ndarray:
        """P(X = 1)."""

    @property
    def cluster_entropy(self) -> np.ndarray:
        """H(C | X = 1) in nats, over the entities so far and a new one."""

    @property
    def antecedent_cluster_entropy(self) -> np.ndarray:
        """The same, from span-to-antecedent probabilities summed within each predicted cluster."""

    @property
    def span_embeddings(self) -> np.ndarray:
        """[candidates, size]: the input of the mention scorer's last layer."""

    @property
    def labelled_embeddings(self) -> np.ndarray:
        """[labels, size]: the same for each of `labels`."""

    @property
    def gradient_embeddings(self) -> np.ndarray:
        """[candidates, size + 1]: that layer's gradient, were the likelier answer the true one."""

    @property
    def seconds(self) -> np.ndarray:
        """What asking about the span next would cost, the reading that it needs included."""


Score = Callable[[Pool, np.random.Generator], ArrayLike]
Rows = Callable[[Pool, int, int | None, np.random.Generator], ArrayLike]
Choose = Callable[["ScoredPool", int, int | None, np.random.Generator], np.ndarray]
"""From the pool, k, m and a generator to a batch: rows of (document, start, end)."""


@dataclass(frozen=True)
class Strategy:
    choose: Choose
    question: Question = field(default_factory=SpanQuestion)


def by_score(score: Score) -> Choose:
    """For a function that scores each of `pool.spans`. The seed breaks ties."""

    def choose(pool: "ScoredPool", k: int, m: int | None, random: Any) -> np.ndarray:
        if not len(pool.spans):
            return pool.spans
        return select(pool.spans, score(pool, random), k, pool.settings, random)

    return choose


def by_rows(pick: Rows) -> Choose:
    """For a function that returns its batch as positions in `pool.spans`."""

    def choose(pool: "ScoredPool", k: int, m: int | None, random: Any) -> np.ndarray:
        if not len(pool.spans):
            return pool.spans
        picked = pick(pool, k, m, random)
        if fault := _fault(picked, pool.spans, k, m):
            raise StrategyError(f"the strategy {pool.settings.strategy} {fault}")
        return in_reading_order(pool.spans[np.asarray(picked)])

    return choose


def _fault(picked: ArrayLike, spans: np.ndarray, k: int, m: int | None) -> str | None:
    """It never quotes a value, which may be the user's text."""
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
