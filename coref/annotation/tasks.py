"""The tasks that people are given, and their replies."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, NonNegativeInt

from coref.active.answers import WordSet
from coref.active.questions import MentionsQuestion, PassageQuestion, SpanQuestion
from coref.active.records import Label, Record
from coref.document import Cluster, Span, reading_key
from coref.errors import AnswerError
from coref.formats import connected

TaskKind = Literal["span", "passage", "mentions", "held-out"]
"""`mentions` is a passage with no links, and `held-out` one that measures and never trains."""
SpanAnswer = Literal["not-mention", "first-mention", "linked", "skip"]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
"""From a task's appearing to its reply."""
Links = tuple[tuple[Span, Span | None], ...]
"""Mentions in reading order, each with its antecedent."""

MODEL = "model:"
"""The name of an annotator that is a model starts so. Its answers never measure F1."""

_QUESTIONS = {"span": SpanQuestion, "mentions": MentionsQuestion}


class Task(NamedTuple):
    """A span to judge, or a passage to mark: the unit of work that one person is given."""

    document: int
    start: int
    end: int
    kind: TaskKind = "span"

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def words(self) -> WordSet:
        return WordSet.between(self.start, self.end)

    @property
    def price(self) -> str:
        """The field of `AnnotationCosts` that one of the task's labels costs."""
        return _QUESTIONS.get(self.kind, PassageQuestion).price

    def holds(self, span: Span) -> bool:
        """Whether a span starts within the task's words."""
        return self.start <= span[0] <= self.end


class SpanReply(Record):
    """A person's answer about one span."""

    document: NonNegativeInt
    span: Span
    answer: SpanAnswer
    antecedent: Span | None = None
    asked: Span | None = None
    """The span that was shown, where the annotator corrected its boundaries."""
    seconds: Seconds | None = None

    @property
    def task(self) -> Task:
        return Task(self.document, *(self.asked or self.span))

    @property
    def size(self) -> int:
        """How many labels it counts as."""
        return int(self.answer != "skip")

    @property
    def links(self) -> Links:
        return ((self.span, self.antecedent),) if self.answer in ("first-mention", "linked") else ()

    @property
    def label(self) -> Label | None:
        """What training is told. None for a skip."""
        return Label(**self.model_dump(exclude={"seconds"})) if self.size else None

    @property
    def words_read(self) -> WordSet:
        return WordSet.between(0, max(self.span[1], self.task.end))


class PassageReply(Record):
    """Every mention that an annotator found in a passage. An antecedent may lie before it."""

    task: Task
    answer: Literal["confirmed", "skip"]
    links: Links = ()
    read_up_to: bool = False
    """Whether the annotator had to read all the text before the passage."""
    searched_from: NonNegativeInt | None = None
    """The first word at which the annotator looked for antecedents, if not as the plan has it."""
    seconds: Seconds | None = None

    @property
    def document(self) -> int:
        return self.task.document

    @property
    def size(self) -> int:
        """How many labels it counts as."""
        return len(self.links)

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return clusters_of(self.links)

    @property
    def words_read(self) -> WordSet:
        last = max([self.task.end, *(end for (_, end), _ in self.links)])
        return WordSet.between(0 if self.read_up_to else self.task.start, last)


Reply = SpanReply | PassageReply


def is_model(annotator: str) -> bool:
    """Whether an annotator's name is that of a model, and not a person."""
    return annotator.startswith(MODEL)


def clusters_of(links: Iterable[tuple[Span, Span | None]]) -> tuple[Cluster, ...]:
    """The entities that some links make, in reading order.

    >>> clusters_of([((4, 4), (0, 1)), ((6, 6), None), ((8, 8), (4, 4))])
    (((0, 1), (4, 4), (8, 8)), ((6, 6),))
    """
    links = list(links)
    mentions = sorted({span for link in links for span in link if span}, key=reading_key)
    pairs = [(span, antecedent) for span, antecedent in links if antecedent]
    return tuple(map(tuple, connected(mentions, pairs)))


def links_of(task: Task, clusters: Iterable[Iterable[Span]]) -> Links:
    """The links of a passage's clusters. Mentions before the passage count only as antecedents.

    >>> links_of(Task(0, 3, 9, "passage"), [[(8, 8), (0, 0), (1, 1), (4, 4)], [(2, 2)]])
    (((4, 4), (1, 1)), ((8, 8), (4, 4)))
    """
    links: dict[Span, Span | None] = {}
    for cluster in clusters:
        spans = sorted(cluster, key=reading_key)
        for span, antecedent in zip(spans, [None, *spans], strict=False):
            if span in links:
                raise AnswerError(f"the mention {list(span)} is given twice")
            if span[0] >= task.start:
                links[span] = antecedent
    return tuple((span, links[span]) for span in sorted(links, key=reading_key))
