"""`corefsweep status`: how far each sweep has got."""

from collections import Counter

from ray_jobs.tracking.layout import ERROR
from ray_jobs.tracking.lease import is_live
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_sweep, sweep_names
from ray_jobs.tracking.store import shown_uri
from sweeps.terminal import columns

_STATES = ("done", "running", "failed", "interrupted")


def status(name: str | None = None, /) -> None:
    """List the sweeps, with their cells done, running and failed.

    Parameters
    ----------
    name
        One sweep, whose unfinished cells are listed too.
    """
    sweeps = [read_sweep(each) for each in (sweep_names() if name is None else [name])]
    if not sweeps:
        print(f"no sweeps yet in {shown_uri()}; `corefsweep al` runs the demo")
        return
    header = ("sweep", "cells", *_STATES, "not started")
    print(columns([header, *map(_counts, sweeps)]))
    if name is None:
        return
    if unfinished := _unfinished(sweeps[0]):
        print(f"\n{columns(unfinished, left=4)}")
    if set_aside := len(sweeps[0].every_run) - len(sweeps[0].runs):
        print(f"\n{set_aside} more runs had other data, model or settings, and are set aside")


def _counts(sweep: StoredSweep) -> tuple[object, ...]:
    counts = Counter(state for _, state in _states(sweep))
    planned = sweep.progress[1]
    return (sweep.name, planned, *(counts[state] for state in _STATES), planned - counts.total())


def _unfinished(sweep: StoredSweep) -> list[tuple[str, ...]]:

    return [
        (state, run.name, f"{len(run.curve)} steps", run.tags.get(ERROR, ""))
        for run, state in _states(sweep)
        if state != "done"
    ]


def _states(sweep: StoredSweep) -> list[tuple[StoredRun, str]]:
    """Each run's state in a word. A run is only running while its launch lives."""
    names = {"FINISHED": "done", "FAILED": "failed"}
    if is_live(sweep.name, sweep.driver):
        names["RUNNING"] = "running"
    return [(run, names.get(run.status, "interrupted")) for run in sweep.runs]
