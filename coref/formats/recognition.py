"""Choosing a file's reader, by positive evidence in what it holds."""

import re
from collections.abc import Iterator
from typing import Any

from coref.document import Document
from coref.formats.input_file import InputFile, UnknownFormatError
from coref.formats.prose import TABLE, structure_of
from coref.formats.table import FORMATS, find_format

_JSON = re.compile(
    r"""
    (?: \s*+ (?: \# | // | ``` ) .*+ )*+ \s*+          # comments, or a Markdown fence
    (?: \[ \s*+ )? (?: \{ \s*+ ["'}] | \[ \s*+ [\["] ) | \s*+ \[ \s*+ \] \s*+ $
    """,
    re.VERBOSE,
)
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_WITH_TEXT = ("text-records", "fastcoref", "label-studio", "doccano", "prodigy")


def format_of(file: InputFile) -> str:
    """The name of the format that was asked for, or else of the first to recognise the file."""
    if file.options.format:
        return file.options.format
    if file.binary_kind:
        return "table" if file.binary_kind in ("Excel", "Parquet") else "word-pdf"
    # A large table is known by its first lines, so that it is never held whole.
    start = file.beginning
    if start is not file and not _JSON.match(start.text) and _text_format(start) == "table":
        return "table"
    if _JSON.match(file.text):
        line, record = next(_records(file), (1, {}))
        if name := _record_format(record):
            return name
        if "clusters" in record:
            raise file.error(line, 'a document is a JSON object with "sentences" or "text"')
        cause = f'holds JSON with no "sentences" or "text" at line {line}'
        fix = "name the key of its text with --text-column"
    elif name := _text_format(file):
        return name
    else:
        cause = f"looks like {structure_of(file)}"
        fix = "give --format table if a column has texts" if cause.endswith(TABLE) else ""
    raise UnknownFormatError(
        f"{file.path} {cause}; {fix and f'{fix}, '}convert it to CoNLL-2012, CoNLL-U or jsonlines, "
        "or give --format text to read it as prose"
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
        if own is None or (own == "text-records" and name not in _WITH_TEXT):
            key = "text" if name in _WITH_TEXT else "sentences"
            raise file.error(line, f'a document is a JSON object with "{key}"')
        yield from FORMATS[own].module.read(record, line, file)


def _text_format(file: InputFile) -> str | None:
    names = (name for name, format in FORMATS.items() if not format.is_json)
    found = next((name for name in names if FORMATS[name].module.recognises(file)), None)
    if found in (None, "text") and _TABLE_NAME.search(file.path.name) and file.text.strip():
        return "table" if structure_of(file) in (None, TABLE) else None
    return found


def _records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The key that `--text-column` names stands for "text"."""
    from coref.formats.json_records import read_records

    key = (file.options.text_column or "text").lower()
    for line, record in read_records(file):
        yield line, (record | {"text": record[key]} if key in record else record)


def _record_format(record: dict[str, Any]) -> str | None:
    layouts = (name for name, format in FORMATS.items() if format.is_json)
    return next((name for name in layouts if FORMATS[name].module.recognises(record)), None)
