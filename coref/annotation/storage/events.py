"""What can happen in a project. Each line of its journal is one of these events."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from coref.active.records import Record
from coref.annotation.tasks import Reply, Task
from coref.document import Cluster
from coref.errors import CorefsweepError


class ProjectError(CorefsweepError):
    """A project's folder is missing or damaged, or its texts have changed."""


class Prediction(Record):
    """What the two models make of a held-out passage, when they read its whole document."""

    task: Task
    source: tuple[Cluster, ...]
    adapted: tuple[Cluster, ...]
    outside: tuple[float, float]
    """How far each model's clusters reach outside the passage: see `accuracy.within`."""


class Batch(Record):
    """A cycle begins: these are its tasks, and what is known of the model that chose them."""

    event: Literal["batch"] = "batch"
    size: int
    """The labels that the cycle takes."""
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
    """How many events the model learned from. Left out, all that come before this one."""
    labels: int = 0
    hours: float = 0.0
    """The labels that the model learned from, and their price."""
    claimed: int = 0
    """How many tasks were in someone's hands meanwhile."""
    density: float = 0.15
    """The mentions that a word is expected to have."""
    held_out_documents: tuple[int, ...] = ()
    """The documents that are kept for measuring, and never train."""
    predictions: tuple[Prediction, ...] = ()
    """For every passage that is set aside for measuring, labelled yet or not."""
    source: str | None = None
    """The source model that the labels chose, where there are several."""

    @property
    def is_closing(self) -> bool:
        """Whether the batch is empty, because nothing was left to ask."""
        return not self.size and not self.held_out


class _Personal(Record):
    annotator: str = ""
    id: str | None = None
    """Chosen by the sender, so that a request which is repeated counts once."""


class Replies(_Personal):
    """Someone answers tasks, or changes their answers."""

    event: Literal["replies"] = "replies"
    replies: tuple[Reply, ...]
    settles: bool = False
    """The replies overrule what anybody said before, which stays on record for agreement."""


class Undo(_Personal):
    """Someone takes back their last reply, or gives it again. A model's all go at once."""

    event: Literal["undo", "redo"] = "undo"
    until: float = 0.0
    """A task that this opens again is the annotator's until then."""


class Claim(_Personal):
    """Someone takes tasks, which are then offered to nobody else."""

    event: Literal["claim"] = "claim"
    tasks: tuple[Task, ...]
    until: float
    """In seconds since 1970. At 0, the tasks are given back."""


class ProbeLabels(Record):
    """`--probe` brings labels from elsewhere. They replace those of any earlier probe."""

    event: Literal["probe"] = "probe"
    texts: tuple[dict[str, Any], ...] = ()
    """The labelled texts that the pool lacks. They are numbered on from its last."""
    replies: tuple[Reply, ...]
    repeated: tuple[Task, ...] = ()
    """Where the pool has the same words as those texts."""


class NewPlan(Record):
    """The manifest has another plan from here on, so the present batch is dropped."""

    event: Literal["plan"] = "plan"


Event = Batch | Replies | Undo | Claim | ProbeLabels | NewPlan
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
