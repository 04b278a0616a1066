"""How large inputs and files reach actors on nodes that share no disk with the driver."""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

from coref.storage import atomic_path, home

T_co = TypeVar("T_co", covariant=True)


Files = Mapping[str, bytes]
"""Contents by relative path."""


class Shared(Generic[T_co]):
    """An input that reaches actors once, through Ray's object store, and not with each cell.

    The driver reads `value`. A pickled copy has only the key, for `Workspace.fetch`.
    """

    def __init__(self, key: str, value: T_co) -> None:
        self.key = key
        self.value = value

    def __getstate__(self) -> dict[str, str]:
        return {"key": self.key}


def holds(folder: Path, files: Files) -> bool:
    """Whether the folder has every one of these files, with the same contents."""
    return all(_has(folder / name, content) for name, content in files.items())


def unpack(key: str, files: Files) -> Path:
    """Write the files on this node, where they are missing or damaged, and return their folder."""
    folder = home() / "transferred" / key
    for name, content in files.items():
        if not _has(folder / name, content):
            with atomic_path(folder / name) as path:
                path.write_bytes(content)
    return folder


def _has(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False
