"""Scores predictions: the only holder of the evaluation documents' gold clusters."""

from collections.abc import Sequence

import numpy as np

from coref.active.records import Evaluation
from coref.document import Cluster, Document, Predictor
from coref.error_analysis.comparison import Comparison, Tallies
from coref.metrics import count, f1_scores


class Evaluator:
    """Offers the documents as `texts`, with no clusters, and scores what is predicted for them."""

    def __init__(self, documents: Sequence[Document], singletons: bool) -> None:
        self.texts = tuple(document.text for document in documents)
        self._keys = [document.clusters for document in documents]
        self._singletons = singletons

    def evaluate(self, predictor: Predictor) -> Evaluation:
        """Score what a predictor finds in the texts. The predictor never sees their clusters."""
        return self.score(predictor.predict(self.texts))

    def score(self, predictions: Sequence[Sequence[Cluster]]) -> Evaluation:
        """Score the predicted clusters of each of `texts`, in their order."""
        pairs = list(zip(self._keys, predictions, strict=True))
        counts = {rule: np.array([count(*pair, rule) for pair in pairs]) for rule in (True, False)}
        by_rule = {rule: f1_scores(rows.sum(0)) for rule, rows in counts.items()}
        scores = by_rule[self._singletons] | {
            "f1_with_singletons": by_rule[True]["f1"],
            "f1_without_singletons": by_rule[False]["f1"],
        }
        comparisons = [
            Comparison(text.words, *pair, self._singletons)
            for text, pair in zip(self.texts, pairs, strict=True)
        ]
        return Evaluation(
            scores={name: float(value) for name, value in scores.items()},
            document_counts=counts[self._singletons].tolist(),
            errors={**Tallies(comparisons, counts[self._singletons]).by_kind()},
        )
