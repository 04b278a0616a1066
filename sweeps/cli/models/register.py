"""`corefsweep register`: put a model in MLflow's registry, ready to serve."""

from __future__ import annotations

import logging
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from coref.annotation.storage.folder import read_manifest
from coref.errors import SettingsError
from coref.formats import language_code
from coref.models.store import NAMES, read_model
from coref.storage import digest
from ray_jobs.tracking.models import (
    ModelListing,
    find_model,
    log_model,
    loose_experiment,
    plain_name,
    register_model,
)
from ray_jobs.tracking.packaging import Servable
from ray_jobs.tracking.store import open_store, retry, shown_uri
from sweeps.cli.flags.cell import CellFlags
from sweeps.cli.flags.project_argument import Use, best_model

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

logger = logging.getLogger(__name__)


def register(
    source: str | None = None,
    /,
    *,
    name: str | None = None,
    language: str | None = None,
    singletons: Annotated[bool | None, Parameter(negative="--no-singletons")] = None,
    use: Use = None,
    device: str = "auto",
    cell: CellFlags = CellFlags(),
) -> None:
    """Log a model in MLflow, register it, and print its URI. It takes raw text.

    Parameters
    ----------
    source
        A labelling project's folder, a model's file, or a name from `corefsweep models`. A project
        gives the model that `corefsweep project model` would.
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
    if (source is None) == (cell == CellFlags()):
        raise SettingsError("give either a project or a model, or else a trial with --sweep")
    if use and not (source and _is_project(source)):
        raise SettingsError("--use chooses among a labelling project's models, and this is none")
    if name is not None and name != plain_name(name):
        raise SettingsError(
            f"--name may have letters, digits, _ and inner hyphens, as in {plain_name(name)}"
        )
    asked = {"language": language and language_code(language), "singletons": singletons}
    serving = {key: value for key, value in asked.items() if value is not None}
    model, default = (
        _loose(source, device, use, serving) if source else _of_cell(cell, device, serving)
    )
    uri = retry(partial(register_model, open_store(), model, name or plain_name(default)))
    print(uri, flush=True)
    logger.info(
        "to serve it: MLFLOW_TRACKING_URI=%s MLFLOW_DISABLE_TELEMETRY=true mlflow models serve "
        "--model-uri %s --env-manager local --port 5001",
        *(shlex.quote(shown_uri()), uri),
    )


def _of_cell(flags: CellFlags, device: str, serving: dict) -> tuple[LoggedModel, str]:
    """A trial's logged model, and its default name. `serving` overrides a request's defaults.

    A model that the sweep logged is not made again, and so needs no corpus.
    """
    cell, client = flags.opened(), open_store()
    listing = cell.listing.refitted() if cell.is_refitted else cell.listing
    if serving:
        listing = replace(listing, key=digest(listing.key, serving))
    if not (logged := retry(partial(find_model, client, listing))):
        model = Servable(cell.model(device), cell.run.tags.get("language"), cell.data[1].singletons)
        logged = retry(partial(log_model, client, listing, replace(model, **serving)))
    elif cell.is_refitted:
        cell.warn_if_refitted()
    elif cell.is_outdated and cell.had_quick_features() and not serving:
        logger.warning(
            "the sweep scored this model on quick features, but logged it to be served on exact "
            "ones. For the very score, register the file that `corefsweep train --sweep` writes"
        )
    names = cell.sweep.name, cell.run.params["domain"]
    return logged, "-".join(dict.fromkeys(names))


def _is_project(source: str) -> bool:
    return Path(source).expanduser().is_dir() and source not in NAMES


def _loose(source: str, device: str, use: str | None, serving: dict) -> tuple[LoggedModel, str]:
    """A project's or a file's logged model, and its default name."""
    path = Path(source).expanduser().resolve()
    if is_project := _is_project(source):
        best, description = best_model(path, device, use)
        logger.info("registering %s", description)
        model = Servable(best, singletons=read_manifest(path).singletons)
    else:
        model = Servable(read_model(source))
    model, name = replace(model, **serving), path.name if is_project else path.stem
    saved = model.saved
    client, key = open_store(), digest(saved.fingerprint, model.language, model.singletons)
    experiment = retry(partial(loose_experiment, client))
    listing = ModelListing(experiment, name, key, {"model_hash": saved.fingerprint})
    return retry(partial(log_model, client, listing, model)), name
