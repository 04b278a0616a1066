"""The cell protocol: all that the runner, the writer and the reader know about a piece of work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

from pydantic import JsonValue

from coref.active.records import Record
from coref.storage import digest
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.workspace import Workspace

Status = Literal["RUNNING", "FINISHED", "FAILED", "KILLED"]


class Description(Record):
    """What a cell is. `kind`, `params` and `conditions` make its identity."""

    kind: str
    name: str
    params: dict[str, str]
    """Where the cell lies in the grid, and whatever else a user may filter runs on."""
    conditions: dict[str, str]
    """Hashes of what cells must agree on to share a table, keyed like "the source model".

    When a launch changes one, the sweep's cells that had the old value are set aside.
    """
    axis_values: dict[str, str] = {}  # noqa: RUF012
    """For a condition that an axis varies, the cell's value on it, such as the model's name.

    Only cells with the same value must then agree on that condition.
    """
    tags: dict[str, str] = {}  # noqa: RUF012
    """Facts that do not change the numbers, such as the path of the model."""
    chosen: dict[str, str] = {}  # noqa: RUF012
    """Params outside the identity, shown in place of any of the same name: the values that a
    search decides as the cell starts, and names for what `conditions` hold as hashes."""
    expected_steps: int = 1
    cycle_timeout: float | None = None
    """The seconds after which one cycle fails the cell."""
    parent: str | None = None
    """The identity of a cell that must finish first, and whose steps this one is given."""

    @cached_property
    def identity(self) -> str:
        """The hash by which a launch knows that the cell is already done."""
        return digest(self.kind, self.params, self.conditions, self.parent)


class Step(Record):
    """One result of a cell. The steps so far are all that it takes to carry on."""

    format_version: Literal[1] = 1
    position: int = 0
    """The step under which MLflow draws the metrics."""
    metrics: dict[str, float]
    checkpoint: dict[str, JsonValue] = {}  # noqa: RUF012
    files: dict[str, str] = {}  # noqa: RUF012
    """Texts for people to read, which become the run's artifacts under these names."""
    time: int = 0
    """Milliseconds since the epoch. The actor sets it, and adds the metric `seconds`."""
    device: str = ""
    """The device that computed the step, in words. The actor sets it."""


@dataclass(frozen=True)
class Note:
    """A line of progress from a cell that is not ready to give its next step."""

    text: str


class CellState(Record):
    """All that is known of a cell at one moment. The writer makes its MLflow run equal to this."""

    format_version: Literal[1] = 1
    description: Description
    status: Status = "RUNNING"
    steps: tuple[Step, ...] = ()
    placement: dict[str, str] = {}  # noqa: RUF012
    traceback: str = ""


class Cell(Protocol):
    """A picklable piece of work that becomes one MLflow run."""

    @property
    def description(self) -> Description: ...

    @property
    def needs(self) -> Sequence[Shared[object]]:
        """The large inputs that the cell fetches from its workspace."""

    @property
    def trains_encoder(self) -> bool:
        """Whether the cell trains an encoder, and so needs a GPU to itself."""
        ...

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        """Yield the steps that come after `history`. It runs in an actor."""
        ...
