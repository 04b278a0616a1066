"""Running a schedule on Ray Tune: one trial for each attempt at a cell, on reused actors.

Tune's own retries and snapshots are off. They would restart a cell from a stale state, whereas
the schedule has every step.
"""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ray
from ray import cloudpickle, tune
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler

from ray_jobs.cells.protocol import Cell, Note, Step
from ray_jobs.cluster import connection
from ray_jobs.cluster.resources import Resources, allocate
from ray_jobs.execution.actor import CellActor, Ending, Job
from ray_jobs.execution.capacity import Capacity
from ray_jobs.execution.progress import Progress
from ray_jobs.execution.schedule import Schedule, StateStore, Steering

logger = logging.getLogger(__name__)

_TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),
    "TUNE_MAX_PENDING_TRIALS_PG": str(10**6),  # The feed sets the limit.
    "TUNE_RESULT_BUFFER_LENGTH": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
}


def run_cells(
    cells: Sequence[Cell],
    store: StateStore,
    progress: Progress,
    resources: Resources,
    steering: Steering | None = None,
) -> None:
    """Run every cell to its end, or to its failure, on the Ray that is connected."""
    allocation = allocate(resources, connection.possible_nodes())
    capacity = Capacity(allocation, resources.actors)
    needs = {shared.key: shared for cell in cells for shared in cell.needs}
    inputs = {key: ray.put(shared.value) for key, shared in needs.items()}
    schedule = Schedule(cells, store, progress, steering)
    feed = _Feed(schedule, capacity)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # The schedule reports deaths.
    try:
        with (
            connection.environment(_TUNE_ENVIRONMENT),
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ):
            tune.run(
                tune.with_parameters(CellActor, inputs=inputs, allocation=allocation),
                resources_per_trial={"cpu": allocation.cpus, "gpu": allocation.gpus},
                search_alg=feed,
                num_samples=-1,
                scheduler=_NewestFirst(schedule, feed),
                callbacks=[_Listener(schedule, feed, progress, store)],
                reuse_actors=True,
                raise_on_failed_trial=False,
                storage_path=folder,
                trial_dirname_creator=lambda trial: "cells",
                verbose=0,
            )
    finally:
        schedule.interrupt()


class _Feed(tune.search.Searcher):
    """Gives Tune the schedule's cells as they become ready."""

    def __init__(self, schedule: Schedule, capacity: Capacity) -> None:
        super().__init__()
        self._schedule = schedule
        self._capacity = capacity
        self.identities: dict[str, str] = {}

    def suggest(self, trial_id: str) -> dict[str, Job] | str | None:
        if self._schedule.is_settled:
            return self.FINISHED
        if len(self.identities) >= self._capacity.trials() or not (taken := self._schedule.take()):
            return None
        self.identities[trial_id] = taken[0].description.identity
        return {"job": Job(*taken)}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Do nothing: the listener also hears that the trial ended, and is told the cause."""


class _NewestFirst(FIFOScheduler):
    """Gives a free actor to the trial just made for it, and stops those that a search gives up.

    Tune's default gives it to the oldest waiting trial, and kills the actor that was starting for
    that one, so with short cells a second actor never gets going. It also searches every trial
    there has been, at each turn of its loop.
    """

    def __init__(self, schedule: Schedule, feed: _Feed) -> None:
        super().__init__()
        self._schedule, self._identities = schedule, feed.identities
        self._waiting: list[Trial] = []

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        event, identity = result["report"].event, self._identities[trial.trial_id]
        stops = isinstance(event, Step) and self._schedule.should_stop(identity, event)
        return self.STOP if stops else self.CONTINUE

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._waiting.append(trial)

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        self._waiting = [trial for trial in self._waiting if trial.status == Trial.PENDING]
        return self._waiting[-1] if self._waiting else None


class _Listener(tune.Callback):
    """Passes what Tune hears from the actors to the schedule."""

    def __init__(
        self, schedule: Schedule, feed: _Feed, progress: Progress, store: StateStore
    ) -> None:
        self._schedule = schedule
        self._store = store
        self._identities = feed.identities
        self._progress = progress
        self._warned: set[str] = set()

    def on_trial_start(self, *, trial: Trial, **info: Any) -> None:
        self._schedule.started(self._identities[trial.trial_id])

    def on_trial_result(self, *, trial: Trial, result: dict[str, Any], **info: Any) -> None:
        report = result.pop("report")
        if report.gpu_problem and report.placement["node"] not in self._warned:
            self._warned.add(report.placement["node"])
            host, problem = report.placement["host"], report.gpu_problem
            logger.warning("the GPU of %s is not being used: %s", host, problem)
        if isinstance(report.event, Note):
            self._progress.note(self._identities[trial.trial_id], report.event.text)
        elif isinstance(report.event, Ending):
            self._schedule.ended(self._identities.pop(trial.trial_id), report.event.traceback)
        else:
            self._schedule.stepped(self._identities[trial.trial_id], report.event, report.placement)
            if result["done"]:
                self._schedule.ended(self._identities.pop(trial.trial_id))

    def on_trial_error(self, *, trial: Trial, **info: Any) -> None:
        if identity := self._identities.pop(trial.trial_id, None):
            # The trial's own getters read a copy that is made only with a snapshot.
            file = trial.pickled_error_file
            error = cloudpickle.loads(Path(file).read_bytes()) if file else ""
            self._schedule.lost(identity, str(getattr(error, "cause", error)))

    def on_step_end(self, **info: Any) -> None:
        self._progress.show()
        self._store.check()
