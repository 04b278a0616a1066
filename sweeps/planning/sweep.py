"""A sweep that is ready to launch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coref.settings import EncoderSettings
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.user_code import UserCode
from ray_jobs.execution.schedule import Steering
from ray_jobs.tracking.reader import StoredSweep
from sweeps.specs.base import SweepSpec


@dataclass(frozen=True)
class PlannedSweep:
    """A checked spec, and the cells that it stands for."""

    name: str
    spec: SweepSpec
    cells: Sequence[Cell]
    """In the order in which they start."""
    encoders: Sequence[EncoderSettings]
    """Those that a launch downloads before any cell starts."""
    steering: Callable[[StoredSweep], Steering] | None = None
    """For a search: makes what chooses each cell's values from the results so far."""
    code: Sequence[UserCode] = ()
    """The source of the user's own strategies and recipes."""
