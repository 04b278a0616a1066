"""Saved models: one safetensors file, with the settings in its header.

The file holds the head, and only those encoder weights that were trained. The rest of the encoder
is named, by revision. Nothing here imports torch until a model is loaded or saved.
"""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from coref.errors import ModelError
from coref.settings import ModelSettings, Settings, TrainingSettings
from coref.storage import atomic_path

if TYPE_CHECKING:
    from coref.models.model import Model

FORMAT_VERSION = 1
SHIPPED = {"default": "icoref.safetensors", "default-c2f": "c2f.safetensors"}
_ENCODER = "encoder."


class Origin(Settings):
    """How a model was made."""

    trained_on: str
    """A catalogue name, or `private` for a user's own files."""
    data: str = ""
    """The fingerprint of the split."""
    preset: str | None = None
    training: TrainingSettings | None = None
    seed: int = 0
    parent: str | None = None
    """The fingerprint of the model that it started from."""


@dataclass(frozen=True)
class SavedModel:
    """A model file's contents, which can be sent to another machine."""

    content: bytes = field(repr=False)
    fingerprint: str
    settings: ModelSettings
    origin: Origin
    shipped: bool

    @property
    def trained_on(self) -> str:
        return self.origin.trained_on

    @property
    def preset(self) -> str | None:
        return self.origin.preset

    def load(self, device: str = "cpu") -> "Model":
        from safetensors.torch import load

        from coref.encoding.cache import FeatureCache
        from coref.models.model import Model

        head = load(self.content)
        names = [name for name in head if name.startswith(_ENCODER)]
        trained = {name.removeprefix(_ENCODER): head.pop(name) for name in names}
        model = Model(self.settings, FeatureCache(self.settings.encoder, device, trained))
        try:
            model.load_state_dict(head)
        except RuntimeError as error:
            raise ModelError(f"the model's weights do not fit its settings: {error}") from error
        return model


def read_model(name_or_path: str | Path = "default") -> SavedModel:
    """A shipped model by name (`default`, `default-c2f`), or a file that `train` wrote."""
    from safetensors import SafetensorError, deserialize

    shipped = Path(__file__).with_name("shipped")
    name = SHIPPED.get(str(name_or_path))
    path = shipped / name if name else Path(os.path.expanduser(name_or_path))  # noqa: PTH111
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(
            f"cannot read the model {name_or_path}: {error.strerror}. "
            f"Give {' or '.join(SHIPPED)}, or a file written by `corefsweep train`"
        ) from error
    try:
        deserialize(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        card = json.loads(header["__metadata__"]["corefsweep"])
        if card["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path} was saved by a newer corefsweep; upgrade to open it")
        settings, origin = ModelSettings(**card["settings"]), Origin(**card["origin"])
    except (SafetensorError, KeyError, TypeError, ValueError, ValidationError) as error:
        raise ModelError(
            f"{path} is damaged, or is not a model written by `corefsweep train` ({error})"
        ) from error
    copies = (file for file in shipped.glob("*.safetensors") if file.stat().st_size == len(content))
    is_shipped = any(file.read_bytes() == content for file in copies)
    return SavedModel(
        content, hashlib.sha256(content).hexdigest()[:32], settings, origin, is_shipped
    )


def save_model(model: "Model", path: Path, origin: Origin) -> None:
    from safetensors.torch import save

    card = {
        "format_version": FORMAT_VERSION,
        "settings": model.settings.model_dump(mode="json"),
        "origin": origin.model_dump(mode="json"),
    }
    encoder = {_ENCODER + name: weight for name, weight in model.encoder_weights().items()}
    weights = {name: w.cpu().contiguous() for name, w in (model.head_weights() | encoder).items()}
    try:
        with atomic_path(path) as temporary:
            temporary.write_bytes(save(weights, {"corefsweep": json.dumps(card)}))
    except OSError as error:
        raise ModelError(f"cannot write the model to {path}: {error.strerror}") from error
