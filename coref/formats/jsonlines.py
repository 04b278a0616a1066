"""jsonlines: `doc_key`, `sentences`, `speakers` and `clusters`, over words or subwords."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from coref.document import Document, Span
from coref.formats.conll import NOBODY
from coref.formats.input_file import InputFile
from coref.formats.json_records import Record
from coref.formats.subwords import Subwords


class _Document(Record):
    doc_key: str | None = Field(None, validation_alias=AliasChoices("doc_key", "doc_id", "id"))
    sentences: list[list[str]] = Field(validation_alias=AliasChoices("sentences", "tokens"))
    speakers: list[list[str | None]] | None = None
    clusters: list[list[Span]] | None = None
    subtoken_map: list[int] | None = None
    sentence_map: list[int] | None = None

    @field_validator("sentences", mode="before")
    @classmethod
    def _words_are_one_sentence(cls, value: Any) -> Any:
        if not (isinstance(value, list) and value and isinstance(value[0], str)):
            return value
        if any(len(str(word).split()) > 1 for word in value):
            raise ValueError("give each sentence as a list of words, not as one string")
        return [value]

    @field_validator("speakers", mode="before")
    @classmethod
    def _names_are_lists(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return [names if isinstance(names, list) else [names] for names in value]


def read_jsonlines(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    if file.predicted and "predicted_clusters" in value:
        value = value | {"clusters": value["predicted_clusters"]}
    elif "clusters" not in value and any("cluster" in key or "coref" in key for key in value):
        file.repaired(line, 'documents read with no mentions, as their key is not "clusters"')
    record = _Document.check(value, line, file)
    sentences, clusters = record.sentences, record.clusters or []
    speakers = _speaker_of_each_word(record, line, file)
    if record.subtoken_map is not None:
        try:
            subwords = Subwords(sentences, record.subtoken_map, record.sentence_map)
            clusters = [[subwords.word_span(span) for span in cluster] for cluster in clusters]
        except ValueError as error:
            raise file.error(line, str(error)) from None
        sentences = subwords.sentences
        speakers = [speakers[index] for index in subwords.word_starts]
    bounds = pairwise([0, *accumulate(map(len, sentences))])
    by_sentence = [speakers[start:end] or [""] for start, end in bounds]
    mixed = sum(len(set(names)) > 1 for names in by_sentence)
    file.repaired(line, "sentences with several speakers, given to the first", mixed)
    first = [names[0] for names in by_sentence]
    yield file.document(line, record.doc_key or "", sentences, first, clusters)


def write_jsonlines(documents: Sequence[Document]) -> Iterator[str]:
    return (json_line(jsonlines_record(document)) for document in documents)


def jsonlines_record(document: Document) -> dict[str, Any]:
    """It has a speaker for each word, as most codebases expect."""
    turns = zip(document.sentences, document.speakers, strict=True)
    return {
        "doc_key": document.id,
        "sentences": document.sentences,
        "speakers": [[speaker or "-"] * len(sentence) for sentence, speaker in turns],
        "clusters": document.clusters,
    }


def json_line(record: dict[str, Any]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    # Other programs take these three for line breaks.
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _speaker_of_each_word(record: _Document, line: int, file: InputFile) -> list[str]:
    lengths = [len(sentence) for sentence in record.sentences]
    given = record.speakers or []
    names = list(chain.from_iterable(given))
    if not names:
        return [""] * sum(lengths)
    if len(given) == len(lengths) and all(len(one) == 1 for one in given):
        names = [name for name, length in zip(names, lengths, strict=True) for _ in range(length)]
    if len(names) != sum(lengths):
        raise file.error(
            line,
            f"there are {len(names)} speakers for {len(lengths)} sentences of {sum(lengths)} "
            "words; give one for each word, or one for each sentence",
        )
    return ["" if name is None or name in NOBODY else name for name in names]
