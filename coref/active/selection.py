"""Lines 4 to 8 of Algorithm 1: from scores to k spans in at most m documents."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from coref.active.records import Passage
from coref.document import Span, Text
from coref.errors import StrategyError
from coref.settings import TrialSettings


def select(
    spans: np.ndarray,
    scores: ArrayLike,
    k: int,
    settings: TrialSettings,
    random: np.random.Generator,
) -> np.ndarray:
    """The chosen rows of `spans` (document, start, end), in reading order."""
    values = _checked(scores, len(spans), settings.strategy)
    if settings.m is not None and len(spans):
        if settings.document_rule == "top-spans":
            read = spans[_top(values, settings.m, random), 0]
        else:
            documents, position = np.unique(spans[:, 0], return_inverse=True)
            best = np.full(len(documents), -np.inf)
            np.maximum.at(best, position, values)
            read = documents[_top(best, settings.m, random)]
        allowed = np.isin(spans[:, 0], read)
        spans, values = spans[allowed], values[allowed]
    return in_reading_order(spans[_top(values, k, random)])


def in_reading_order(spans: np.ndarray) -> np.ndarray:
    return spans[np.lexsort((-spans[:, 2], spans[:, 1], spans[:, 0]))]


def all_spans(texts: Sequence[Text], width: int) -> np.ndarray:
    """Every span within a sentence and at most `width` words wide, as (document, start, end)."""
    parts = []
    for document, text in enumerate(texts):
        starts = np.array(text.sentence_starts)
        room = np.repeat(starts[1:], np.diff(starts)) - np.arange(starts[-1])
        start, extra = np.nonzero(np.arange(width) < room[:, None])
        parts.append(np.stack([np.full_like(start, document), start, start + extra], 1, dtype="i4"))
    return np.concatenate(parts)


def unread(
    texts: Sequence[Text], passages: Sequence[Passage], seed: int
) -> Iterator[tuple[int, Span | None]]:
    """For `whole-doc`: the unfinished documents in a seeded order, and how far each was read."""
    reached = {passage.document: passage.last for passage in passages}
    for document in np.random.default_rng(seed).permutation(len(texts)).tolist():
        if texts[document].words and reached.get(document) != final_span(texts[document]):
            yield document, reached.get(document)


def final_span(text: Text) -> Span:
    """The last span in reading order."""
    return len(text.words) - 1, len(text.words) - 1


def is_among(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which rows of `spans` are also rows of `others`."""
    result = np.zeros(len(spans), dtype=bool)
    if len(others):
        # Starts rule out nearly every row, at a fraction of the cost of comparing whole rows.
        near = np.flatnonzero(
            np.isin(spans[:, 1], others[:, 1]) & np.isin(spans[:, 0], others[:, 0])
        )
        known = set(map(tuple, others.tolist()))
        result[near] = [tuple(row) in known for row in spans[near].tolist()]
    return result


def _top(scores: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    if count >= len(scores):
        return np.arange(len(scores))
    contenders = random.permutation(np.flatnonzero(scores >= np.partition(scores, -count)[-count]))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _checked(scores: ArrayLike, count: int, strategy: str) -> np.ndarray:
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError):
        # The cause is left out, since it would quote the value, which may be the user's text.
        raise StrategyError(f"the strategy {strategy} must return numbers") from None
    if values.shape != (count,):
        raise StrategyError(
            f"the strategy {strategy} must return one score for each of the {count} spans, "
            f"not an array of shape {values.shape}"
        )
    if np.isnan(values).any():
        raise StrategyError(f"the strategy {strategy} returned NaN scores")
    return values
