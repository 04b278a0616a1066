"""Counts the work of people who check a program's labels: the labels that they must mend."""

from collections.abc import Iterator, Sequence

from coref.active.answers import Answers
from coref.active.records import Label
from coref.document import Cluster, Document, Span, reading_key


class Checker:
    """Knows the program's clusters of each document of the pool, and the true ones."""

    def __init__(self, proposed: Sequence[Document], gold: Sequence[Document]) -> None:
        self._cluster_of: list[dict[Span, Cluster]] = [
            {span: cluster for cluster in document.clusters for span in cluster}
            for document in proposed
        ]
        self._invented = [
            own.keys() - {span for cluster in document.clusters for span in cluster}
            for own, document in zip(self._cluster_of, gold, strict=True)
        ]

    def mended(self, answers: Answers) -> Iterator[tuple[int, Span]]:
        """Yield each (document, span) that the program missed, invented or linked otherwise."""
        for label in answers.labels:
            if not self._agrees(label):
                yield label.document, label.span
        for passage in answers.passages:
            for span in self._invented[passage.document]:
                if passage.start <= span[0] and reading_key(span) <= reading_key(passage.last):
                    yield passage.document, span

    def _agrees(self, label: Label) -> bool:
        cluster = self._cluster_of[label.document].get(label.span)
        if cluster is None or label.answer == "not-mention":
            return cluster is None and label.answer == "not-mention"
        if label.answer == "first-mention":
            read = (other for other in cluster if other[0] >= label.searched_from)
            return min([*read, label.span], key=reading_key) == label.span
        return label.antecedent in (None, *cluster)
