"""What a dry run prints: the grid in a few lines, and what running it would cost."""

import logging
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.filesize import decimal

from analysis.names import counted
from coref.storage import home
from ray_jobs.cells.protocol import Description
from ray_jobs.execution.progress import duration
from ray_jobs.tracking.reader import StoredSweep, find_sweep
from ray_jobs.tracking.recorder import describe_changes
from sweeps.costing.estimate import UNTIMED_GPU, Estimate, Estimator, Machine
from sweeps.planning.sweep import PlannedSweep
from sweeps.results.cell_inputs import CAPS
from sweeps.terminal import columns, printable

logger = logging.getLogger(__name__)

_VALUES_LISTED = 12
_UNLISTED = {"prices", "document_rule", "candidate", *CAPS}


def preview(planned: PlannedSweep, cores: int | None, gpus: int | None) -> Iterator[str]:
    """Yield the grid, and then its cost. It records nothing and starts no Ray.

    The cost is for this machine, or for one with the `cores` and `gpus` that are given.
    """
    sweep = find_sweep(planned.name) or StoredSweep(planned.name)
    cells = [cell.description for cell in planned.cells]
    if warning := describe_changes(sweep, cells):
        logger.warning(warning)
    done = sum(sweep.is_finished(cell.identity) for cell in cells)
    yield f"{planned.name}: {len(cells)} cells, {done} already done, {len(cells) - done} to run\n"
    yield f"{_grid(cells)}\n"
    if done == len(cells):
        return
    here, spec = Machine.here(), planned.spec
    least_gpus = max(0 if cores else here.gpus, int(spec.device == "cuda"))
    machine = Machine(
        cores or max(here.cores, spec.cpus_per_trial, gpus or 0),
        least_gpus if gpus is None else gpus,
    )
    is_stated = machine != here
    estimate = Estimator(planned, sweep, machine).estimate()
    yield f"{_parts(estimate)}\n"
    size = counted(machine.cores, "core") + f" and {counted(machine.gpus, 'GPU')}" * bool(
        machine.gpus
    )
    yield f"On {size}:" if is_stated else f"On this machine, with {size}:"
    yield columns([*_totals(estimate, is_stated)], left=2)
    if notes := " ".join(_notes(planned, estimate, is_stated)):
        yield "\n" + textwrap.fill(notes, 100)


def _grid(cells: Sequence[Description]) -> str:
    """A line for each param with several values, and one for all the others."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for cell in cells:
        for name, value in (cell.params | cell.chosen).items():
            if name not in _UNLISTED and not name.endswith("_hash"):
                values[name][printable(value)] = None
    rows = [(name, _listed([*own])) for name, own in values.items() if len(own) > 1]
    fixed = [f"{name}={value}" for name, own in values.items() if len(own) == 1 for value in own]
    return columns([*rows, ("throughout", "  ".join(fixed))], left=2)


def _listed(values: Sequence[str]) -> str:
    more = len(values) - _VALUES_LISTED
    return ", ".join(values[:_VALUES_LISTED]) + f" and {more:,} more" * (more > 0)


def _parts(estimate: Estimate) -> str:
    rows: list[tuple[object, ...]] = [
        (name, part.cells, "not timed")
        if part.seconds is None
        else (
            *(name, part.cells or "", duration(max(part.seconds, 1))),
            *("a GPU" if part.device == "GPU" else "a CPU", part.timed_by),
        )
        for name, part in estimate.parts.items()
    ]
    return columns([("to run", "cells", "one at a time", "on", "timed by"), *rows])


def _totals(estimate: Estimate, is_stated: bool) -> Iterator[tuple[str, str]]:
    seconds = estimate.seconds
    untimed = sum(part.cells for part in estimate.parts.values() if part.seconds is None)
    rest = ", plus the GPUs' work" * (UNTIMED_GPU in seconds)
    rest += f", plus {counted(untimed, 'cell')} not timed" * bool(untimed)
    yield "wall time", f"about {duration(estimate.wall_seconds)}{rest}"
    yield "CPU hours", _hours(seconds["CPU"])
    if UNTIMED_GPU in seconds:
        known = f"{_hours(seconds['GPU'])}, and more that are " if "GPU" in seconds else ""
        work = duration(seconds[UNTIMED_GPU])
        yield "GPU hours", f"{known}not known: one core would take {work} over that work"
    elif "GPU" in seconds:
        yield "GPU hours", _hours(seconds["GPU"])
    at_once = counted(estimate.actors, "cell")
    yield "memory", f"{decimal(int(estimate.memory))}, with {at_once} at a time"
    free = shutil.disk_usage(next(path for path in (home(), *home().parents) if path.exists())).free
    where = "on each node" if is_stated else f"of the {decimal(free)} free for {home()}"
    yield "disk", f"{decimal(int(estimate.disk))} more, {where}"


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:,.0f}" if seconds >= 36_000 else f"{seconds / 3600:.2g}"


def _notes(planned: PlannedSweep, estimate: Estimate, is_stated: bool) -> Iterator[str]:
    if is_stated:
        yield "Each core or GPU is taken to be as fast as those that were timed."
    if UNTIMED_GPU in estimate.seconds:
        yield "No GPU has been timed on this work. A dry run on the GPU's own machine times it."
    if planned.steering:
        yield "Each candidate is counted at the spec's own settings, and as if it ran to its end."
