"""What a launch would do, and about how long it would take. It writes nothing and starts no Ray."""

import logging
import os
from collections.abc import Iterable

from ray_jobs.execution.progress import Progress
from ray_jobs.execution.timings import Timings, duration, seconds_of
from ray_jobs.tracking.reader import StoredRun, StoredSweep, find_sweep, recent_runs
from ray_jobs.tracking.recorder import describe_changes
from sweeps.planning.sweep import PlannedSweep

logger = logging.getLogger(__name__)


def preview(planned: PlannedSweep) -> str:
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
    cells = [cell.description for cell in planned.cells]
    pending = [cell for cell in cells if not sweep.is_finished(cell.identity)]
    timings = Timings()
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
