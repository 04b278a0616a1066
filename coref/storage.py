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


def digest(*parts: object) -> str:
    """A stable 128-bit hash of JSON values, in hexadecimal."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
