"""`corefsweep register`."""

from __future__ import annotations

import logging
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from coref.errors import SettingsError
from sweeps.cli.cell import CellFlags
from sweeps.cli.model_argument import project_model

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

    from ray_jobs.tracking.packaging import Servable

logger = logging.getLogger(__name__)


def register(
    source: str | None = None,
    /,
    *,
    name: str | None = None,
    language: str | None = None,
    singletons: Annotated[bool | None, Parameter(negative="--no-singletons")] = None,
    device: str = "auto",
    cell: CellFlags = CellFlags(),
) -> None:
    """Log a model in MLflow, register it, and print its URI. It takes raw text.

    Parameters
    ----------
    source
        A labelling project's folder, a model's file, or a name from `corefsweep models`.
    name
        The registered model, which gets a new version. By default, the sweep and the domain, or
        the source's name.
    language
        Whose rules divide a request's text into words. By default the sweep's, or each text's.
    singletons
        Whether answers have clusters of one mention. By default, as the sweep or project has it.
    device
        Where the model is fine-tuned: `cpu`, `cuda` or `auto`.
    """
    from coref.formats.raw import language_code
    from ray_jobs.tracking.models import plain_name, register_model
    from ray_jobs.tracking.store import open_store, retry, shown_uri

    if (source is None) == (cell == CellFlags()):
        raise SettingsError("give either a project or a model, or else a trial with --sweep")
    if name is not None and name != plain_name(name):
        raise SettingsError(
            f"--name may have letters, digits, _ and inner hyphens, as in {plain_name(name)}"
        )
    asked = {"language": language and language_code(language), "singletons": singletons}
    answers = {key: value for key, value in asked.items() if value is not None}
    model, default = _loose(source, device, answers) if source else _of_cell(cell, device, answers)
    uri = retry(partial(register_model, open_store(), model, name or plain_name(default)))
    print(uri, flush=True)
    logger.info(
        "to serve it: MLFLOW_TRACKING_URI=%s MLFLOW_DISABLE_TELEMETRY=true mlflow models serve "
        "--model-uri %s --env-manager local --port 5001",
        *(shlex.quote(shown_uri()), uri),
    )


def _of_cell(flags: CellFlags, device: str, answers: dict) -> tuple[LoggedModel, str]:
    """A model that the sweep logged is not made again, and so needs no corpus."""
    from coref.storage import digest
    from ray_jobs.tracking.models import find_model, log_model
    from ray_jobs.tracking.packaging import Servable
    from ray_jobs.tracking.store import open_store, retry

    cell, client = flags.opened(), open_store()
    entry = cell.entry.refitted() if cell.is_refitted else cell.entry
    if answers:
        entry = replace(entry, key=digest(entry.key, answers))
    if not (logged := retry(partial(find_model, client, entry))):
        model = Servable(cell.model(device), cell.run.tags.get("language"), cell.data[1].singletons)
        logged = retry(partial(log_model, client, entry, replace(model, **answers)))
    elif cell.is_refitted:
        cell.warn_if_refitted()
    elif cell.is_outdated and cell.had_quick_features() and not answers:
        logger.warning(
            "the sweep scored this model on quick features, but logged it to be served on exact "
            "ones. For the very score, register the file that `corefsweep train --sweep` writes"
        )
    names = cell.sweep.name, cell.run.params["domain"]
    return logged, "-".join(dict.fromkeys(names))


def _loose(source: str, device: str, answers: dict) -> tuple[LoggedModel, str]:
    from coref.models.store import SHIPPED, read_model
    from coref.storage import digest
    from ray_jobs.tracking.models import Entry, log_model, loose_experiment
    from ray_jobs.tracking.packaging import Servable
    from ray_jobs.tracking.store import open_store, retry

    path = Path(source).expanduser().resolve()
    is_project = path.is_dir() and source not in SHIPPED
    model = _of_project(path, device) if is_project else Servable(read_model(source))
    model, name = replace(model, **answers), path.name if is_project else path.stem
    saved = model.saved
    client, key = open_store(), digest(saved.fingerprint, model.language, model.singletons)
    experiment = retry(partial(loose_experiment, client))
    entry = Entry(experiment, name, key, {"model_hash": saved.fingerprint})
    return retry(partial(log_model, client, entry, model)), name


def _of_project(folder: Path, device: str) -> Servable:
    from coref.annotation.storage.folder import read_manifest
    from ray_jobs.tracking.packaging import Servable

    return Servable(project_model(folder, device), singletons=read_manifest(folder).singletons)
