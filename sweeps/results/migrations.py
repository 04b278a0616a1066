"""Reads what the runs of earlier releases did not record, or recorded under another name."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from coref.active.strategies import question_of
from coref.corpora import CATALOGUE
from coref.migrations import completed_trial
from coref.models.migrations import FORMER_DEFAULT, ONTOGUM_HEADS
from coref.models.store import SavedModel, as_saved, read_model
from coref.settings import TrialSettings
from ray_jobs.tracking.conditions import SOURCE_MODEL
from ray_jobs.tracking.reader import StoredRun

logger = logging.getLogger(__name__)


def todays_name(model: str, run: StoredRun) -> str:
    """The name of the run's source model in a table. `default` was once the name of one model."""
    if model != "default":
        return model
    # Under `train_mask`, that model was trained again, and so has another fingerprint.
    otherwise = FORMER_DEFAULT if SOURCE_MODEL in run.conditions else model
    return ONTOGUM_HEADS.get(run.params.get("model_hash", ""), otherwise)


def successor(name: str) -> SavedModel:
    """Today's model of a name whose weights have been replaced since a run started from them."""
    logger.warning(
        "the weights of %s that this sweep started from are no longer shipped, so today's stand "
        "in. The sweep's own scores, labels and logged models are unchanged",
        name,
    )
    return read_model(name)


def is_sibling(run: StoredRun) -> bool:
    """Whether the source was trained on the domain's corpus, for a run with no tag that says."""
    domain = run.params["domain"]
    return domain in CATALOGUE and "gum" in domain and run.params["model_hash"] in ONTOGUM_HEADS


def stored_settings(run: StoredRun) -> TrialSettings:
    """A trial's settings, with the values that an earlier release left out."""
    return TrialSettings(**completed_trial(json.loads(run.tags["settings"])))


def upgraded_spec(spec: Mapping[str, Any]) -> dict[str, Any]:
    """A stored spec whose `model` is a list. The first release stored a single one."""
    model = spec.get("model", [])
    return {**spec, "model": [model] if isinstance(model, str) else model}


def ceiling_f1(run: StoredRun) -> float:
    """A ceiling's score, which the first release called `f1`."""
    (metrics,) = run.curve
    return metrics["ceiling_f1" if "ceiling_f1" in metrics else "f1"]


def hours_of(run: StoredRun, metrics: Mapping[str, float]) -> float:
    """A cycle's annotator hours, which the first release did not store."""
    if "hours" in metrics:
        return metrics["hours"]
    settings, amounts = stored_settings(run), (metrics["spans"], metrics["words_read"])
    return question_of(settings.strategy).hours(settings.costs, *amounts)


def marked_as_quick(logged: SavedModel) -> SavedModel:
    """Mark a model that was scored on quick features as such, which method 1's files omit."""
    model = logged.with_features(quick=True).load()
    return as_saved(model, logged.origin) if model.settings.encoder.quick else logged
