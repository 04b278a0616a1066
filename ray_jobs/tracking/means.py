"""A run for each plan's mean curves. It is no cell, and is replaced when the plan gains a seed."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from coref.storage import digest
from ray_jobs.cells.protocol import Step
from ray_jobs.tracking import layout
from ray_jobs.tracking.reader import StoredSweep
from ray_jobs.tracking.recorder import retry_through_outage
from ray_jobs.tracking.store import open_store
from ray_jobs.tracking.writer import log_batches

if TYPE_CHECKING:
    from mlflow import MlflowClient

logger = logging.getLogger(__name__)

Curves = dict[str, dict[int, float]]
"""By metric, and then by step."""

_WORTH_A_NOTE = 200


@dataclass(frozen=True)
class MeanRun:
    """One plan's mean curves in one domain."""

    plan: str
    params: Mapping[str, str]
    """The domain, and the plan's value on each axis."""
    curves: Curves
    trials: Mapping[str, Curves]
    """By run id, the curves to add to the trials."""

    @cached_property
    def key(self) -> str:
        """A hash of the plan and its trials, which changes when the mean must be replaced."""
        return digest(self.plan, self.params, sorted(self.trials))


def log_means(sweep: StoredSweep, means: Sequence[MeanRun]) -> None:
    """Make these the sweep's mean runs. New ones are created in this order."""
    client, missing = open_store(), {mean.key: mean for mean in means}
    for run in sweep.means:
        if run.is_finished and run.tags[layout.MEAN_OF] in missing:
            del missing[run.tags[layout.MEAN_OF]]
        else:
            retry_through_outage(partial(client.delete_run, run.run_id))
    if sum(len(mean.trials) for mean in missing.values()) > _WORTH_A_NOTE:
        logger.info("logging the mean curves of %d plans", len(missing))
    for mean in missing.values():
        _log(client, sweep.experiment_id, mean)


def set_plan_tags(sweep: StoredSweep, names: Mapping[str, str]) -> None:
    """Give each run the `plan` tag that `names` has for its identity, where that has changed."""
    client = open_store()
    for identity, name in names.items():
        if (run := sweep.every_run[identity]).tags.get(layout.PLAN_NAME) != name:
            retry_through_outage(partial(client.set_tag, run.run_id, layout.PLAN_NAME, name))


def _log(client: MlflowClient, experiment_id: str, mean: MeanRun) -> None:
    """Log the trials' curves, and then the mean run, whose end shows that those are complete."""
    for run_id, curves in mean.trials.items():
        retry_through_outage(partial(log_batches, client, run_id, _as_steps(curves), {}, {}))
    run_id = retry_through_outage(_Creation(client, experiment_id, mean))
    params = {layout.KIND_PARAM: layout.MEAN, **mean.params, "seeds": str(len(mean.trials))}
    retry_through_outage(partial(log_batches, client, run_id, _as_steps(mean.curves), params, {}))
    retry_through_outage(partial(client.set_terminated, run_id))


@dataclass
class _Creation:
    """Creates a mean run. On a retry it looks for the run first, as only the reply may be lost."""

    client: MlflowClient
    experiment_id: str
    mean: MeanRun
    was_tried: bool = False

    def __call__(self) -> str:
        own = f"tags.`{layout.MEAN_OF}` = '{self.mean.key}'"
        if self.was_tried and (found := self.client.search_runs([self.experiment_id], own)):
            return found[0].info.run_id
        self.was_tried = True
        tags = {layout.MEAN_OF: self.mean.key, layout.PLAN_NAME: self.mean.plan}
        name = f"{self.mean.plan} mean"
        return self.client.create_run(self.experiment_id, tags=tags, run_name=name).info.run_id


def _as_steps(curves: Curves) -> list[Step]:
    """The curves as steps with no time, so that MLflow drops a point that it gets twice."""
    positions = sorted({position for curve in curves.values() for position in curve})
    return [
        Step(position=at, metrics={name: own[at] for name, own in curves.items() if at in own})
        for at in positions
    ]
