"""What happens in a project. Its state is these events, replayed."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, TypeAdapter

from coref.active.records import Label, Record
from coref.document import Cluster, Span, reading_key
from coref.errors import AnswerError, CorefsweepError
from coref.formats import connected

Kind = Literal["span", "passage", "mentions", "held-out"]
"""`mentions` is a passage with no links, and `held-out` one that measures and never trains."""
ReplyKind = Literal["not-mention", "first-mention", "linked", "skip", "end"]
"""`end` is for marks given in reading order: the document has no more mentions."""
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Links = tuple[tuple[Span, Span | None], ...]
"""Mentions in reading order, each with its antecedent."""


class ProjectError(CorefsweepError):
    """A project's folder is missing or damaged, or its texts have changed."""


class StaleError(CorefsweepError):
    """The project has moved on since the caller last looked."""


class Task(NamedTuple):
    """A span to judge, or a passage to mark: the unit of work that one person is given."""

    document: int
    start: int
    end: int
    kind: Kind = "span"

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def words(self) -> int:
        return self.end - self.start + 1

    def holds(self, span: Span) -> bool:
        return self.start <= span[0] <= self.end


class Reply(Record):
    """The answer about one span. Under `whole-doc`, a file may also mark mentions so, in order."""

    document: NonNegativeInt
    span: Span | None = None
    answer: ReplyKind
    antecedent: Span | None = None
    asked: Span | None = None
    """The span that was shown, where the annotator corrected its boundaries."""
    seconds: Seconds | None = None
    """From the question's appearing to its answer."""

    @property
    def task(self) -> Task:
        return Task(self.document, *(self.asked or self.span or (-1, -1)))

    @property
    def size(self) -> int:
        return int(self.answer not in ("skip", "end"))

    @property
    def links(self) -> Links:
        is_mention = self.answer in ("first-mention", "linked")
        return ((self.span, self.antecedent),) if self.span and is_mention else ()

    @property
    def label(self) -> Label | None:
        return Label(**self.model_dump(exclude={"seconds"})) if self.size else None


class PassageReply(Record):
    """Every mention of a passage. An antecedent may lie in the text before it."""

    task: Task
    answer: Literal["confirmed", "skip"]
    links: Links = ()
    read_up_to: bool = False
    """Whether the annotator had to read all the text before it."""
    last: Span | None = None
    """Where marks in reading order stopped short of its end."""
    seconds: Seconds | None = None

    @property
    def document(self) -> int:
        return self.task.document

    @property
    def size(self) -> int:
        return len(self.links)

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return clusters_of(self.links)


class Prediction(Record):
    """What the models make of a held-out passage, when they read its whole document."""

    task: Task
    source: tuple[Cluster, ...]
    adapted: tuple[Cluster, ...]
    outside: tuple[float, float]
    """How much of each one's clusters lies outside the passage: see `measuring.within`."""


class Batch(Record):
    event: Literal["batch"] = "batch"
    size: int
    """The labels that it takes. With none, and nothing held out, it closes the project."""
    queries: tuple[tuple[int, int, int], ...] = ()
    """Spans as (document, start, end), in reading order."""
    passages: tuple[Task, ...] = ()
    """In the order of asking, with some to spare. `whole-doc` has neither these nor queries."""
    held_out: tuple[Task, ...] = ()
    budget: float
    change: float | None = None
    """1 minus the CoNLL F1 between the pool's predicted clusters now and a cycle ago.

    None if that cycle taught nothing, or if held-out passages measure the model.
    """
    seen: int | None = None
    """The events that its model learned from. Left out, all that come before it."""
    labels: int = 0
    hours: float = 0.0
    """The labels that this model learned from, and their price."""
    claimed: int = 0
    """Tasks that were in someone's hands meanwhile."""
    density: float = 0.15
    """The mentions that a word is expected to have."""
    predictions: tuple[Prediction, ...] = ()
    """For every passage that is set aside for measuring, labelled yet or not."""
    source: str | None = None
    """The source model that the labels chose, where there are several."""

    @property
    def is_closing(self) -> bool:
        return not self.size and not self.held_out


class _Personal(Record):
    annotator: str = ""
    id: str | None = None
    """Chosen by the sender, so that a request which is repeated counts once."""


class Replies(_Personal):
    event: Literal["replies"] = "replies"
    replies: tuple[Reply | PassageReply, ...]
    settles: bool = False
    """They overrule what anybody said before, which stays on record for agreement."""


class Undo(_Personal):
    event: Literal["undo", "redo"] = "undo"
    until: float = 0.0
    """A task that this opens again is the annotator's until then."""


class Claim(_Personal):
    event: Literal["claim"] = "claim"
    tasks: tuple[Task, ...]
    until: float
    """In seconds since 1970. At 0, the tasks are given back."""


class Probe(Record):
    """Labels from elsewhere. They replace those of any earlier probe."""

    event: Literal["probe"] = "probe"
    texts: tuple[dict[str, Any], ...] = ()
    """Those that the pool lacks. They are numbered on from its last."""
    replies: tuple[Reply | PassageReply, ...]
    repeated: tuple[Task, ...] = ()
    """Where the pool has the words of those other texts."""


class NewPlan(Record):
    """The manifest has another plan from here on, so the present batch is dropped."""

    event: Literal["plan"] = "plan"


AnyReply = Reply | PassageReply
Event = Batch | Replies | Undo | Claim | Probe | NewPlan
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])


def clusters_of(links: Iterable[tuple[Span, Span | None]]) -> tuple[Cluster, ...]:
    """
    >>> clusters_of([((4, 4), (0, 1)), ((6, 6), None), ((8, 8), (4, 4))])
    (((0, 1), (4, 4), (8, 8)), ((6, 6),))
    """
    links = list(links)
    mentions = sorted({span for link in links for span in link if span}, key=reading_key)
    pairs = [(span, antecedent) for span, antecedent in links if antecedent]
    return tuple(map(tuple, connected(mentions, pairs)))


def links_of(task: Task, clusters: Iterable[Iterable[Span]]) -> Links:
    """Of a cluster's mentions before the passage, only the last matters: it is an antecedent.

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
