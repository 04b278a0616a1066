"""Tensors on disk, written atomically and memory-mapped, so that processes share one copy."""

import hashlib
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from coref.cache import cache_folder, checksummed_path, is_intact
from coref.errors import CorefsweepError
from coref.storage import digest

CACHE_VERSION = 1

MOST_MAPS = 30_000
"""Entries that a process has mapped at once. It reads any more into its own memory, since Linux
gives it 65,530 maps for everything."""


class _Map:
    """Stands for a file's map. The storage of each of its tensors holds it, so it lives as long."""


_maps: weakref.WeakSet[_Map] = weakref.WeakSet()


def weights_hash(weights: Mapping[str, Tensor]) -> str:
    """A hash of named tensors, whatever their device."""
    result = hashlib.sha256()
    for name, tensor in sorted(weights.items()):
        result.update(name.encode() + tensor.detach().to("cpu", torch.float32).numpy().tobytes())
    return result.hexdigest()[:32]


class TensorCache:
    """A folder of entries of one kind. `inputs` are all that an entry depends on but its key."""

    def __init__(self, kind: str, *inputs: object) -> None:
        self.folder = cache_folder() / kind / digest(CACHE_VERSION, *inputs)

    def __contains__(self, key: str) -> bool:
        """Whether an entry's header and length are right. `get` may yet find it damaged."""
        try:
            with safe_open(self._path(key), "numpy"):
                return True
        except (FileNotFoundError, SafetensorError):
            return False

    def get(self, key: str) -> dict[str, Tensor] | None:
        """An entry's tensors, or None if it is missing or damaged."""
        path = self._path(key)
        try:
            return _load(path) if is_intact(path) else None
        except (FileNotFoundError, SafetensorError):
            return None

    def put(self, key: str, tensors: Mapping[str, Tensor]) -> None:
        """Write an entry. Raises CorefsweepError if the disk refuses it."""
        try:
            with checksummed_path(self._path(key)) as path:
                path.write_bytes(save({name: t.cpu().contiguous() for name, t in tensors.items()}))
        except OSError as error:
            raise CorefsweepError(
                f"cannot write to the cache in {self.folder}: {error.strerror}. "
                "Free some space, or set COREFSWEEP_HOME to another folder"
            ) from error

    def get_or_make(self, key: str, make: Callable[[], Mapping[str, Tensor]]) -> dict[str, Tensor]:
        """An entry's tensors, which `make` computes if it is missing or damaged."""
        if (tensors := self.get(key)) is not None:
            return tensors
        made = make()
        self.put(key, made)
        return self.get(key) or dict(made)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"


def _load(path: Path) -> dict[str, Tensor]:
    if len(_maps) >= MOST_MAPS:
        return load_file(path, backend="pread")
    tensors, mapping = load_file(path), _Map()
    _maps.add(mapping)
    for tensor in tensors.values():
        tensor.untyped_storage().mapping = mapping  # type: ignore[attr-defined]
    return tensors
