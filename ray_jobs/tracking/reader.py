"""Reads sweeps, their runs and their steps back from MLflow."""

from __future__ import annotations

import difflib
import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from coref.active.records import METHOD_CHANGES, METHOD_VERSION
from ray_jobs.cells.protocol import Step
from ray_jobs.errors import TrackingError
from ray_jobs.tracking import layout
from ray_jobs.tracking.checkpoints import fetch_steps
from ray_jobs.tracking.conditions import METHOD, SOURCE_MODEL, Conditions, with_shared_params
from ray_jobs.tracking.database import select_runs
from ray_jobs.tracking.migrations import FORMER_VERSIONS, OMITTED_PARAMS, upgraded_grid
from ray_jobs.tracking.store import (
    is_database,
    open_store,
    retry,
    shown_uri,
    store_exists,
    tracking_uri,
)

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, LoggedModel, Run

logger = logging.getLogger(__name__)

PAGE_SIZE = 1000
_MODELS_IN_A_PAGE = 50


@dataclass(frozen=True)
class StoredRun:
    """One MLflow run, as it was when it was read."""

    run_id: str
    name: str
    status: str
    params: Mapping[str, str]
    tags: Mapping[str, str]

    @classmethod
    def of(cls, run: Run) -> StoredRun:
        info, data = run.info, run.data
        return cls(info.run_id, info.run_name, info.status, data.params, data.tags)

    @property
    def identity(self) -> str:
        """The `Description.identity` of the run's cell."""
        return self.tags[layout.IDENTITY]

    @property
    def kind(self) -> str:
        """The `Description.kind` of the run's cell, such as `trial`."""
        return self.params.get(layout.KIND_PARAM, "")

    @property
    def is_finished(self) -> bool:
        return self.status == "FINISHED"

    @cached_property
    def curve(self) -> list[dict[str, float]]:
        """The metrics of each step."""
        return layout.decode_curve(layout.join_tags(layout.CURVE, self.tags))

    @cached_property
    def conditions(self) -> dict[str, str]:
        """What the run must agree on with the rest of its sweep, by name."""
        own = json.loads(self.tags[layout.CONDITIONS])
        return with_shared_params(own, {**OMITTED_PARAMS, **self.params})

    @property
    def placement(self) -> dict[str, str]:
        """Where the run's last step was computed: its host, process, GPUs and device."""
        return json.loads(self.tags.get(layout.PLACEMENT, "{}"))

    @property
    def method(self) -> int:
        """The `METHOD_VERSION` under which the run was made."""
        return int(self.conditions.get(METHOD, METHOD_VERSION))


@dataclass(frozen=True)
class StoredSweep:
    """One MLflow experiment, as it was when it was read. With only a name, it is an empty one."""

    name: str
    experiment_id: str = ""
    driver: str = ""
    """The lease of the launch that is running the sweep, or that was killed while it did."""
    summary: StoredRun | None = None
    every_run: Mapping[str, StoredRun] = field(default_factory=dict)
    """The cells' runs by identity, including those that are set aside."""
    means: tuple[StoredRun, ...] = ()
    """The runs that hold plans' mean curves."""

    @cached_property
    def _grid(self) -> Mapping[str, Any]:
        tags = self.summary.tags if self.summary else {}
        models = {
            run.conditions.get(SOURCE_MODEL): run.tags.get("model", "")
            for run in self.every_run.values()
        }
        stored = json.loads(layout.join_tags(layout.GRID, tags) or "{}")
        return upgraded_grid(stored, models)

    @cached_property
    def conditions(self) -> Conditions:
        """The data, models and settings that the sweep accepts now."""
        return Conditions(self._grid.get("accepted", {}))

    @property
    def method(self) -> int:
        """The `METHOD_VERSION` under which the sweep was made."""
        planned = map(int, self.conditions.accepted.get(METHOD, {}).values())
        return min([*planned, *(run.method for run in self.runs)], default=METHOD_VERSION)

    @cached_property
    def runs(self) -> list[StoredRun]:
        """The cells made under the sweep's present data, models and settings."""
        every = self.every_run.values()
        return [run for run in every if not self.conditions.broken(run.conditions)]

    @property
    def progress(self) -> tuple[int, int]:
        """Cells done, and cells planned."""
        planned = max(self._grid.get("cells", 0), len(self.runs))
        return sum(run.is_finished for run in self.runs), planned

    def is_finished(self, identity: str) -> bool:
        """Whether the cell of this identity has a finished run."""
        return identity in self.every_run and self.every_run[identity].is_finished


def sweep_names() -> list[str]:
    """The names of the store's sweeps, newest first."""
    if not store_exists():
        return []
    return [experiment.name for experiment in _experiments(open_store())]


def find_sweep(name: str) -> StoredSweep | None:
    """The sweep of this name, or None. Raises `TrackingError` if its format is too new."""
    if not store_exists():
        return None
    client = open_store()
    experiment = retry(lambda: client.get_experiment_by_name(name))
    if not experiment or experiment.lifecycle_stage != "active":
        return None
    if layout.FORMAT not in experiment.tags:
        return None
    if experiment.tags[layout.FORMAT] not in (layout.FORMAT_VERSION, *FORMER_VERSIONS):
        raise TrackingError(f"the sweep {name!r} was written by a newer corefsweep; upgrade")
    runs: dict[str, StoredRun] = {}
    means = []
    for run in _runs(client, experiment.experiment_id):
        if layout.MEAN_OF in run.tags:
            means.append(run)
        elif layout.IDENTITY in run.tags and (run.is_finished or run.identity not in runs):
            runs[run.identity] = run
    summary = runs.pop(layout.SUMMARY, None)
    driver = experiment.tags.get(layout.DRIVER, "")
    return StoredSweep(name, experiment.experiment_id, driver, summary, runs, tuple(means))


def sweep_to_resume(name: str) -> StoredSweep:
    """The sweep that a launch adds to, which is empty if the name is new.

    Raises `TrackingError` if it was made under another method, whose results the launch would hide.
    """
    sweep = find_sweep(name) or StoredSweep(name)
    if sweep.method > METHOD_VERSION:
        raise TrackingError(
            f"the sweep {name!r} was made by a newer corefsweep; upgrade, or give another --name"
        )
    if changes := [change for version, change in METHOD_CHANGES.items() if version > sweep.method]:
        raise TrackingError(
            f"the sweep {name!r} was made under an earlier method, and cannot go on. Since then, "
            f"{'; '.join(changes)}. Give this one a new name, with --name or the key `name`. The "
            "earlier sweep keeps its results, report and models"
        )
    return sweep


def read_sweep(name: str) -> StoredSweep:
    """The sweep of this name. Raises `TrackingError`, with a suggestion, if there is none."""
    if sweep := find_sweep(name):
        return sweep
    names = sweep_names()
    close = difflib.get_close_matches(name, names, n=1)
    if close:
        advice = f"did you mean {close[0]!r}?"
    else:
        advice = "`corefsweep status` lists them" if names else "it holds no sweep yet"
    raise TrackingError(f"no sweep is named {name!r} in {shown_uri()}; {advice}")


def find_run(client: MlflowClient, experiment_id: str, identity: str) -> StoredRun | None:
    """The experiment's run of this identity, or None."""
    found = client.search_runs([experiment_id], f"tags.`{layout.IDENTITY}` = '{identity}'")
    return StoredRun.of(found[0]) if found else None


def recent_runs(limit: int = PAGE_SIZE) -> list[StoredRun]:
    """The latest finished runs of all sweeps."""
    if not store_exists():
        return []
    client = open_store()
    ids = [experiment.experiment_id for experiment in _experiments(client)]
    wanted = f"attributes.status = 'FINISHED' AND params.{layout.KIND_PARAM} != '{layout.MEAN}'"
    search = partial(client.search_runs, ids, wanted, max_results=limit)
    return [StoredRun.of(run) for run in retry(search)] if ids else []


def best_models(sweep: StoredSweep) -> dict[str, LoggedModel]:
    """By domain, the logged model of the sweep's best plan."""
    search = partial(
        open_store().search_logged_models, [sweep.experiment_id], f"tags.`{layout.BEST_OF}` != ''"
    )
    return {model.tags[layout.BEST_OF]: model for model in _pages(search, _MODELS_IN_A_PAGE)}


def read_steps(client: MlflowClient, run: StoredRun) -> tuple[Step, ...]:
    """A run's steps with their checkpoints, up to the first that is missing or damaged."""
    return fetch_steps(client, run.run_id, len(run.curve) if run.is_finished else None)


def _experiments(client: MlflowClient) -> Iterator[Experiment]:
    return _pages(partial(client.search_experiments, filter_string=f"tags.`{layout.FORMAT}` != ''"))


def _runs(client: MlflowClient, experiment_id: str) -> Iterator[StoredRun]:
    if is_database():
        rows = retry(partial(select_runs, tracking_uri(), experiment_id))
        return (StoredRun(*row) for row in rows)
    # Oldest first: runs that a live sweep adds then fall after the pages already read.
    search = partial(client.search_runs, [experiment_id], order_by=["attributes.start_time ASC"])
    return (StoredRun.of(run) for run in _pages(search))


def _pages(search: partial, size: int | None = None) -> Iterator:
    token = None
    while True:
        page = retry(partial(search, max_results=size or PAGE_SIZE, page_token=token))
        yield from page
        if not (token := page.token):
            return
