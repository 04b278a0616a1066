"""Takes a source model, and its encoder if that is a folder, from the driver to the actors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from coref.encoding.hub import encoder_files, fetch_encoder
from coref.errors import ModelError
from ray_jobs.cells.inputs import Files, Shared, unpack
from ray_jobs.cells.protocol import Note
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster import connection

if TYPE_CHECKING:
    from coref.models.store import SavedModel


@dataclass(frozen=True)
class SharedModel:
    """A source model as a cell's input."""

    model: Shared[SavedModel]
    encoder: Shared[Files] | None
    """The encoder's files, if it is a local folder. Each node downloads a named encoder itself."""

    @classmethod
    def of(cls, model: SavedModel) -> SharedModel:
        """Wrap a model for actors. A local encoder's files are read only for a remote cluster."""
        settings = model.settings.encoder
        folder = Path(settings.name)
        encoder: Shared[Files] | None = None
        if folder.is_dir() and not connection.is_local():
            files = {path.name: path.read_bytes() for path in encoder_files(folder)}
            encoder = Shared(f"encoder-{settings.revision}", files)
        return cls(Shared(f"model-{model.fingerprint}", model), encoder)

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        """The inputs to put in Ray's object store."""
        return (self.model, self.encoder) if self.encoder else (self.model,)

    @property
    def trains_encoder(self) -> bool:
        """Whether `prepare` may train an encoder."""
        return False

    def prepare(self, workspace: Workspace) -> Iterator[Note]:
        """Do whatever slow work must come before `fetch`. A model that was given needs none."""
        yield from ()

    def fetch(self, workspace: Workspace) -> SavedModel:
        """The model, with an encoder that this node can open."""
        model = workspace.fetch(self.model)
        if self.encoder is None or _can_open(model):
            return model
        folder = unpack(self.encoder.key, workspace.fetch(self.encoder))
        return replace(model, settings=model.settings.with_encoder_name(str(folder)))


def _can_open(model: SavedModel) -> bool:
    try:
        settings = model.settings.encoder
        return Path(settings.name).is_dir() and bool(fetch_encoder(settings))
    except ModelError:
        return False
