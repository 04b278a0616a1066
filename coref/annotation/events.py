"""What happens in a project. Its state is these events, replayed."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, TypeAdapter

from coref.active.records import Label, Record
from coref.document import Span
from coref.errors import CorefsweepError

ReplyKind = Literal["not-mention", "first-mention", "linked", "skip", "end"]
"""`end` is for `whole-doc`: the document has no more mentions."""


class ProjectError(CorefsweepError):
    """A project's folder is missing or damaged, or its texts have changed."""


class StaleError(CorefsweepError):
    """The project has moved on since the caller last looked."""


class Reply(Record):
    document: NonNegativeInt
    span: Span | None = None
    answer: ReplyKind
    antecedent: Span | None = None
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """From the question's appearing to its answer."""

    @property
    def label(self) -> Label | None:
        if self.span is None or self.answer in ("skip", "end"):
            return None
        return Label(**self.model_dump(exclude={"seconds"}))


class Batch(Record):
    event: Literal["batch"] = "batch"
    size: int
    """The answers that it takes. 0 closes the project, until its budget is raised."""
    queries: tuple[tuple[int, int, int], ...] = ()
    """(document, start, end) in reading order. `whole-doc` has none."""
    budget: int
    change: float | None = None
    """1 minus the CoNLL F1 between the pool's predicted clusters now and a cycle ago.

    None if that cycle taught nothing.
    """


class Replies(Record):
    event: Literal["replies"] = "replies"
    replies: tuple[Reply, ...]


class Undo(Record):
    event: Literal["undo"] = "undo"


Event = Batch | Replies | Undo
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
