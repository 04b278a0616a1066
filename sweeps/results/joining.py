"""Joins several sweeps' finished runs into one grid."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from analysis.axes import Plan
from analysis.names import listed
from coref.errors import SettingsError
from ray_jobs.tracking.conditions import SOURCE_MODEL, TRIAL_SETTINGS
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_sweep
from sweeps.results.plans import plan_of

logger = logging.getLogger(__name__)

_PLACE = ("domain", "seed", "system", "architecture", "rollback", "train_mask", "inference_mask")


class PlacedRun(NamedTuple):
    """A finished run and its plan."""

    run: StoredRun
    plan: Plan | None
    """None for an online evaluation that follows no trial."""


def finished_runs(sweeps: Sequence[StoredSweep], kind: str) -> list[PlacedRun]:
    """The sweeps' finished runs of one kind. A cell that several sweeps have counts once.

    Raises `SettingsError` if two different cells would have the same place in a table.
    """
    _check_methods(sweeps)
    found = {
        run.identity: (sweep, run, plan_of(run, sweep) if "strategy" in run.params else None)
        for sweep in reversed(sweeps)
        for run in sweep.runs
        if run.is_finished and run.kind == kind
    }
    names = _model_names([(run, plan) for _, run, plan in found.values() if plan])
    places: dict[object, tuple[StoredSweep, PlacedRun]] = {}
    for sweep, run, plan in found.values():
        if plan and SOURCE_MODEL in run.conditions:
            plan = plan._replace(model=names[run.conditions[SOURCE_MODEL]])
        place = (plan, *map(run.params.get, _PLACE))
        other, placed = places.setdefault(place, (sweep, PlacedRun(run, plan)))
        if placed.run is not run:
            causes = _differences(run.conditions, placed.run.conditions) or ["their settings"]
            raise SettingsError(
                f"{sweep.name} and {other.name} both have the cell {run.name!r}, and differ in "
                f"{listed(causes)}, which is no axis; read them one at a time"
            )
    return [placed for _, placed in places.values()]


def read_sweeps(names: Sequence[str]) -> list[StoredSweep]:
    """Read the named sweeps, and warn where two differ in something that is no axis."""
    sweeps = [read_sweep(name) for name in dict.fromkeys(names)]
    conditions = {
        sweep.name: {name: value for run in sweep.runs for name, value in run.conditions.items()}
        for sweep in sweeps
    }
    for first, second in combinations(conditions, 2):
        if causes := _differences(conditions[first], conditions[second]):
            logger.warning("%s and %s also differ in %s", first, second, listed(causes))
    return sweeps


def _check_methods(sweeps: Sequence[StoredSweep]) -> None:
    """Under another method, the same names stand for other recipes, sources and splits."""
    names = {sweep.method: sweep.name for sweep in sweeps}
    if len(names) > 1:
        raise SettingsError(
            f"{names[min(names)]} was made under an earlier method than {names[max(names)]}, so "
            "their results cannot share a table; read them one at a time"
        )


def _differences(first: dict[str, str], second: dict[str, str]) -> list[str]:
    shared = (first.keys() & second.keys()) - {SOURCE_MODEL, TRIAL_SETTINGS}
    return sorted(name for name in shared if first[name] != second[name])


def _model_names(runs: Sequence[tuple[StoredRun, Plan]]) -> dict[str, str]:
    """One name for each source model's hash. Models that share a name get their hashes added."""
    names = {
        run.conditions[SOURCE_MODEL]: plan.model
        for run, plan in runs
        if SOURCE_MODEL in run.conditions
    }
    hashes = defaultdict(set)
    for key, name in names.items():
        hashes[name].add(key)
    return {
        key: name if len(hashes[name]) == 1 else f"{name}@{key[:6]}" for key, name in names.items()
    }
