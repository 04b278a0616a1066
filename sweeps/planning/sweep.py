"""A sweep that is ready to launch, and a preview of what launching it would do."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from coref.settings import EncoderSettings
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.user_code import UserCode
from ray_jobs.execution.progress import Progress, StepTimes, duration, seconds_of
from ray_jobs.execution.schedule import Steering
from ray_jobs.tracking.reader import StoredRun, StoredSweep, find_sweep, recent_runs
from ray_jobs.tracking.recorder import describe_changes
from sweeps.specs.base import SweepSpec

logger = logging.getLogger(__name__)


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


def preview(planned: PlannedSweep) -> str:
    """List the cells with their states, and estimate the time. Writes nothing and starts no Ray."""
    sweep = find_sweep(planned.name) or StoredSweep(planned.name)
    cells = [cell.description for cell in planned.cells]
    if warning := describe_changes(sweep, cells):
        logger.warning(warning)
    listing = "\n".join(f"{_state(sweep, cell.identity):9}  {cell.name}" for cell in cells)
    done = sum(sweep.is_finished(cell.identity) for cell in cells)
    summary = f"{planned.name}: {len(cells)} cells, {done} already done, {len(cells) - done} to run"
    if done < len(cells):
        summary += f"\n{_estimate(planned, sweep)}"
    return f"{listing}\n\n{summary}"


def progress_so_far(
    planned: PlannedSweep, sweep: StoredSweep, measured: Iterable[StoredRun]
) -> Progress:
    """How far the stored sweep has got, with step times taken from the `measured` runs."""
    cells = [cell.description for cell in planned.cells]
    pending = [cell for cell in cells if not sweep.is_finished(cell.identity)]
    timings = StepTimes()
    for run in measured:
        timings.add(run.kind, run.params, seconds_of(run.curve))
    return Progress(
        pending,
        done=len(cells) - len(pending),
        steps_done={identity: len(run.curve) for identity, run in sweep.every_run.items()},
        timings=timings,
    )


def _state(sweep: StoredSweep, identity: str) -> str:
    run = sweep.every_run.get(identity)
    if run is None:
        return "to run"
    return {"FINISHED": "done", "FAILED": "to retry"}.get(run.status, "to resume")


def _estimate(planned: PlannedSweep, sweep: StoredSweep) -> str:
    measured = {run.run_id: run for run in (*recent_runs(), *sweep.runs)}
    seconds, unmeasured = progress_so_far(planned, sweep, measured.values()).seconds_left()
    if not seconds:
        return "no estimate of the time: no cell like these has been measured yet"
    actors = planned.spec.actors or max((os.cpu_count() or 1) // planned.spec.cpus_per_trial, 1)
    rest = f", and {unmeasured} cells of a kind not yet measured" if unmeasured else ""
    return (
        f"estimated time: {duration(seconds)} on one actor, or {duration(seconds / actors)} on "
        f"{actors}, plus start-up and any encoding{rest}"
    )
