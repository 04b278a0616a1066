"""The bracket notation that CoNLL-2012 and CoNLL-U share: `(1`, `1)` and `(1)`."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from coref.document import Cluster, Document, Span, reading_key
from coref.errors import CorpusError
from coref.formats.input_file import InputFile

_UNFIT_FOR_A_COLUMN = re.compile(r"[\t\n\r\0]|^ | \Z")

logger = logging.getLogger(__name__)


class Bracket(NamedTuple):
    """A bracket on a word. One that neither opens nor closes marks a word inside a mention."""

    opens: bool
    entity: str
    closes: bool


class BracketMatcher:
    """Pairs one document's brackets, from left to right, with a stack for each entity."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._open: dict[str, list[tuple[int, int]]] = defaultdict(list)  # offset, line
        self._spans: dict[str, list[Span]] = {}

    def add(self, line: int, start: int, end: int, brackets: Iterable[Bracket]) -> None:
        """Take one row, whose opening brackets begin at `start` and closing ones stop at `end`."""
        for opens, entity, closes in brackets:
            spans, stack = self._spans.setdefault(entity, []), self._open[entity]
            if opens:
                stack.append((start, line))
            elif not closes and not stack:
                raise self._file.error(
                    line, "the last column is not coreference: an id is in no bracket"
                )
            if closes:
                if not stack:
                    raise self._file.error(line, "a bracket closes a mention that is not open")
                spans.append((stack.pop()[0], end))

    def finish(self) -> dict[str, list[Span]]:
        """Each entity's spans, with entities in order of first appearance."""
        if unclosed := [line for stack in self._open.values() for _, line in stack]:
            raise self._file.error(min(unclosed), "a bracket opens a mention that never closes")
        return self._spans


def without_empty_nodes(
    clusters: Iterable[Iterable[Span | None]], line: int, file: InputFile
) -> list[list[Span | None]]:
    """Replace by None each mention that covers only empty nodes, and so ends before it starts."""

    def kept(span: Span) -> Span | None:
        file.repaired(line, "mentions of empty nodes dropped", span[0] > span[1])
        return None if span[0] > span[1] else span

    return [[span and kept(span) for span in cluster] for cluster in clusters]


def brackets_by_word(
    document: Document, entities: Iterable[str], details: Callable[[Span], str] = lambda span: ""
) -> list[list[str]]:
    """Each word's brackets, in an order that reads back the same.

    `entities` names the clusters, and a mention's `details` follow the name where it opens.
    """
    mentions: list[tuple[Span, str]] = []
    for cluster, entity in zip(document.clusters, entities, strict=False):
        _refuse_crossing(document, cluster)
        mentions += ((span, entity) for span in cluster)
    opening, whole, closing = (defaultdict[int, list[str]](list) for _ in range(3))
    for (start, end), entity in sorted(mentions, key=lambda mention: reading_key(mention[0])):
        if start == end:
            whole[start].append(f"({entity}{details((start, end))})")
        else:
            opening[start].append(f"({entity}{details((start, end))}")
            closing[end].append(f"{entity})")
    # Brackets nest, as `(1(2)` and `(2)1)`, and mentions close before others open.
    return [
        whole[word] + closing[word][::-1] + opening[word]
        if word in closing
        else opening[word] + whole[word]
        for word in range(len(document.words))
    ]


def fit_for_columns(documents: Iterable[Document]) -> list[Document]:
    """The documents, with `_` for each blank that would break a row."""
    changed = 0

    def fit(value: str, empty: str = "") -> str:
        nonlocal changed
        fitted = _UNFIT_FOR_A_COLUMN.sub("_", value) or empty
        changed += fitted != value
        return fitted

    fitted = [
        replace(
            document,
            id=fit(document.id),
            sentences=tuple(
                tuple(fit(word, "_") for word in words) for words in document.sentences
            ),
            speakers=tuple(map(fit, document.speakers)),
        )
        for document in documents
    ]
    if changed:
        logger.warning(
            "words and names whose blanks a column cannot hold, written as _: %d", changed
        )
    return fitted


def _refuse_crossing(document: Document, cluster: Cluster) -> None:
    enclosing: list[Span] = []
    for span in sorted(cluster, key=reading_key):
        while enclosing and enclosing[-1][1] <= span[0]:
            enclosing.pop()
        if enclosing and enclosing[-1][1] < span[1]:
            raise CorpusError(
                f"document {document.id!r}: brackets cannot hold the crossing mentions "
                f"{list(enclosing[-1])} and {list(span)} of one cluster; write jsonlines"
            )
        enclosing.append(span)
