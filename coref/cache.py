"""The files under `COREFSWEEP_HOME/cache`, each of which can be computed again. Imports no torch.

Each has a checksum in a file beside it, since one damaged at its full length would still load.
The checksum's time of modification is when the file was last used.
"""

import hashlib
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash

from coref.errors import CorefsweepError
from coref.storage import atomic_path, home

KINDS = {
    "features": "the encoder's output for each document",
    "shortlists": "a source model's candidate spans",
    "activations": "the output of the layers below those being trained",
    "online": "the encoder's output, read a sentence at a time",
    "ceilings": "scores after training on a whole pool",
    "answers": "what endpoints and programs answered as annotators or baselines",
    "models": "source models that sweeps trained for themselves",
}

_UNFINISHED = ".part"
# A file written twice within one tick of the file system's clock keeps its time stamp.
_TICK_NANOSECONDS = 2 * 10**9

_checked: dict[str, tuple[int, int, int]] = {}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CachedFile:
    path: Path
    size: int
    last_used: float

    @property
    def is_unfinished(self) -> bool:
        """Whether the file is being written, or was left by a process killed while writing it."""
        return self.path.suffix == _UNFINISHED

    def remove(self) -> None:
        """Delete the file and its checksum. A process that has it open keeps its contents."""
        try:
            self.path.unlink(missing_ok=True)
            _checksum_path(self.path).unlink(missing_ok=True)
        except OSError as error:
            raise CorefsweepError(f"cannot remove {self.path}: {error.strerror}") from None


def cache_folder() -> Path:
    return home() / "cache"


def cached_files(kinds: Iterable[str]) -> Iterator[CachedFile]:
    """Yield every file of these `KINDS`, but the checksums."""
    for path in (path for kind in kinds for path in (cache_folder() / kind).rglob("*")):
        if path.suffix in (".safetensors", ".json", _UNFINISHED):
            with suppress(FileNotFoundError):  # A sweep may be running.
                stamp = _checksum_path(path) if _checksum_path(path).exists() else path
                yield CachedFile(path, path.stat().st_size, stamp.stat().st_mtime)


@contextmanager
def checksummed_path(path: Path) -> Iterator[Path]:
    """Like `atomic_path`, for a file that must never appear without its checksum."""
    with atomic_path(path) as temporary, atomic_path(_checksum_path(path)) as checksum:
        yield temporary
        checksum.write_bytes(_checksum(temporary))


def is_intact(path: Path) -> bool:
    """Whether a file exists and matches its checksum. A process reads an unchanged file once."""
    try:
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_ctime_ns
        if _checked.get(str(path)) == version:
            return True
        if is_damaged(path):
            logger.warning("%s is damaged; computing it again", path)
            return False
    except (FileNotFoundError, NotADirectoryError):
        return False
    if time.time_ns() - status.st_ctime_ns > _TICK_NANOSECONDS:
        _checked[str(path)] = version
    with suppress(OSError):  # The cache may be read-only.
        os.utime(_checksum_path(path))
    return True


def is_damaged(path: Path) -> bool:
    """Whether a file lacks its checksum, or differs from it."""
    return not _checksum_path(path).exists() or _checksum_path(path).read_bytes() != _checksum(path)


def _checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.xxh3")


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest().encode()
