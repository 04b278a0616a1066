"""Making an MLflow run equal to a cell's state. A delivery can be cut short and then repeated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ray_jobs.cells.protocol import CellState, Description, Step
from ray_jobs.tracebacks import headline
from ray_jobs.tracking import layout
from ray_jobs.tracking.checkpoints import STEPS_IN_A_PART, write_steps
from ray_jobs.tracking.reader import StoredRun, find_run

if TYPE_CHECKING:
    from mlflow import MlflowClient

# Within MLflow's limits on one request: 100 params and tags, 1,000 entities, 1 MB.
_METRICS_IN_A_BATCH = 800
_TAGS_IN_A_BATCH = 50


@dataclass
class _Run:
    """What the store is known to hold."""

    run_id: str
    status: str
    steps: int = 0
    has_params: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    checkpointed: int = 0
    """The steps that this writer has put among the artifacts. Earlier ones may have been lost."""

    @classmethod
    def of(cls, run: StoredRun) -> _Run:
        # A run that a killed launch left RUNNING may have been marked KILLED since it was read.
        status = "KILLED" if run.status == "RUNNING" else run.status
        return cls(run.run_id, status, len(run.curve), bool(run.params), dict(run.tags))


class Writer:
    """Writes cells' states to their runs, sending only what each run is known to lack."""

    def __init__(
        self, client: MlflowClient, experiment_id: str, runs: Mapping[str, StoredRun]
    ) -> None:
        self._client = client
        self._experiment_id = experiment_id
        self._runs = {key: _Run.of(run) for key, run in runs.items() if not run.is_finished}
        # These may have a run, in a state that only the store can tell.
        self._in_doubt = runs.keys() - self._runs.keys()

    def deliver(self, state: CellState) -> None:
        """Bring the cell's run up to this state, creating it if need be. A finished run is left."""
        identity = state.description.identity
        try:
            run = self._runs.pop(identity, None) or self._find_or_create(state.description)
            if run.status != "FINISHED":
                self._update(run, state)
        finally:
            self._in_doubt.add(identity)
        if state.status == "RUNNING":
            self._runs[identity] = run

    def _find_or_create(self, description: Description) -> _Run:
        identity = description.identity
        if identity in self._in_doubt and (
            found := find_run(self._client, self._experiment_id, identity)
        ):
            return _Run.of(found)
        tags = {
            **description.tags,
            layout.IDENTITY: identity,
            layout.CONDITIONS: layout.compact_json(description.conditions),
        }
        run = self._client.create_run(self._experiment_id, tags=tags, run_name=description.name)
        return _Run(run.info.run_id, "RUNNING")

    def _update(self, run: _Run, state: CellState) -> None:
        """The checkpoint goes first and the status last, so that neither claims too much."""
        description = state.description
        new_steps = state.steps[run.steps :]
        params = {layout.KIND_PARAM: description.kind, **description.params, **description.chosen}
        tags = {layout.PLACEMENT: layout.compact_json(state.placement)} if state.placement else {}
        for name, text in (file for step in new_steps for file in step.files.items()):
            self._client.log_text(run.run_id, text, name)
        has_stopped = state.status != "RUNNING"
        if new_steps or (has_stopped and len(state.steps) == run.steps > STEPS_IN_A_PART):
            write_steps(
                self._client, run.run_id, state.steps, 0 if has_stopped else run.checkpointed
            )
            run.checkpointed = len(state.steps)
        if new_steps:
            tags |= layout.extend_curve(run.tags, new_steps)
        if state.traceback:
            self._client.log_text(run.run_id, state.traceback, layout.TRACEBACK_FILE)
            tags[layout.ERROR] = headline(state.traceback)
        elif run.tags.pop(layout.ERROR, None) is not None:
            self._client.delete_tag(run.run_id, layout.ERROR)
        changed = {name: value for name, value in tags.items() if run.tags.get(name) != value}
        log_batches(self._client, run.run_id, new_steps, {} if run.has_params else params, changed)
        if has_stopped:
            self._client.set_terminated(run.run_id, state.status)
        elif run.status != "RUNNING":
            self._client.update_run(run.run_id, "RUNNING")
        run.status, run.has_params = state.status, True
        run.steps += len(new_steps)
        run.tags |= changed


def log_batches(
    client: MlflowClient,
    run_id: str,
    steps: Sequence[Step],
    params: Mapping[str, str],
    tags: Mapping[str, str],
) -> None:
    """Log in as few requests as MLflow allows, with the tags after the metrics.

    A step keeps its timestamp, and MLflow drops a metric that it already has with that timestamp.
    """
    from mlflow.entities import Metric, Param, RunTag

    metrics = [
        Metric(name, value, step.time, step.position)
        for step in steps
        for name, value in step.metrics.items()
    ]
    unsent_params = [Param(*item) for item in params.items()]
    unsent_tags = [RunTag(*item) for item in tags.items()]
    while metrics or unsent_params or unsent_tags:
        batch, metrics = metrics[:_METRICS_IN_A_BATCH], metrics[_METRICS_IN_A_BATCH:]
        cut = 0 if metrics else _TAGS_IN_A_BATCH
        client.log_batch(run_id, batch, unsent_params, unsent_tags[:cut], synchronous=True)
        unsent_params, unsent_tags = [], unsent_tags[cut:]
