"""What every kind of question has: a way to ask it, a check of its answers, and a price."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from coref.active.annotators import Annotator
from coref.active.annotators.names import price_of
from coref.active.answers import NO_ANSWERS, Answers, WordSet
from coref.active.records import Answer, Label
from coref.document import Span, Text, reading_key
from coref.errors import AnswerError
from coref.settings import GOLD, AnnotationCosts


@dataclass(frozen=True)
class Query:
    """What the loop wants labelled in one cycle: up to k labels, in up to m documents."""

    rows: np.ndarray
    """Spans, passages or documents, as (document, start, end), in the order of asking."""
    k: int
    m: int | None = None
    earlier: Answers = NO_ANSWERS
    """The answers of the cycles before."""
    singletons: bool = True
    """Whether an entity that is mentioned only once is marked."""


class QuestionKind(ABC):
    """A kind of question. Subclasses are frozen dataclasses of a strategy's parameters."""

    price: ClassVar[str]
    """The field of `AnnotationCosts` that one label costs."""
    by_passage: ClassVar[bool]
    """Whether the annotator finds the spans, and is not shown them."""
    allowed: ClassVar[tuple[Answer, ...]]

    @abstractmethod
    def ask(self, annotator: Annotator, query: Query) -> Iterator[Answers]:
        """Put a query to an annotator, and yield all its answers so far after each label.

        The last item is the whole answer. A caller that stops earlier has nothing more asked.
        """

    def check(self, label: Label, text: Text) -> None:
        """Raise `AnswerError` if a label cannot be an answer to this kind of question."""
        if label.answer not in self.allowed:
            raise AnswerError(f"the answer here is one of {', '.join(self.allowed)}")
        if (label.answer == "linked") != (label.antecedent is not None):
            raise AnswerError("`linked` needs an antecedent, and the other answers have none")
        check_link(label.span, label.antecedent, text)

    def hours(
        self,
        costs: AnnotationCosts,
        spans: Any,
        words_read: Any,
        corrections: Any = 0,
        annotator: str = GOLD,
    ) -> Any:
        """The annotator's hours for these amounts, which are numbers or arrays of one shape.

        Where people check a program, `corrections` are the labels that they had to mend.
        """
        label, correction = getattr(costs, self.price), costs.boundary_seconds
        if price := price_of(annotator):
            if not price.checked:
                return price.seconds * spans / 3600
            label, correction = price.seconds + price.check_seconds, label
        return (label * spans + correction * corrections + costs.word_seconds * words_read) / 3600

    def words_read(self, answers: Answers) -> dict[int, WordSet]:
        """By document, the words that the annotator had to read to give some answers."""
        read: dict[int, WordSet] = defaultdict(WordSet)
        for document, first, last in self._stretches_read(answers):
            read[document] |= WordSet.between(first, last)
        return read

    def _stretches_read(self, answers: Answers) -> Iterator[tuple[int, int, int]]:
        """Yield (document, first word, last word). By default, all that precedes each answer."""
        for label in answers.labels:
            yield label.document, 0, max(label.span[1], (label.asked or label.span)[1])
        for passage in answers.passages:
            yield passage.document, 0, passage.last[1]


def check_link(span: Span, antecedent: Span | None, text: Text) -> None:
    """Raise `AnswerError` unless both spans lie in the text, with the antecedent first."""
    length = len(text.words)
    for start, end in filter(None, (span, antecedent)):
        if not 0 <= start <= end < length:
            raise AnswerError(f"[{start}, {end}] is not a span of the document's {length} words")
    if antecedent and reading_key(antecedent) >= reading_key(span):
        raise AnswerError(
            f"the antecedent of {list(span)} must start before it, or start with it and be longer"
        )
