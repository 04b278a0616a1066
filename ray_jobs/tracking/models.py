"""Logged and registered models in MLflow. Each function is safe to repeat."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from coref.active.records import METHOD_VERSION
from coref.errors import ModelError, SettingsError
from coref.models.store import SavedModel, read_model
from coref.storage import digest
from ray_jobs.cells.protocol import Step
from ray_jobs.cluster.connection import environment
from ray_jobs.tracking import layout
from ray_jobs.tracking.packaging import SAVED_MODEL, Servable, write_folder
from ray_jobs.tracking.reader import StoredRun
from ray_jobs.tracking.store import artifact_root, is_server, open_store, tracking_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel

LOOSE_MODELS = "corefsweep models"
"""The experiment of the models that no sweep made."""

_LONGEST_NAME = 200


@dataclass(frozen=True)
class ModelListing:
    """Where a model goes, and what MLflow shows of it."""

    experiment_id: str
    name: str
    key: str
    """Equal for equal models, so that none is logged twice."""
    params: Mapping[str, str] = field(default_factory=dict)
    run_id: str | None = None
    step: Step | None = None
    """The run's step that scored the model."""

    @classmethod
    def of_cycle(cls, experiment_id: str, run: StoredRun, step: Step) -> ModelListing:
        """The listing of the model that a trial scored at this step."""
        cycle = str(int(step.metrics["cycle"]))
        params = {**run.params, "cycle": cycle}
        del params[layout.KIND_PARAM]
        return cls(experiment_id, run.name, digest(run.run_id, cycle), params, run.run_id, step)

    def refitted(self) -> ModelListing:
        """The listing of a model that today's method fits to the same labels, with no scores."""
        params = {**self.params, "refitted_by_method": str(METHOD_VERSION)}
        params["labels_of_cycle"] = params.pop("cycle")
        key = digest(self.key, METHOD_VERSION)
        return replace(self, name=f"refitted {self.name}", key=key, params=params, step=None)

    def description(self, uri: str) -> str:
        """The Markdown that MLflow shows for the model at this address."""
        use = f'mlflow.pyfunc.load_model("{uri}").predict(["Ann said she left."])'
        parts = [f"A coreference model. It takes raw texts, and gives their clusters:\n\n    {use}"]
        if self.run_id:
            page = layout.run_page(self.experiment_id, self.run_id)
            parts.append(f"It was fitted to the labels of [this trial]({page}).")
        if self.step:
            labels, f1 = self.step.metrics["spans"], 100 * self.step.metrics["f1"]
            parts[-1] += (
                f" With {labels:,.0f} labels, it scored {f1:.1f} CoNLL F1 there. It has the tag "
                f"`{layout.BEST_OF}` while its plan leads in its domain."
            )
        return "\n\n".join(parts)


def model_uri(model: LoggedModel) -> str:
    """The address by which MLflow loads a logged model."""
    return f"models:/{model.model_id}"


def find_model(client: MlflowClient, listing: ModelListing) -> LoggedModel | None:
    """The listing's logged model, if one has been uploaded whole."""
    found = _tagged(client, listing.experiment_id, layout.MODEL_KEY, listing.key)
    return next((model for model in found if model.status == "READY"), None)


def find_cycle_model(client: MlflowClient, listing: ModelListing) -> LoggedModel | None:
    """Any logged model of the listing's cycle, whatever language and singletons it serves."""
    wanted = f"source_run_id = '{listing.run_id}' AND params.cycle = '{listing.params['cycle']}'"
    found = client.search_logged_models([listing.experiment_id], wanted)
    return next((model for model in found if model.status == "READY"), None)


def download_model(model: LoggedModel) -> SavedModel:
    """The model file inside a logged model."""
    from mlflow.artifacts import download_artifacts

    with TemporaryDirectory() as folder:
        uri = f"{model.artifact_location}/{SAVED_MODEL}"
        return read_model(download_artifacts(uri, dst_path=folder, tracking_uri=tracking_uri()))


def model_at(address: str) -> SavedModel:
    """The model file at `models:/NAME/VERSION`, `models:/NAME@ALIAS` or `models:/ID`."""
    from mlflow.exceptions import MlflowException

    client, reference = open_store(), address.removeprefix("models:/")
    name, divider, version = [*re.split(r"([/@])", reference, maxsplit=1), "", ""][:3]
    try:
        if divider == "@":
            name = client.get_model_version_by_alias(name, version).source
        elif divider:
            if version == "latest":
                version = max(
                    (v.version for v in client.get_registered_model(name).latest_versions), key=int
                )
            name = client.get_model_version(name, version).source
        return download_model(client.get_logged_model(name.removeprefix("models:/")))
    except MlflowException as error:
        raise ModelError(f"cannot get the model {address}: {error.message}") from error


def log_model(client: MlflowClient, listing: ModelListing, model: Servable) -> LoggedModel:
    """Upload the model under this listing, unless it is there already, and return it."""
    from mlflow.entities import LoggedModelOutput, Metric
    from mlflow.models import Model

    for earlier in _tagged(client, listing.experiment_id, layout.MODEL_KEY, listing.key):
        if earlier.status == "READY":
            return earlier
        client.delete_logged_model(earlier.model_id)  # Its upload was cut short.
    logged = client.create_logged_model(
        listing.experiment_id,
        name=plain_name(listing.name),
        source_run_id=listing.run_id,
        tags={layout.MODEL_KEY: listing.key},
        params=dict(listing.params),
        model_type="coreference",
    )
    own = logged.model_id
    client.set_logged_model_tags(own, {layout.DESCRIPTION: listing.description(model_uri(logged))})
    description = Model(logged.artifact_location, listing.run_id, model_uuid=own, model_id=own)
    with TemporaryDirectory() as temporary:
        try:
            write_folder(Path(temporary, "model"), model, description)
        except (OSError, PackageNotFoundError) as error:  # No waiting for the store mends these.
            raise ModelError(f"cannot pack the model for MLflow: {error}") from error
        client.log_model_artifacts(own, str(Path(temporary, "model")))
    if listing.run_id and (step := listing.step):
        # The run has these very points, so they are only linked to the model.
        metrics = [
            Metric(name, value, step.time, step.position, model_id=own)
            for name, value in step.metrics.items()
            if "f1" in name or name in ("spans", "hours")
        ]
        client.log_batch(listing.run_id, metrics, synchronous=True)
        client.log_outputs(listing.run_id, [LoggedModelOutput(own, step.position)])
    return client.finalize_logged_model(own, "READY")


def mark_best(client: MlflowClient, experiment_id: str, models: Mapping[str, LoggedModel]) -> None:
    """Tag these models, by domain, as the best. Earlier ones lose the tag, and stay usable."""
    best = {model.model_id: domain for domain, model in models.items()}
    tagged = client.search_logged_models([experiment_id], f"tags.`{layout.BEST_OF}` != ''")
    for earlier in tagged:
        if not best.pop(earlier.model_id, None):
            client.delete_logged_model_tag(earlier.model_id, layout.BEST_OF)
    for model_id, domain in best.items():
        client.set_logged_model_tags(model_id, {layout.BEST_OF: domain})


def loose_experiment(client: MlflowClient) -> str:
    """The id of the experiment `LOOSE_MODELS`, which is created if it is new."""
    experiment = client.get_experiment_by_name(LOOSE_MODELS)
    if experiment is None:
        location = None if is_server() else (artifact_root() / "models").as_uri()
        return client.create_experiment(LOOSE_MODELS, location, layout.TRAINING_KIND)
    if experiment.lifecycle_stage != "active":
        raise SettingsError(f"the experiment {LOOSE_MODELS!r} was deleted; restore it in MLflow")
    return experiment.experiment_id


def register_model(client: MlflowClient, model: LoggedModel, name: str) -> str:
    """Make the model the latest version under `name`, unless it is, and return that URI."""
    source = model_uri(model)
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    newest = client.search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    if newest and newest[0].source == source:
        return f"models:/{name}/{newest[0].version}"
    # MLflow's registry looks the model up in its default store, and not in the client's.
    with environment({"MLFLOW_TRACKING_URI": tracking_uri()}):
        made = client.create_model_version(
            name, source, model.source_run_id, model_id=model.model_id
        )
    return f"models:/{name}/{made.version}"


def plain_name(name: str) -> str:
    """A name that MLflow takes for a model, and that needs no quotes in a shell or a URI.

    >>> plain_name("notes.v2 mine:pick(least=0.3) k=50")
    'notes-v2-mine-pick-least-0-3-k-50'
    """
    return re.sub(r"[^\w-]+", "-", name)[:_LONGEST_NAME].strip("-") or "model"


def _tagged(client: MlflowClient, experiment_id: str, tag: str, value: str) -> list[LoggedModel]:
    return client.search_logged_models([experiment_id], f"tags.`{tag}` = '{value}'")
