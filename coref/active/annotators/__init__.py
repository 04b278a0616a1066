"""What a program must do to answer the loop's questions in place of a person."""

from collections.abc import Container, Iterator
from typing import Protocol

from coref.active.records import Label
from coref.document import Span


class Annotator(Protocol):
    """Answers questions about the pool's documents, which are given by their positions.

    No question is asked twice. A cycle stops reading an iterator once it is full, and a later cycle
    asks for the rest by passing the last mention that was taken as `after`.
    """

    def judge_span(self, document: int, span: Span, may_correct: bool = False) -> Label:
        """Say whether a span is a mention, and give its most recent antecedent.

        With `may_correct`, the label of a near miss is that of the mention which was meant, and has
        the span as its `asked`.
        """

    def read_document(self, document: int, after: Span | None = None) -> Iterator[Label]:
        """Yield a label for each mention of a document, in reading order."""

    def mark_passage(
        self, document: int, passage: Span, seen: Container[int], after: Span | None = None
    ) -> Iterator[tuple[Span, Span | None]]:
        """Yield each mention that starts in a passage, in reading order, with its antecedent.

        That is the entity's latest earlier mention which starts at one of the words in `seen`.
        """
