"""JSON objects with raw text under `text`, and no annotation. Each is a document."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from coref.document import Document
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord, check_no_annotation
from coref.formats.raw.characters import read_raw


class _Document(DocumentRecord):
    text: str | None


def recognises(value: dict[str, Any]) -> bool:
    return "text" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    check_no_annotation(value, line, file)
    record = _Document.check(value, line, file)
    document = read_raw(file, line, record.id, record.text or "")
    if isinstance(speaker := value.get("speaker"), str) and not any(document.speakers):
        document = replace(document, speakers=(speaker,) * len(document.sentences))
    yield document
