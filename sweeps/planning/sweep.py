"""A sweep that is ready to launch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coref.settings import EncoderSettings
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.user_code import UserCode
from ray_jobs.execution.schedule import Steering
from ray_jobs.tracking.reader import StoredSweep
from sweeps.specs.base import SweepSpec


@dataclass(frozen=True)
class PlannedSweep:
    name: str
    spec: SweepSpec
    cells: Sequence[Cell]
    """In the order in which they start."""
    encoders: Sequence[EncoderSettings]
    defaults: Mapping[str, Any]
    """To be stored with the sweep. See `sweeps.planning.defaults`."""
    steering: Callable[[StoredSweep], Steering] | None = None
    """For a search, whose cells depend on the results so far."""
    code: Sequence[UserCode] = ()
    """That of the user's own strategies and recipes."""
