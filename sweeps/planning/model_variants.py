"""Finds a model's variant for an architecture and a training mask, or plans its training."""

from coref.corpora import CATALOGUE, Split, load_corpus
from coref.errors import ModelError
from coref.models.cards import Variant
from coref.models.store import Origin, SavedModel, read_model
from coref.settings import Architecture, Mask, ModelSettings, TrainingSettings
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.trained_models import TrainedModel
from sweeps.planning.targets import Target


def can_retrain(model: SavedModel) -> bool:
    """Whether the model's file records all that is needed to train it again from scratch."""
    origin = model.origin
    return origin.trained_on in CATALOGUE and origin.training is not None and not origin.parent


def variant(model: SavedModel, architecture: Architecture, mask: Mask) -> SharedModel:
    """The model with this architecture and training mask: itself, a shipped variant of it, or its
    own training repeated. Raises `ModelError` if it can be none of those."""
    if model.shipped:
        return SharedModel.of(read_model(Variant(model.shipped.source, architecture, mask).name))
    settings, origin = _changed(model.settings, architecture, mask), model.origin
    if settings == model.settings:
        return SharedModel.of(model)
    split = load_corpus(origin.trained_on).split(origin.seed) if can_retrain(model) else None
    if not (split and origin.training and origin.data in ("", split.fingerprint)):
        raise ModelError(
            f"the sweep needs {architecture} trained with the mask `{mask}`, and the model is "
            f"{model.settings.architecture} with `{model.settings.encoder.mask}`. Only a shipped "
            "model, or one trained from scratch on a catalogue corpus's pool, has such variants; "
            "make the other with `corefsweep train`, and give it with --model"
        )
    return TrainedModel.planned(SharedModel.of(model), settings, split, origin.training, origin)


def continued(
    start: SharedModel,
    mask: Mask,
    target: Target,
    split: Split,
    training: TrainingSettings,
    seed: int,
) -> SharedModel:
    """Plan the model that comes of training `start` further on the split's pool, with `mask`."""
    model = start.model.value
    settings = _changed(model.settings, model.settings.architecture, mask)
    corpus = "private" if target.corpus.private else target.corpus.name
    origin = Origin(trained_on=corpus, seed=seed, parent=model.fingerprint)
    return TrainedModel.planned(start, settings, split, training, origin)


def _changed(settings: ModelSettings, architecture: Architecture, mask: Mask) -> ModelSettings:
    encoder = settings.encoder.model_copy(update={"mask": mask})
    return settings.model_copy(update={"architecture": architecture, "encoder": encoder})
