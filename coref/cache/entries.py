"""What the cache holds, and making room in it. Imports no torch."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coref.cache.checksums import checksum_path
from coref.errors import CorefsweepError
from coref.storage import home

KINDS = {
    "features": "the encoder's output for each document",
    "shortlists": "a source model's candidate spans",
    "activations": "the output of the layers below those being trained",
    "online": "the encoder's output, read a sentence at a time",
    "ceilings": "scores after training on a whole pool",
    "models": "source models that sweeps trained for themselves",
}

_UNFINISHED = ".part"
_SUFFIXES = (".safetensors", ".json", _UNFINISHED)


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    last_used: float

    @property
    def is_unfinished(self) -> bool:
        """Being written, or left by a process that was killed while writing it."""
        return self.path.suffix == _UNFINISHED

    def remove(self) -> None:
        """A process that has the file open keeps its contents."""
        try:
            self.path.unlink(missing_ok=True)
            checksum_path(self.path).unlink(missing_ok=True)
        except OSError as error:
            raise CorefsweepError(f"cannot remove {self.path}: {error.strerror}") from None


def cache_folder() -> Path:
    return home() / "cache"


def entries(kinds: Iterable[str]) -> Iterator[Entry]:
    for kind in kinds:
        for path in (cache_folder() / kind).rglob("*"):
            if path.suffix in _SUFFIXES:
                with suppress(FileNotFoundError):  # A sweep may be running.
                    yield _entry(path)


def _entry(path: Path) -> Entry:
    status = path.stat()
    last_used = status.st_mtime
    with suppress(FileNotFoundError):
        last_used = max(last_used, checksum_path(path).stat().st_mtime)
    return Entry(path, status.st_size, last_used)
