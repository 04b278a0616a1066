"""Choosing a file's reader, by positive evidence in what it holds."""

from collections.abc import Iterator

from coref.document import Document
from coref.formats.input_file import InputFile, UnknownFormatError
from coref.formats.json_records import holds_json, read_records
from coref.formats.prose import structure_of
from coref.formats.table import FORMATS, FileFormat, RecordFormat, find_format

_RECORD_FORMATS = {name: one for name, one in FORMATS.items() if isinstance(one, RecordFormat)}


def format_of(file: InputFile) -> str:
    """The name of the format that was asked for, or else of the first to recognise the file."""
    if file.options.format:
        return file.options.format
    if holds_json(file):
        line, record = next(read_records(file), (1, {}))
        if name := _record_format(record):
            return name
        if "clusters" in record:
            raise file.error(line, 'a document is a JSON object with "sentences" or "text"')
        cause = f'holds JSON with no "sentences" or "text" at line {line}'
    else:
        for name, format in FORMATS.items():
            if isinstance(format, FileFormat) and format.recognises(file):
                return name
        cause = f"looks like {structure_of(file)}"
    raise UnknownFormatError(
        f"{file.path} {cause}; convert it to CoNLL-2012, CoNLL-U or jsonlines, or give "
        "--format text to read it as prose"
    )


def read_as(name: str, file: InputFile) -> Iterator[Document]:
    """Unless the format was asked for, each object of a JSON file is known by its own keys."""
    format = find_format(name)
    if isinstance(format, FileFormat):
        yield from format.read(file)
        return
    for line, record in read_records(file):
        own = file.options.format or _record_format(record)
        # Among annotated documents, one with nothing but text has lost its annotation.
        if own is None or (own == "text-records" and name not in (own, "fastcoref")):
            key = "text" if name in ("text-records", "fastcoref") else "sentences"
            raise file.error(line, f'a document is a JSON object with "{key}"')
        yield from _RECORD_FORMATS[own].read(record, line, file)


def _record_format(record: dict[str, object]) -> str | None:
    return next((name for name, one in _RECORD_FORMATS.items() if one.recognises(record)), None)
