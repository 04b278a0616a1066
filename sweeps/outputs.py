"""Checks and writes the file that a command's --output names."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from coref.errors import SettingsError
from coref.storage import atomic_path


def check_output(output: Path | None, *inputs: str | Path | None) -> None:
    """Raise `SettingsError` if `output` is no regular file, or is one of the inputs.

    Call it before the work, so that none is lost.
    """
    if output is None or not os.path.exists(output):  # noqa: PTH110 (never raises)
        return
    if not output.is_file():
        raise SettingsError(f"cannot write {output}: it is a folder, or not a regular file")
    if os.path.realpath(output) in {os.path.realpath(path) for path in inputs if path}:
        raise SettingsError(f"--output {output} is the input; give a new file name")


def write_output(output: Path | None, text: str | bytes | Iterable[str]) -> None:
    """Write text as UTF-8, or bytes, to `output` all at once, or else to standard output."""
    pieces = [text] if isinstance(text, str | bytes) else text
    content = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    if output is None:
        for piece in content:
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
        return
    try:
        with atomic_path(output) as temporary, temporary.open("wb") as file:
            file.writelines(content)
    except OSError as error:
        raise SettingsError(f"cannot write {output}: {error.strerror}") from None
