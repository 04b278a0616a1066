"""jsonlines: `doc_key`, `sentences`, `speakers` and `clusters`, over words or subwords."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, groupby, pairwise
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from coref.document import Document, Span
from coref.formats.annotated.conll import NOBODY
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord, check_no_annotation
from coref.formats.raw.tokeniser import RawText, raw_original

_SEGMENT_MARKS = {"[CLS]", "[SEP]", "<s>", "</s>"}
# Byte-level BPE shows the bytes that are not printable as the characters from U+0100 on.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_OF_CHARACTER = {0x100 + index: byte for index, byte in enumerate(_UNPRINTABLE)}


class _Document(DocumentRecord):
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
            subwords = _Subwords(sentences, record.subtoken_map, record.sentence_map)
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
    yield file.document(line, record.id, sentences, first, clusters, raw)


def write(documents: Sequence[Document]) -> Iterator[str]:
    return (json_line(jsonlines_record(document)) for document in documents)


def jsonlines_record(document: Document) -> dict[str, Any]:
    """A document as a JSON object, with a speaker for each word, as most codebases expect.

    A document of raw text also has that text, and the offsets of its words and mentions in it.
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
    """A record as one line of JSON."""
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


class _Subwords:
    """Segments of subwords, with the word and the sentence of each. Raises ValueError."""

    def __init__(
        self, segments: list[list[str]], word_of: list[int], sentence_of: list[int] | None
    ) -> None:
        pieces = [piece for segment in segments for piece in segment]
        if sentence_of is None:
            sentence_of = [index for index, segment in enumerate(segments) for _ in segment]
        for name, values in (("subtoken_map", word_of), ("sentence_map", sentence_of)):
            if len(values) != len(pieces):
                raise ValueError(f"{name} has {len(values)} entries for {len(pieces)} subwords")
        real = (index for index, piece in enumerate(pieces) if piece not in _SEGMENT_MARKS)
        words = [list(indices) for _, indices in groupby(real, word_of.__getitem__)]
        byte_level = any(piece.startswith("Ġ") for piece in pieces)

        self.word_starts = [word[0] for word in words]
        self.sentences = [
            [_join([pieces[index] for index in word], byte_level) for word in sentence]
            for _, sentence in groupby(words, lambda word: sentence_of[word[0]])
        ]
        self._word_ends = [word[-1] for word in words]
        self._length = len(pieces)

    def word_span(self, span: Span) -> Span:
        """The words that a span of subwords touches."""
        start = bisect_left(self._word_ends, span[0])
        end = bisect_right(self.word_starts, span[1]) - 1
        if not 0 <= span[0] <= span[1] < self._length or start > end:
            raise ValueError(
                f"the mention {list(span)} is not within the document's {self._length} subwords"
            )
        return start, end


def _join(pieces: list[str], byte_level: bool) -> str:
    word = pieces[0] + "".join(piece.removeprefix("##") for piece in pieces[1:])
    if byte_level:
        encoded = word.translate(_BYTE_OF_CHARACTER).encode("latin-1", "replace")
        word = encoded.decode(errors="replace")
    return word.replace("▁", " ").strip(" ") or word
