"""Errors counted over a corpus, and what they cost."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from coref.error_analysis.comparison import Comparison, Error
from coref.error_analysis.kinds import ERROR_KINDS
from coref.metrics import f1_scores


class Tally(NamedTuple):
    errors: int
    f1_cost: float
    """The CoNLL F1 gained by putting these errors right and no others."""


class Tallies:
    def __init__(self, comparisons: Sequence[Comparison], counts: Iterable[np.ndarray]) -> None:
        """`counts` are the scorer's, for each document as it is."""
        self._comparisons, self._counts = comparisons, list(counts)
        self.f1 = float(f1_scores(sum(self._counts))["f1"])

    def of(self, errors: Sequence[Sequence[Error]]) -> Tally:
        """Some errors of one kind, by document."""
        documents = zip(self._comparisons, self._counts, errors, strict=True)
        counts = sum(comparison.counts(own) if own else now for comparison, now, own in documents)
        return Tally(sum(map(len, errors)), float(f1_scores(counts)["f1"]) - self.f1)

    def by_kind(self) -> dict[str, Tally]:
        return {
            kind: self.of(
                [[e for e in each.errors if e.kind == kind] for each in self._comparisons]
            )
            for kind in ERROR_KINDS
        }
