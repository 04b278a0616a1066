"""PreCo: a mention is `[sentence, begin, end]`, and its end is exclusive."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from coref.document import Document, Span
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord


class _Document(DocumentRecord):
    sentences: list[list[str]]
    mention_clusters: list[list[tuple[int, int, int]]]


def recognises(value: dict[str, Any]) -> bool:
    return "mention_clusters" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    record = _Document.check(value, line, file)
    # A sentence of one space separates paragraphs.
    sentences = [words if "".join(words).strip() else [] for words in record.sentences]
    starts = [0, *accumulate(map(len, sentences))]

    def span(sentence: int, begin: int, end: int) -> Span:
        if not (0 <= sentence < len(sentences) and 0 <= begin < end <= len(sentences[sentence])):
            raise file.error(
                line,
                f"the mention {[sentence, begin, end]} is not within its sentence; "
                "it is [sentence, begin, end], from 0, and the end is exclusive",
            )
        return starts[sentence] + begin, starts[sentence] + end - 1

    clusters = [[span(*mention) for mention in cluster] for cluster in record.mention_clusters]
    yield file.document(line, record.id, sentences, (), clusters)
