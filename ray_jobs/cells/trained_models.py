"""Models that a sweep trains for itself. Each node that needs one trains it once, and keeps it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from coref.active.records import METHOD_VERSION
from coref.cache import cache_folder, checksummed_path, is_intact
from coref.corpora import Split
from coref.errors import ModelError
from coref.models.store import Origin, SavedModel, read_model, save_model
from coref.settings import ModelSettings, TrainingSettings
from coref.storage import digest, make_private_folder
from ray_jobs.cells.features import encode
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.protocol import Note
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.workspace import Workspace

if TYPE_CHECKING:
    from coref.models.model import Model


@dataclass(frozen=True)
class TrainedModel(SharedModel):
    """A source model that `prepare` trains on the node that needs it.

    Its `model` has no weights, and its fingerprint is a hash of the settings and the training data.
    """

    data: Shared[Split]
    training: TrainingSettings
    start: SharedModel | None
    """The model whose training goes on. None starts from random weights."""

    @classmethod
    def planned(
        cls,
        like: SharedModel,
        settings: ModelSettings,
        split: Split,
        training: TrainingSettings,
        origin: Origin,
    ) -> TrainedModel:
        """Plan a model. `like` has the same encoder, and is the start if `origin` has a parent."""
        # Whichever documents it is scored on, it is the same model.
        data = replace(split, dev=split.dev if training.patience else (), evaluation=())
        origin = origin.model_copy(update={"data": data.fingerprint, "training": training})
        shape = settings.model_dump(exclude={"encoder": {"name"}})
        key = digest(METHOD_VERSION, shape, origin.model_dump())
        model = Shared(f"model-{key}", SavedModel(b"", key, settings, origin))
        start = like if origin.parent else None
        return cls(model, like.encoder, Shared(f"split-{data.fingerprint}", data), training, start)

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        return (*super().needs, self.data, *(self.start.needs if self.start else ()))

    @property
    def trains_encoder(self) -> bool:
        return bool(self.training.encoder_layers or (self.start and self.start.trains_encoder))

    def prepare(self, workspace: Workspace) -> Iterator[Note]:
        from coref.encoding.cache import FeatureCache

        planned = super().fetch(workspace)
        path = _path(planned.fingerprint)
        if trained_here(planned.fingerprint):
            return
        if self.start:
            yield from self.start.prepare(workspace)
        data = workspace.fetch(self.data)
        texts = [document.text for document in (*data.pool, *data.dev)]
        if not self.start:
            yield from encode(FeatureCache(planned.settings.encoder, workspace.device), texts)
        else:
            yield from encode(self._start(self.start, planned, workspace).features, texts)
        yield Note(f"training {planned.settings.architecture} on {planned.trained_on}")
        make_private_folder(path.parent)
        with FileLock(path.with_suffix(".lock")):
            if not trained_here(planned.fingerprint):
                with checksummed_path(path) as file:
                    save_model(self._train(planned, data, workspace), file, planned.origin)

    def fetch(self, workspace: Workspace) -> SavedModel:
        planned = super().fetch(workspace)
        return replace(read_model(_path(planned.fingerprint)), settings=planned.settings)

    def _train(self, planned: SavedModel, data: Split, workspace: Workspace) -> Model:
        from coref.training.supervised import train_on_split, train_source

        seed, device = planned.origin.seed, workspace.device
        if self.start is None:
            return train_source(planned.settings, data, self.training, seed, device)
        start = self._start(self.start, planned, workspace)
        return train_on_split(start, data, self.training, seed)

    @staticmethod
    def _start(start: SharedModel, planned: SavedModel, workspace: Workspace) -> Model:
        model = start.fetch(workspace).load(workspace.device)
        return model.with_mask(planned.settings.encoder.mask)


def trained_here(fingerprint: str) -> SavedModel | None:
    """The `TrainedModel` of this fingerprint, or None unless this node has its file intact."""
    try:
        return read_model(_path(fingerprint)) if is_intact(_path(fingerprint)) else None
    except ModelError:
        return None


def _path(fingerprint: str) -> Path:
    return cache_folder() / "models" / f"{fingerprint}.safetensors"
