"""The bracket notation that CoNLL-2012 and CoNLL-U share: `(1`, `1)` and `(1)`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from coref.document import Cluster, Document, Span
from coref.errors import CorpusError
from coref.formats.source import Source


class Bracket(NamedTuple):
    opens: bool
    entity: str
    closes: bool


class BracketMatcher:
    """Pairs one document's brackets, from left to right, with a stack for each entity."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._open: dict[str, list[tuple[int, int]]] = defaultdict(list)  # offset, line
        self._spans: dict[str, list[Span]] = {}

    def add(self, line: int, start: int, end: int, brackets: Iterable[Bracket]) -> None:
        """Take one row, whose opening brackets begin at `start` and closing ones stop at `end`."""
        for opens, entity, closes in brackets:
            spans, stack = self._spans.setdefault(entity, []), self._open[entity]
            if opens:
                stack.append((start, line))
            if closes:
                if not stack:
                    raise self._source.error(line, "a bracket closes a mention that is not open")
                spans.append((stack.pop()[0], end))

    def finish(self) -> dict[str, list[Span]]:
        """Each entity's spans, with entities in order of first appearance."""
        if unclosed := [line for stack in self._open.values() for _, line in stack]:
            raise self._source.error(min(unclosed), "a bracket opens a mention that never closes")
        return self._spans


def brackets_by_word(document: Document) -> dict[int, list[tuple[bool, int, bool]]]:
    """Each word's (opens, cluster index, closes), in an order that reads back the same."""
    marks = []
    for index, cluster in enumerate(document.clusters):
        _refuse_crossing(document, cluster)
        for start, end in cluster:
            if start == end:
                marks.append((start, (1, 0), (True, index, True)))
            else:
                marks.append((start, (2, -end), (True, index, False)))
                marks.append((end, (0, -start), (False, index, True)))
    closing_words = {word for word, _, (opens, _, _) in marks if not opens}
    by_word = defaultdict(list)
    for word, _, bracket in sorted(marks):
        by_word[word].append(bracket)
    # Brackets nest, `(1(2)` and `(2)1)`, except that mentions close before others open.
    for word, brackets in by_word.items():
        brackets.sort(key=lambda bracket: (bracket[0] and bracket[2]) != (word in closing_words))
    return dict(by_word)


def _refuse_crossing(document: Document, cluster: Cluster) -> None:
    enclosing: list[Span] = []
    for span in sorted(cluster, key=lambda span: (span[0], -span[1])):
        while enclosing and enclosing[-1][1] <= span[0]:
            enclosing.pop()
        if enclosing and enclosing[-1][1] < span[1]:
            raise CorpusError(
                f"document {document.id!r}: brackets cannot hold the crossing mentions "
                f"{list(enclosing[-1])} and {list(span)} of one cluster; write jsonlines"
            )
        enclosing.append(span)
