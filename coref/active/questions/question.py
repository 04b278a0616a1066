"""What every kind of question has: a simulated answer, its check, what it trains, its price."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from coref.active.annotator import SimulatedAnnotator
from coref.active.records import Answer, Label, Passage
from coref.document import Text, reading_key
from coref.errors import AnswerError
from coref.settings import AnnotationCosts
from coref.training.partial_annotation import PartialAnnotation


@dataclass(frozen=True)
class Answers:
    labels: tuple[Label, ...] = ()
    passages: tuple[Passage, ...] = ()

    def __add__(self, more: "Answers") -> "Answers":
        return Answers(self.labels + more.labels, self.passages + more.passages)

    def __bool__(self) -> bool:
        return bool(self.labels or self.passages)

    @property
    def corrections(self) -> int:
        return sum(label.asked is not None for label in self.labels)


class Question(ABC):
    """Subclasses are frozen dataclasses, whose fields a strategy takes as parameters."""

    name: ClassVar[str]
    price: ClassVar[str]
    """The field of `AnnotationCosts` that one label costs."""
    by_passage: ClassVar[bool]
    """Whether the annotator finds the spans, and is not shown them."""
    allowed: ClassVar[tuple[Answer, ...]]

    def hours(
        self, costs: AnnotationCosts, spans: Any, words_read: Any, corrections: Any = 0
    ) -> Any:
        """The annotator's hours for these amounts, which are numbers or arrays of one shape."""
        labelling = getattr(costs, self.price) * spans
        correcting = costs.boundary_seconds * corrections
        return (labelling + correcting + costs.word_seconds * words_read) / 3600

    @abstractmethod
    def simulate(
        self,
        annotator: SimulatedAnnotator,
        batch: np.ndarray,
        earlier: Answers,
        k: int,
        m: int | None,
    ) -> Answers:
        """Up to k labels in m documents, for the rows (document, start, end) of a batch."""

    def check(self, label: Label, text: Text) -> None:
        """Refuse a label that cannot be an answer to this kind of question."""
        if label.answer not in self.allowed:
            raise AnswerError(f"the answer here is one of {', '.join(self.allowed)}")
        if (label.answer == "linked") != (label.antecedent is not None):
            raise AnswerError("`linked` needs an antecedent, and the other answers have none")
        length = len(text.words)
        for start, end in filter(None, (label.span, label.antecedent, label.asked)):
            if not 0 <= start <= end < length:
                raise AnswerError(
                    f"({start}, {end}) is not a span of the document's {length} words"
                )
        if label.antecedent and reading_key(label.antecedent) >= reading_key(label.span):
            raise AnswerError(
                "the antecedent must start before the span, or start with it and be longer"
            )

    def annotations(self, answers: Answers, texts: Sequence[Text]) -> list[PartialAnnotation]:
        """What the answers tell training about each document that has any."""
        labels, passages = defaultdict(list), defaultdict(list)
        for label in answers.labels:
            labels[label.document].append(label)
        for passage in answers.passages:
            passages[passage.document].append((passage.start, passage.last))
        return [
            PartialAnnotation(
                texts[document],
                antecedents={
                    x.span: x.antecedent for x in own if x.answer in ("first-mention", "linked")
                },
                non_mentions=frozenset(
                    x.asked or x.span for x in own if x.asked or x.answer == "not-mention"
                ),
                complete=tuple(dict(passages[document]).items()),
                unlinked=frozenset(x.span for x in own if x.answer == "mention"),
                searched_from={x.span: x.searched_from for x in own if x.searched_from},
            )
            for document in sorted({*labels, *passages})
            for own in [labels[document]]
        ]

    def words_read(self, answers: Answers) -> dict[int, int]:
        """By document. A word is read once, however often it is passed."""
        read: dict[int, int] = defaultdict(int)
        reached: dict[int, int] = defaultdict(int)
        for document, start, end in sorted(self.reading(answers)):
            read[document] += max(0, end + 1 - max(start, reached[document]))
            reached[document] = max(reached[document], end + 1)
        return dict(read)

    def reading(self, answers: Answers) -> Iterator[tuple[int, int, int]]:
        """The (document, start, end) that the answers needed: all that comes before them."""
        for label in answers.labels:
            yield label.document, 0, max(label.span[1], (label.asked or label.span)[1])
        for passage in answers.passages:
            yield passage.document, 0, passage.last[1]
