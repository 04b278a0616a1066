"""A corpus in numbers."""

from bisect import bisect_right
from collections.abc import Sequence

from coref.document import Document, Span


def corpus_statistics(documents: Sequence[Document], max_span_width: int) -> dict[str, int]:
    """Sizes, and the mentions that a model limited to `max_span_width` words cannot propose."""
    clusters = [cluster for document in documents for cluster in document.clusters]
    faults = [
        (span[1] - span[0] >= max_span_width, _crosses_sentences(document, span))
        for document in documents
        for cluster in document.clusters
        for span in cluster
    ]
    return {
        "documents": len(documents),
        "sentences": sum(len(document.sentences) for document in documents),
        "words": sum(document.sentence_starts[-1] for document in documents),
        "mentions": len(faults),
        "clusters": len(clusters),
        "singleton_clusters": sum(len(cluster) == 1 for cluster in clusters),
        "unreachable_mentions": sum(map(any, faults)),
        "too_wide_mentions": sum(too_wide for too_wide, _ in faults),
        "cross_sentence_mentions": sum(crosses for _, crosses in faults),
    }


def _crosses_sentences(document: Document, span: Span) -> bool:
    starts = document.sentence_starts
    return bisect_right(starts, span[0]) != bisect_right(starts, span[1])
