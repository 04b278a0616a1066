"""The speeds of the cells that an MLflow store has finished."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ray_jobs.cells.protocol import Cell
from ray_jobs.execution.progress import Progress
from ray_jobs.execution.timings import Timings, Work, is_typical, likeness
from ray_jobs.tracking.layout import IDENTITY, WORK
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from sweeps.planning.sweep import PlannedSweep


def with_work(cell: Cell, work: Mapping[str, Work]) -> Cell:
    """The cell with its work in a tag, so that its time can later cost another sweep."""
    description = cell.description
    if not (own := work[description.identity]).is_comparable:
        return cell
    tags = description.tags | {WORK: f"{sum(own.steps):.4g}"}
    return replace(cell, description=description.model_copy(update={"tags": tags}))  # type: ignore[type-var]


def ran_on_gpu(run: StoredRun) -> bool:
    """Whether a run's own steps were computed on a GPU, and not only its features."""
    return run.placement.get("device", "").startswith("cuda")


def timings_of(runs: Iterable[StoredRun], work: Mapping[str, Work]) -> Timings:
    """The timings of the finished runs whose work is in a tag of theirs, or else in `work`."""
    timings = Timings()
    for run in runs:
        own = work.get(run.tags.get(IDENTITY, ""))
        own = Work((float(run.tags[WORK]),)) if WORK in run.tags else own
        if own and run.is_finished:
            seconds = sum(metrics["seconds"] for metrics in run.curve if is_typical(metrics))
            timings.add(likeness(run.kind, run.params), seconds, sum(own.steps), own.is_comparable)
    return timings


def progress_so_far(
    planned: PlannedSweep, sweep: StoredSweep, work: Mapping[str, Work]
) -> Progress:
    """How far the stored sweep has got, and how fast it went."""
    cells = [cell.description for cell in planned.cells]
    pending = [cell for cell in cells if not sweep.is_finished(cell.identity)]
    return Progress(
        pending,
        done=len(cells) - len(pending),
        steps_done={identity: len(run.curve) for identity, run in sweep.every_run.items()},
        work=work,
        timings=timings_of(sweep.runs, work),
    )
