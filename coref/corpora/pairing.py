"""Matching a system's documents to the key's, for scoring."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path

from coref.corpora.catalogue import CATALOGUE
from coref.corpora.groups import letters, plain_word
from coref.document import Cluster, Document, Span, Text
from coref.errors import CorpusError
from coref.formats import UnknownFormatError, read_documents
from coref.formats.annotated.gap import refuse_gap

Pair = tuple[Document, Document | None]
Places = list[tuple[int, int]]
"""Where each word starts and stops, counting only the characters that are not blank."""

_SHIFTS = {
    (0, -1): "ends are one too high, as if exclusive",
    (0, 1): "ends are one too low, or the key's are exclusive",
    (-1, -1): "offsets are one too high, as if counted from 1",
    (1, 1): "offsets are one too low, or the key's are counted from 1",
}

logger = logging.getLogger(__name__)


def read_pairs(
    key: str,
    response: Path,
    format: str | None = None,
    key_format: str | None = None,
    language: str | None = None,
) -> list[Pair]:
    """Read and pair a key, by path or catalogue name, and a response. Raises CorpusError.

    `format` is the response's, and also the key's if that is not recognised.
    """
    gold: Sequence[Document]
    if key in CATALOGUE:
        gold = CATALOGUE[key].load().documents
    else:
        try:
            gold = read_documents(key, format=key_format, language=language)
        except UnknownFormatError:
            if key_format or not format:
                raise
            gold = read_documents(key, format=format, language=language)
    refuse_gap(gold, key)
    if not any(document.clusters for document in gold):
        raise CorpusError(f"the key {key} has no coreference annotation; give the gold file first")
    guessed = read_documents(response, predicted=True, format=format, language=language)
    return pair_documents(gold, guessed)


def pair_documents(key: Sequence[Document], response: Sequence[Document]) -> list[Pair]:
    """Each key document with its response, if any. Whatever is amiss gets a warning.

    Two tokenisations of one text are both divided into the same words.
    """
    matched: dict[int, Document] = {}
    spare = list(response)

    def match(identify: Callable[[Document], Hashable]) -> list[Document]:
        if not spare:
            return []
        waiting: dict[Hashable, deque[Document]] = defaultdict(deque)
        for document in spare:
            waiting[identify(document)].append(document)
        found = []
        for index, document in enumerate(key):
            if index not in matched and (candidates := waiting.get(identify(document))):
                matched[index] = candidates.popleft()
                found.append(document)
        spare[:] = [document for candidates in waiting.values() for document in candidates]
        return found

    match(lambda document: (_plain_id(document), document.words))
    renamed = match(lambda document: document.words)
    unmatched = set(range(len(key))) - matched.keys()
    retokenised = match(lambda document: (_plain_id(document), letters(document)))
    retokenised += match(letters)
    to_align = unmatched & matched.keys()
    reworded = match(_plain_id)
    if not matched:
        raise CorpusError(
            "no document of the response has the id or the words of one in the key: "
            f"the key starts with {key[0].id!r}, and the response with {response[0].id!r}"
        )
    missing = [document for index, document in enumerate(key) if index not in matched]
    _warn("documents matched by their words, as their ids differ", renamed)
    _warn("documents whose words differ from the key's, scored by position", reworded)
    _warn("documents missing from the response, scored as having no mentions", missing)
    _warn("documents missing from the key, not scored", spare)
    _warn("documents in other words than the key's, matched by their characters", retokenised)
    pairs: list[Pair] = [
        _on_common_words(document, matched[index])
        if index in to_align
        else (document, matched.get(index))
        for index, document in enumerate(key)
    ]
    _explain_misses(pairs)
    return pairs


def clusters_by_text(
    texts: Sequence[Text], response: Sequence[Document]
) -> list[tuple[Cluster, ...] | None]:
    """For each text, the clusters of the response's document that has its characters, or None.

    They are given in the text's own words. A mention that covers part of a word takes all of it.
    """
    by_letters = {letters(document): document for document in response}
    found = ((text, by_letters.get(letters(text))) for text in texts)
    return [None if document is None else _in_words_of(text, document) for text, document in found]


def _in_words_of(text: Text, response: Document) -> tuple[Cluster, ...]:
    if response.words == text.words:
        return response.clusters
    old, new = (list(pairwise(_word_starts(each))) for each in (response, text))
    return in_other_words(response.clusters, old, new)[0]


def in_other_words(
    clusters: Sequence[Cluster], old: Places, new: Places
) -> tuple[tuple[Cluster, ...], int, int]:
    """The clusters over another division of the same characters into words.

    Also returns how many mentions were widened to whole words, and how many were dropped for
    holding no word, or the same words as another.
    """
    starts, stops = zip(*new, strict=True)
    entity_of: dict[Span, int] = {}
    widened = 0
    for entity, cluster in enumerate(clusters):
        for first, last in cluster:
            start, stop = old[first][0], old[last][1]
            span = bisect_right(stops, start), bisect_left(starts, stop) - 1
            if span[0] <= span[1] and span not in entity_of:
                widened += starts[span[0]] < start or stop < stops[span[1]]
                entity_of[span] = entity
    moved = defaultdict(list)
    for span, entity in entity_of.items():
        moved[entity].append(span)
    return tuple(map(tuple, moved.values())), widened, sum(map(len, clusters)) - len(entity_of)


def _word_starts(text: Text) -> list[int]:
    """Where each word starts in the text's `letters`, and then their number."""
    return list(accumulate((len(plain_word(word)) for word in text.words), initial=0))


def _explain_misses(pairs: Sequence[Pair]) -> None:
    """Warn of a response that has no mentions, or that would match far better if moved by one."""
    spans = [(set(chain(*key.clusters)), set(chain(*own.clusters))) for key, own in pairs if own]

    def found(shift: tuple[int, int]) -> int:
        return sum((a + shift[0], b + shift[1]) in key for key, own in spans for a, b in own)

    total, best = sum(len(own) for _, own in spans), max(_SHIFTS, key=found)
    if not total:
        logger.warning("the response has no mentions")
    elif found(best) > max(2 * found((0, 0)), total / 3, 1):
        logger.warning(
            "the response looks off by one: its %s. %d of its %d mentions match, and %d would. "
            "Offsets count words from 0, and the end is inclusive",
            *(_SHIFTS[best], found((0, 0)), total, found(best)),
        )


def _plain_id(document: Document) -> str:
    """The id as most jsonlines exports write it, less any `_0`: `name_2` for `name_part2`."""
    return re.sub(r"_part(?=[0-9]+$)", "_", document.id).removesuffix("_0")


def _warn(kind: str, documents: Sequence[Document]) -> None:
    if documents:
        ids = [document.id for document in documents[:5]] + ["..."] * (len(documents) > 5)
        logger.warning("%s: %d (%s)", kind, len(documents), ", ".join(ids))


def _on_common_words(key: Document, response: Document) -> tuple[Document, Document]:
    """Retokenise two documents of equal `letters` alike: split wherever either of them is."""
    text = letters(key)
    key_starts, response_starts = _word_starts(key), _word_starts(response)
    cuts = sorted({*key_starts, *response_starts})
    whole = dict(zip(pairwise(key_starts), key.words, strict=True))
    words = [whole.get((start, end), text[start:end]) for start, end in pairwise(cuts)]
    bounds = [bisect_left(cuts, key_starts[start]) for start in key.sentence_starts]
    sentences = tuple(tuple(words[first:last]) for first, last in pairwise(bounds))

    def divided(document: Document, starts: list[int]) -> Document:
        word_at = [bisect_left(cuts, start) for start in starts]
        seen: set[Span] = set()
        clusters = []
        for cluster in document.clusters:
            # A word of blanks has no place here, so a span may vanish or meet another.
            spans = {(word_at[start], word_at[end + 1] - 1) for start, end in cluster} - seen
            seen |= spans
            clusters.append(tuple(span for span in spans if span[0] <= span[1]))
        return Document(document.id, sentences, key.speakers, tuple(clusters))

    return divided(key, key_starts), divided(response, response_starts)
