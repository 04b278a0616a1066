"""Reads and writes saved models: one safetensors file each, with the settings in its header.

The file holds the head, and only those encoder weights that were trained. The rest of the encoder
is named, by revision. A family's file holds what its members have in common once, and each one's
own weights under its guidelines' name. A variant's file holds only the weights that it replaces.
Nothing here imports torch until a model is loaded or saved.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from coref.errors import ModelError
from coref.models.cards import CARDS, DEFAULT, DEFAULT_C2F, GENERAL, SHIPPED, Variant
from coref.models.limits import check_sizes
from coref.models.migrations import SUCCESSORS, former_fingerprint, upgraded_header
from coref.settings import ModelSettings, Settings, TrainingSettings
from coref.storage import atomic_path, digest

if TYPE_CHECKING:
    from torch import Tensor

    from coref.encoding.placement import Device
    from coref.models.model import Model

FORMAT_VERSION = 4
NAMES = {DEFAULT: GENERAL, DEFAULT_C2F: Variant(GENERAL, "c2f").name} | SUCCESSORS
NAMES |= {name: name for name in SHIPPED}
"""From each name that `read_model` takes to that of a shipped model."""
_ENCODER = "encoder."
_WEIGHT_TYPES = {"F64", "F32", "F16", "BF16", "I64", "I32", "BOOL"}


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
    corpora: tuple[str, ...] = ()
    """Every corpus of the catalogue that it, or a model that it started from, was trained on."""
    documents: tuple[str, ...] = ()
    """The hash of each document of that training, so that no sweep scores the model on one."""
    languages: tuple[str, ...] = ("en",)
    """The languages of that training."""


@dataclass(frozen=True)
class SavedModel:
    """A model file's contents, which can be sent to another machine."""

    content: bytes = field(repr=False)
    fingerprint: str
    settings: ModelSettings
    origin: Origin
    shipped: Variant | None = None
    """Which of the shipped models it is, if any."""

    @property
    def trained_on(self) -> str:
        return self.origin.trained_on

    @property
    def preset(self) -> str | None:
        return self.origin.preset

    def with_features(self, quick: bool) -> "SavedModel":
        """The same model, to be loaded with quick features or with exact ones."""
        encoder = self.settings.encoder.model_copy(update={"quick": quick})
        return replace(self, settings=self.settings.model_copy(update={"encoder": encoder}))

    def load(self, device: "Device" = "cpu") -> "Model":
        """Build the model on a device. Raises ModelError if the weights do not fit the settings."""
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


def read_model(name_or_path: str | Path = DEFAULT) -> SavedModel:
    """Read a shipped model by name, or a file that `train` wrote. Raises ModelError.

    `default` is `general` here, since there is no corpus to choose by.
    """
    if name := NAMES.get(str(name_or_path)):
        return _shipped(name)
    path = Path(os.path.expanduser(name_or_path))  # noqa: PTH111
    try:
        content = _content(path)
    except OSError as error:
        raise ModelError(
            f"cannot read the model {name_or_path}: {error.strerror or error}. Give a name from "
            "`corefsweep models`, or a file written by `corefsweep train`"
        ) from error
    model = parse_model(content, path)
    originals = () if model.origin.parent else map(_shipped, CARDS)
    return next((each for each in originals if each.fingerprint == model.fingerprint), model)


def save_model(model: "Model", path: Path, origin: Origin) -> None:
    """Write the model's file atomically. Raises ModelError if it cannot be written."""
    _write(_weights(model), _header(model, origin), path)


def as_saved(model: "Model", origin: Origin) -> SavedModel:
    """The contents of the file that `save_model` would write."""
    with TemporaryDirectory() as folder:
        save_model(model, path := Path(folder, "model.safetensors"), origin)
        return read_model(path)


def save_family(
    family: Mapping[str, "Model"],
    own: Collection[str],
    path: Path,
    origin: Origin,
    only: Callable[[str], bool] = bool,
) -> None:
    """Write a family, keyed by guidelines, whose models differ only in settings and `own` weights.

    The weights whose names pass `only` are written, in float16.
    """
    weights = {
        f"{guidelines}/{name}" if name in own else name: weight.half()
        for guidelines, model in family.items()
        for name, weight in _weights(model).items()
        if only(name)
    }
    headers = {guidelines: _header(model, origin) for guidelines, model in family.items()}
    _write(weights, {"format_version": FORMAT_VERSION, "members": headers}, path)


@cache
def _shipped(name: str) -> SavedModel:
    from safetensors.numpy import load, save

    variant, weights = SHIPPED[name], dict[str, Any]()
    guidelines = CARDS[variant.source].guidelines.name
    for path in variant.files:
        content = path.read_bytes()
        named = {key.removeprefix(f"{guidelines}/"): w for key, w in load(content).items()}
        # Every file has a whole linker, which may be of another architecture than the last.
        weights = {key: w for key, w in weights.items() if not key.startswith("linker.")}
        weights |= {key: w for key, w in named.items() if "/" not in key}
    if members := read_header(content).get("members"):
        content = save(weights, {"corefsweep": json.dumps(members[guidelines])})
    return replace(parse_model(content, path), shipped=variant)


def _content(path: Path) -> bytes:
    """Read the file, after checking its header so that a huge file of another kind is not read."""
    from safetensors import SafetensorError, safe_open

    try:
        with path.open("rb") as file, safe_open(path, "numpy"):
            return file.read()
    except SafetensorError as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, cause: Exception) -> ModelError:
    return ModelError(
        f"{path} is damaged, or is not a model written by `corefsweep train` ({cause!s:.500})"
    )


def parse_model(content: bytes, path: Path) -> SavedModel:
    """Check and parse a model file's bytes. Raises ModelError, in which `path` names the file."""
    from safetensors import SafetensorError, deserialize

    try:
        tensors, header = deserialize(content), read_header(content)
        if header["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path} was saved by a newer corefsweep; upgrade to open it")
        if "members" in header:
            raise ModelError(
                f"{path} holds several models; give one's name, from `corefsweep models`"
            )
        values = upgraded_header(header)
        settings, origin = ModelSettings(**values["settings"]), Origin(**values["origin"])
        # A link encoder with no attention heads has an empty matrix for them.
        unchecked = (
            _ENCODER,
            *([] if settings.attention_heads else ["spans.link_encoder.attention"]),
        )
        check_sizes(settings, [t["shape"] for name, t in tensors if not name.startswith(unchecked)])
        if odd := {tensor["dtype"] for _, tensor in tensors} - _WEIGHT_TYPES:
            raise ValueError(f"it has weights of the type {min(odd)}")
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(path, error) from error
    if not (fingerprint := former_fingerprint(header, content)):
        # A family's member is laid out anew at each reading, so the layout must not count.
        fingerprint = digest(header, {k: hashlib.sha256(t["data"]).hexdigest() for k, t in tensors})
    return SavedModel(content, fingerprint, settings, origin)


def read_header(content: bytes) -> dict[str, Any]:
    """The JSON that corefsweep put in the header of these safetensors."""
    layout = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return json.loads(layout["__metadata__"]["corefsweep"])


def _weights(model: "Model") -> dict[str, "Tensor"]:
    encoder = {_ENCODER + name: weight for name, weight in model.features.weights.items()}
    return model.state_dict() | encoder


def _header(model: "Model", origin: Origin) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "settings": model.settings.model_dump(mode="json"),
        "origin": origin.model_dump(mode="json"),
    }


def _write(weights: Mapping[str, "Tensor"], header: dict[str, Any], path: Path) -> None:
    from safetensors.torch import save

    tensors = {name: weight.cpu().contiguous() for name, weight in weights.items()}
    try:
        with atomic_path(path) as temporary:
            temporary.write_bytes(save(tensors, {"corefsweep": json.dumps(header)}))
    except OSError as error:
        raise ModelError(f"cannot write the model to {path}: {error.strerror}") from error
