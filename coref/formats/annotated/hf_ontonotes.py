"""OntoNotes as the Hugging Face data set `conll2012_ontonotesv5` has it. A part is a document.

A sentence's `coref_spans` are `[cluster, start, end]` within it, and the end is inclusive.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pydantic import field_validator

from coref.document import Document, Span
from coref.formats.annotated.conll import NOBODY, document_id
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord, Record, check_no_annotation


class _Sentence(Record):
    part_id: int = 0
    words: list[str]
    speaker: str | None = None
    coref_spans: list[tuple[int, int, int]] | None = None


class _Document(DocumentRecord):
    sentences: list[_Sentence]

    @field_validator("sentences", mode="before")
    @classmethod
    def _columns_are_rows(cls, value: Any) -> Any:
        """`datasets` turns a list of objects into an object of lists."""
        if not (isinstance(value, dict) and all(isinstance(one, list) for one in value.values())):
            return value
        if len(set(map(len, value.values()))) > 1:
            raise ValueError("the lists differ in length")
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]


def recognises(value: dict[str, Any]) -> bool:
    sentences = value.get("sentences")
    first = sentences[0] if isinstance(sentences, list) and sentences else sentences
    return isinstance(first, dict) and "words" in first


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    record = _Document.check(value, line, file)
    if all(sentence.coref_spans is None for sentence in record.sentences):
        check_no_annotation(value, line, file)
    for part, group in groupby(record.sentences, lambda sentence: sentence.part_id):
        sentences, offset = list(group), 0
        clusters: dict[int, list[Span]] = defaultdict(list)
        for sentence in sentences:
            for cluster, start, end in sentence.coref_spans or []:
                if not 0 <= start <= end < len(sentence.words):
                    raise file.error(
                        line,
                        f"the mention {[cluster, start, end]} is not within its sentence of "
                        f"{len(sentence.words)} words; it is [cluster, start, end], end inclusive",
                    )
                clusters[cluster].append((offset + start, offset + end))
            offset += len(sentence.words)
        yield file.document(
            line,
            document_id(record.id, part) if record.id else "",
            [sentence.words for sentence in sentences],
            ["" if one.speaker in NOBODY else one.speaker or "" for one in sentences],
            clusters.values(),
        )
