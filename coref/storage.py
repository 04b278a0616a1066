"""Where corefsweep keeps its files, how it names them, and how it writes them safely."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def home() -> Path:
    """The absolute folder for corpora, caches, models and the default MLflow store."""
    return Path(os.environ.get("COREFSWEEP_HOME") or "~/.corefsweep").expanduser().absolute()


def make_private_folder(path: Path) -> None:
    """Create a folder and its missing parents for this user alone. Existing ones are unchanged."""
    if not path.parent.exists():
        make_private_folder(path.parent)
    path.mkdir(mode=0o700, exist_ok=True)


def digest(*parts: object) -> str:
    """A stable 128-bit hash of JSON values, in hexadecimal."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def file_sha256(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block succeeds.

    Missing folders are created, and are private if they lie in the home.
    """
    if path.absolute().is_relative_to(home()):
        make_private_folder(path.parent)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
