"""Logs the model of each domain's best plan in MLflow."""

from __future__ import annotations

import logging
import socket
from functools import partial
from typing import TYPE_CHECKING

from coref.errors import ModelError
from ray_jobs.cells.active import TrialCell, cycle_records
from ray_jobs.cells.user_code import code_condition
from ray_jobs.cluster import connection
from ray_jobs.cluster.resources import Allocation
from ray_jobs.errors import ClusterError
from ray_jobs.execution.final_model import FinalModel
from ray_jobs.tracking.models import ModelListing, find_model, log_model, mark_best, model_uri
from ray_jobs.tracking.packaging import Servable
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_steps
from ray_jobs.tracking.recorder import retry_through_outage
from ray_jobs.tracking.store import open_store
from sweeps.planning.sweep import PlannedSweep
from sweeps.results.commands import cell_command
from sweeps.results.leaders import leading_trials
from sweeps.results.plans import settings_of

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

logger = logging.getLogger(__name__)


def log_best_models(planned: PlannedSweep, sweep: StoredSweep) -> dict[str, str]:
    """Log the models, and return their URIs by trial name. A failure is only a warning."""
    leaders, models = leading_trials(sweep), {}
    for domain, run in leaders.items():
        try:
            models[domain] = _logged(planned, sweep, run)
        except (ClusterError, ModelError) as error:
            logger.warning(
                "the model of %s is not logged: %s. To try again: %s",
                *(run.name, error, cell_command("register", sweep.name, run.name)),
            )
    if leaders:
        retry_through_outage(partial(mark_best, open_store(), sweep.experiment_id, models))
    return {leaders[domain].name: model_uri(model) for domain, model in models.items()}


def _logged(planned: PlannedSweep, sweep: StoredSweep, run: StoredRun) -> LoggedModel:
    client = open_store()
    steps = retry_through_outage(partial(read_steps, client, run))
    if len(steps) < len(run.curve):
        raise ModelError("its run has lost its labels")
    listing = ModelListing.of_cycle(sweep.experiment_id, run, steps[-1])
    if found := retry_through_outage(partial(find_model, client, listing)):
        return found
    cell, settings = _like(planned, run), settings_of(run)
    scored_on = steps[-1].device
    final = FinalModel(cell.stage, settings, tuple(cycle_records(steps)), cell.code, scored_on)
    logger.info("logging the model of %s", run.name)
    placement, gpus = run.placement, int("cuda" in scored_on)
    # The trial's node has the features cached, and the driver has no claim on a cluster's GPUs.
    is_here = placement.get("host") == socket.gethostname() and not placement.get("gpus")
    if connection.is_local() or (is_here and not gpus):
        rebuilt = final.rebuild_here(Allocation(planned.spec.cpus_per_trial, gpus))
    else:
        alone = {"device": "cuda" if gpus else "cpu", "trials_per_gpu": 1}
        rebuilt = final.rebuild_on_cluster(planned.spec.model_copy(update=alone))
    if difference := rebuilt.difference(final.records[-1], scored_on):
        logger.warning("%s: %s", run.name, difference)
    singletons, encoder = cell.stage.split.value.singletons, cell.stage.source.encoder
    model = Servable(
        rebuilt.model, run.tags.get("language"), singletons, encoder.value if encoder else None
    )
    return retry_through_outage(partial(log_model, client, listing, model))


def _like(planned: PlannedSweep, run: StoredRun) -> TrialCell:
    """A cell of this launch that has the run's source model, split and recipe's code."""
    code = code_condition(settings_of(run).fine_tuning.method)

    def fits(cell: TrialCell) -> bool:
        own = cell.description
        same_stage = all(own.params[key] == run.params[key] for key in ("model_hash", "split_hash"))
        return same_stage and own.conditions.get(code) == run.conditions.get(code)

    trials = (cell for cell in planned.cells if isinstance(cell, TrialCell))
    if cell := next(filter(fits, trials), None):
        return cell
    raise ModelError("this launch does not have its data, source model or recipe")
