"""Tensors on disk, written atomically and memory-mapped, so that processes share one copy."""

import hashlib
from collections.abc import Callable, Mapping

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from coref.errors import CorefsweepError
from coref.storage import atomic_path, digest, home

CACHE_VERSION = 1


def weights_hash(weights: Mapping[str, Tensor]) -> str:
    result = hashlib.sha256()
    for name, tensor in sorted(weights.items()):
        result.update(name.encode() + tensor.detach().to("cpu", torch.float32).numpy().tobytes())
    return result.hexdigest()[:32]


class TensorCache:
    """One kind of entry, made in one way. `recipe` is all that an entry depends on but its key."""

    def __init__(self, kind: str, *recipe: object) -> None:
        self.folder = home() / "cache" / kind / digest(CACHE_VERSION, *recipe)

    def get(self, key: str) -> dict[str, Tensor] | None:
        """None for an entry that is missing or cut short."""
        try:
            return load_file(self.folder / f"{key}.safetensors")
        except (FileNotFoundError, SafetensorError):
            return None

    def put(self, key: str, tensors: Mapping[str, Tensor]) -> None:
        try:
            with atomic_path(self.folder / f"{key}.safetensors") as path:
                path.write_bytes(save({name: t.cpu().contiguous() for name, t in tensors.items()}))
        except OSError as error:
            raise CorefsweepError(
                f"cannot write to the cache in {self.folder}: {error.strerror}. "
                "Free some space, or set COREFSWEEP_HOME to another folder"
            ) from error

    def get_or_make(self, key: str, make: Callable[[], Mapping[str, Tensor]]) -> dict[str, Tensor]:
        if (tensors := self.get(key)) is not None:
            return tensors
        made = make()
        self.put(key, made)
        return self.get(key) or dict(made)
