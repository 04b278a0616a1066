"""A corpus's table of checksums: a line for each file, with its path, size and SHA-256."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from coref.corpora.download import PinnedFile
from coref.errors import CorpusError


def read_pins(table: Path) -> list[PinnedFile]:
    if not table.exists():
        raise CorpusError(
            f"{table.stem} has no checksums; run `corefsweep corpus pin {table.stem} FOLDER`"
        )
    rows = (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())
    return [PinnedFile(path, int(size), sha256) for path, size, sha256 in rows]


def write_pins(table: Path, root: Path, patterns: Sequence[str]) -> None:
    """Pin the files below `root` that match. Each pattern must match one at least."""
    paths: set[Path] = set()
    for pattern in patterns:
        if not (matched := {path for path in root.glob(pattern) if path.is_file()}):
            raise CorpusError(f"{root} has no file {pattern}; give a copy of the corpus's address")
        paths |= matched
    try:
        table.write_text("".join(_row(root, path) for path in sorted(paths)), encoding="utf-8")
    except OSError as error:
        raise CorpusError(f"cannot pin {table.stem}: {error.filename}: {error.strerror}") from None


def _row(root: Path, path: Path) -> str:
    content = path.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    return f"{path.relative_to(root).as_posix()}\t{len(content)}\t{sha256}\n"
