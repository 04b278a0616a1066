"""jsonlines: `doc_key`, `sentences`, `speakers` and `clusters`, over words or subwords."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, pairwise
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from coref.document import Document, Span
from coref.formats.conll import NOBODY
from coref.formats.input_file import InputFile
from coref.formats.json_records import ID_KEYS, Record, check_no_annotation
from coref.formats.raw import RawText, raw_original
from coref.formats.subwords import Subwords


class _Document(Record):
    doc_key: str | None = Field(None, validation_alias=ID_KEYS)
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


def recognises(value: dict[str, Any]) -> bool:
    return "sentences" in value or "tokens" in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    has_gold = value.get("clusters") is not None
    if "predicted_clusters" in value and (file.options.role == "response" or not has_gold):
        value = value | {"clusters": value["predicted_clusters"]}
        if file.options.role == "key":
            file.repaired(line, 'documents with no "clusters", given their "predicted_clusters"')
    elif not has_gold:
        check_no_annotation(value, line, file)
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
    raw = _raw_text(value, sentences, first)
    yield file.document(line, record.doc_key or "", sentences, first, clusters, raw)


def write(documents: Sequence[Document]) -> Iterator[str]:
    return (json_line(jsonlines_record(document)) for document in documents)


def jsonlines_record(document: Document) -> dict[str, Any]:
    """It has a speaker for each word, as most codebases expect.

    Raw text adds itself, and the offsets of the words and the mentions in it.
    """
    turns = zip(document.sentences, document.speakers, strict=True)
    record: dict[str, Any] = {
        "doc_key": document.id,
        "sentences": document.sentences,
        "speakers": [[speaker or "-"] * len(sentence) for sentence, speaker in turns],
        "clusters": document.clusters,
    }
    if raw := raw_original(document):
        record["text"] = raw.source
        record["word_characters"] = raw.characters
        record["cluster_characters"] = [list(map(raw.stretch, one)) for one in document.clusters]
    return record


def json_line(record: dict[str, Any]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    # Other programs take these three for line breaks.
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _raw_text(
    value: dict[str, Any], sentences: list[list[str]], speakers: list[str]
) -> RawText | None:
    """What `jsonlines_record` adds, if it is there and still fits the words."""
    with suppress(KeyError, TypeError, ValueError):
        characters = tuple((start, end) for start, end in value["word_characters"])
        words = tuple(map(tuple, sentences))
        raw = RawText("", words, tuple(speakers), str(value["text"]), characters)
        if raw.words == tuple(raw.source[a:b] for a, b in characters):
            return raw
    return None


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
