"""wl-coref's files: `cased_words`, `sent_id`, and `span_clusters` whose ends are exclusive."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pydantic import AliasChoices, Field

from coref.document import Document
from coref.formats.annotated.conll import NOBODY, document_id
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord, check_no_annotation


class _Document(DocumentRecord):
    part_id: int = 0
    cased_words: list[str]
    sent_id: list[int] | None = None
    speaker: list[str | None] | None = None
    clusters: list[list[tuple[int, int]]] | None = Field(
        None, validation_alias=AliasChoices("span_clusters", "clusters")
    )


def recognises(value: dict[str, Any]) -> bool:
    return "cased_words" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    record = _Document.check(value, line, file)
    if record.clusters is None:
        check_no_annotation(value, line, file)
    words = record.cased_words
    sentence_of, names = record.sent_id or [0] * len(words), record.speaker or [""] * len(words)
    if not len(words) == len(sentence_of) == len(names):
        raise file.error(line, f"sent_id and speaker need an entry for each of {len(words)} words")
    groups = [list(group) for _, group in groupby(range(len(words)), sentence_of.__getitem__)]
    yield file.document(
        line,
        document_id(record.id, record.part_id) if record.id else "",
        [[words[index] for index in group] for group in groups],
        ["" if names[group[0]] in NOBODY else names[group[0]] or "" for group in groups],
        [[(start, end - 1) for start, end in cluster] for cluster in record.clusters or []],
    )
