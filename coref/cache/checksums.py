"""A checksum beside each cached file, since one damaged at its full length would still load."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from coref.storage import atomic_path

logger = logging.getLogger(__name__)

SUFFIX = ".xxh3"

# A file written twice within one tick of the file system's clock keeps its time stamp.
_TICK_NANOSECONDS = 2 * 10**9

_checked: dict[str, tuple[int, int, int]] = {}


def checksum_path(path: Path) -> Path:
    """Its time of modification is when the file was last used."""
    return path.with_name(path.name + SUFFIX)


@contextmanager
def checksummed_path(path: Path) -> Iterator[Path]:
    """Like `atomic_path`. The file never appears without its checksum."""
    with atomic_path(path) as temporary:
        yield temporary
        _record(path, _checksum(temporary))


def is_intact(path: Path) -> bool:
    """Whether the file is there, and as it was written. A process reads an unchanged file once."""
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
        os.utime(checksum_path(path))
    return True


def is_damaged(path: Path) -> bool:
    """A file from before there were checksums is trusted, and gets one now."""
    found = _checksum(path)
    try:
        return checksum_path(path).read_bytes() != found
    except FileNotFoundError:
        with suppress(OSError):
            _record(path, found)
        return False


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest().encode()


def _record(path: Path, checksum: bytes) -> None:
    with atomic_path(checksum_path(path)) as temporary:
        temporary.write_bytes(checksum)
