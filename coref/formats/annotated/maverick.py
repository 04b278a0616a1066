"""Maverick's output: `tokens`, and `clusters_token_offsets` whose ends are inclusive."""

from collections.abc import Iterator
from typing import Any

from coref.document import Document, Span
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord


class _Document(DocumentRecord):
    tokens: list[str] | list[list[str]]
    clusters_token_offsets: list[list[Span]]


def recognises(value: dict[str, Any]) -> bool:
    return "clusters_token_offsets" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    record = _Document.check({"tokens": value.get("sentences")} | value, line, file)
    words = [token for token in record.tokens if isinstance(token, str)]
    sentences = [token for token in record.tokens if isinstance(token, list)] or [words]
    yield file.document(line, record.id, sentences, (), record.clusters_token_offsets)
