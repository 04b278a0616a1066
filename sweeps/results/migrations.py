"""What the runs of earlier releases did not record, or recorded under another name."""

from collections.abc import Mapping

from coref.active.strategies import question_of
from coref.corpora import CATALOGUE
from coref.models.cards import DEFAULT, ONTOGUM_HEADS
from coref.models.store import SavedModel, as_saved, read_model
from coref.settings import AnnotationCosts
from ray_jobs.tracking.conditions import SOURCE_MODEL
from ray_jobs.tracking.reader import StoredRun


def todays_name(model: str, run: StoredRun) -> str:
    """What the run's source model is called now. `default` was once the name of one model."""
    if model != DEFAULT:
        return model
    # Under `train_mask`, that model was trained again, and so has another fingerprint.
    return _ontogum_head(run) or (
        ONTOGUM_HEADS["icoref"] if SOURCE_MODEL in run.conditions else model
    )


def is_sibling(run: StoredRun) -> bool:
    """For a run with no tag that says whether its source was trained on its domain's corpus."""
    domain = run.params["domain"]
    return domain in CATALOGUE and "gum" in domain and bool(_ontogum_head(run))


def ceiling_f1(run: StoredRun) -> float:
    """A ceiling's score, which the first release called `f1`."""
    (metrics,) = run.curve
    return metrics["ceiling_f1" if "ceiling_f1" in metrics else "f1"]


def hours_of(run: StoredRun, metrics: Mapping[str, float]) -> float:
    """A cycle's annotator hours. The first release stored none, and had only the default prices."""
    if "hours" in metrics:
        return metrics["hours"]
    return question_of(run.params["strategy"]).hours(
        AnnotationCosts(), metrics["spans"], metrics["words_read"]
    )


def marked_as_quick(logged: SavedModel) -> SavedModel:
    """A model that was scored on quick features, in a file that says so. Method 1's do not."""
    model = logged.with_features(quick=True).load()
    return as_saved(model, logged.origin) if model.settings.encoder.quick else logged


def _ontogum_head(run: StoredRun) -> str | None:
    """Which of the first release's shipped models the run started from, by its fingerprint."""
    names = {read_model(name).fingerprint: name for name in ONTOGUM_HEADS.values()}
    return names.get(run.params.get("model_hash", ""))
