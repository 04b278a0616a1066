"""Writes documents in the format, and to the place, that a command's --to and --output say."""

import shutil
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path

from coref.document import Document
from coref.errors import SettingsError
from coref.formats import find_format, write_documents, write_files
from sweeps.outputs import check_output, write_output

VIEWS = HTML, BRACKETS = "html", "text"
"""Forms for people to read. Unlike a format, they cannot be read back."""


def check_destination(to: str, output: Path | None, *inputs: str) -> None:
    """Raise `SettingsError` if writing would fail or replace an input. Call it before the work."""
    if not _is_folder(to, output):
        check_output(output, *inputs)
    elif output is None:
        raise SettingsError(f"{to} has files for each document; give a folder as --output")
    elif output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise SettingsError(f"--output {output} exists; {to} needs a new or empty folder")


def write_to(documents: Sequence[Document], to: str, output: Path | None) -> None:
    """Write the documents as `to`: to a file, to a new folder, or to standard output."""
    if to in VIEWS:
        _show(documents, to, output)
        return
    if output is None or not _is_folder(to, output):
        write_output(output, write_documents(documents, to))
        return
    folder = output.resolve()
    temporary = folder.with_name(f".{uuid.uuid4().hex}.part")
    try:
        for name, text in write_files(documents, to).items():
            (temporary / name).parent.mkdir(parents=True, exist_ok=True)
            (temporary / name).write_bytes(text.encode())
        folder.mkdir(exist_ok=True)
        for path in list(temporary.iterdir()):
            path.rename(folder / path.name)
    except OSError as error:
        raise SettingsError(f"cannot write {output}: {error.strerror}") from None
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def _show(documents: Sequence[Document], view: str, output: Path | None) -> None:
    from rich.console import Console

    from sweeps.views.clusters import as_brackets, as_page

    if view == HTML:
        write_output(output, as_page(documents))
    elif output is None and sys.stdout.isatty():
        Console().print(as_brackets(documents), end="")
    else:
        write_output(output, as_brackets(documents).plain)


def _is_folder(to: str, output: Path | None) -> bool:
    """Whether to write a folder. If `to` can be either, no output or an extension means a file."""
    if to in VIEWS:
        return False
    try:
        format = find_format(to, to_write=True)
    except SettingsError as error:
        raise SettingsError(f"{error}. For reading, there are {' and '.join(VIEWS)}") from None
    is_file = output is None or (bool(output.suffix) and not output.is_dir())
    return format.writes_folder and not (format.writes_file and is_file)
