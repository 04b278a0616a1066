"""Choosing a file's reader, by positive evidence in what it holds."""

import re
from collections.abc import Iterator
from typing import Any

from coref.document import Document
from coref.formats.input_file import InputFile, UnknownFormatError
from coref.formats.prose import structure_of
from coref.formats.table import FORMATS, find_format

_JSON = re.compile(
    r"""
    (?: \s*+ (?: \# | // | ``` ) .*+ )*+ \s*+          # comments, or a Markdown fence
    (?: \[ \s*+ )? (?: \{ \s*+ ["'}] | \[ \s*+ [\["] ) | \s*+ \[ \s*+ \] \s*+ $
    """,
    re.VERBOSE,
)


def format_of(file: InputFile) -> str:
    """The name of the format that was asked for, or else of the first to recognise the file."""
    if file.options.format:
        return file.options.format
    if _JSON.match(file.text):
        line, record = next(_records(file), (1, {}))
        if name := _record_format(record):
            return name
        if "clusters" in record:
            raise file.error(line, 'a document is a JSON object with "sentences" or "text"')
        cause = f'holds JSON with no "sentences" or "text" at line {line}'
    else:
        for name, format in FORMATS.items():
            if not format.is_json and format.module.recognises(file):
                return name
        cause = f"looks like {structure_of(file)}"
    raise UnknownFormatError(
        f"{file.path} {cause}; convert it to CoNLL-2012, CoNLL-U or jsonlines, or give "
        "--format text to read it as prose"
    )


def read_as(name: str, file: InputFile) -> Iterator[Document]:
    """Unless the format was asked for, each object of a JSON file is known by its own keys."""
    format = find_format(name)
    if not format.is_json:
        yield from format.module.read(file)
        return
    for line, record in _records(file):
        own = file.options.format or _record_format(record)
        # Among annotated documents, one with nothing but text has lost its annotation.
        if own is None or (own == "text-records" and name not in (own, "fastcoref")):
            key = "text" if name in ("text-records", "fastcoref") else "sentences"
            raise file.error(line, f'a document is a JSON object with "{key}"')
        yield from FORMATS[own].module.read(record, line, file)


def _records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    from coref.formats.json_records import read_records

    return read_records(file)


def _record_format(record: dict[str, Any]) -> str | None:
    layouts = (name for name, format in FORMATS.items() if format.is_json)
    return next((name for name in layouts if FORMATS[name].module.recognises(record)), None)
