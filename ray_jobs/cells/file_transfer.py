"""Folders that travel to nodes which have no shared disk."""

from collections.abc import Mapping
from pathlib import Path

from coref.storage import atomic_path, home

Files = Mapping[str, bytes]
"""Contents by relative path."""


def holds(folder: Path, files: Files) -> bool:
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
