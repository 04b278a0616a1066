"""Raw text: a small rule-based tokeniser in the style of the Penn Treebank, for English.

Every word is a stretch of the original text, so spans map back to characters.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from coref.document import Document, Text
from coref.formats.jsonlines import json_line, jsonlines_record

_TITLES = "Mr|Mrs|Ms|Mx|Dr|Prof|St|Mt|Gen|Col|Capt|Lt|Sgt|Sen|Rep|Gov|Rev|Hon|vs|cf|Fig|approx"
_CLITIC = r"(?i:n['\u2019]t|['\u2019](?:s|m|d|re|ve|ll))\b"
_WORD = re.compile(
    rf"""
    https?://\S*[\w/] | \w[\w.+-]{{0,63}}@\w[\w-]*(?:\.\w+)+   # addresses
    | (?:{_TITLES}|Jr|Sr|Inc|Ltd|Co|etc)\. | (?:[^\W\d_]\.){{2,}} | [A-HJ-Z]\.(?=\ [A-Z])
    | \d+(?:[.,:/]\d+)+
    | {_CLITIC}
    | (?:(?!{_CLITIC})(?:[\w\u0300-\u036f]|(?<=\w)[-'\u2019&](?=\w)))+
    | \.{{2,}} | -{{2,}} | `` | '' | \S
    """,
    re.VERBOSE,
)
_ENDS_SENTENCE = re.compile(r"[.!?\u2026\u3002]|\.{2,}")
_CLOSERS = frozenset([*"\"')]!?\u2019\u201d", "''"])


@dataclass(frozen=True)
class RawText(Text):
    source: str = ""
    characters: tuple[tuple[int, int], ...] = ()
    """For each word, its start in `source` and its exclusive end."""


def tokenise(id: str, source: str) -> RawText:
    """
    >>> tokenise("d", "Dr. Lee can't come. She's ill.").sentences
    (('Dr.', 'Lee', 'ca', "n't", 'come', '.'), ('She', "'s", 'ill', '.'))
    """
    sentences = list(_sentences(source))
    words = tuple(tuple(word[0] for word in sentence) for sentence in sentences)
    characters = tuple(word.span() for sentence in sentences for word in sentence)
    return RawText(id, words, (), source, characters)


def as_raw(text: Text) -> RawText:
    """Raw text as it is. Any other is laid out a sentence a line, after its speaker.

    >>> as_raw(Text("d", [["Hi", "!"], ["Bye"]], ["Jo", "Jo"])).source
    'Jo: Hi !\\nBye'
    """
    return text if isinstance(text, RawText) else _laid_out(text)


@lru_cache(maxsize=16)
def _laid_out(text: Text) -> RawText:
    lines, characters, place, previous = [], [], 0, ""
    for words, speaker in zip(text.sentences, text.speakers, strict=True):
        name = f"{speaker}: " if speaker and speaker != previous else ""
        start, previous = place + len(name), speaker
        for word in words:
            characters.append((start, start + len(word)))
            start += len(word) + 1
        lines.append(name + " ".join(words))
        place += len(lines[-1]) + 1
    return RawText(text.id, text.sentences, text.speakers, "\n".join(lines), tuple(characters))


def write_raw_jsonlines(documents: Sequence[Document], texts: Sequence[Text]) -> str:
    """As `write_documents`. Raw text adds itself, and the offsets of words and mentions in it."""
    lines = []
    for document, text in zip(documents, texts, strict=True):
        record = jsonlines_record(document)
        if isinstance(text, RawText):
            characters = text.characters
            record["text"] = text.source
            record["word_characters"] = characters
            record["cluster_characters"] = [
                [(characters[start][0], characters[end][1]) for start, end in cluster]
                for cluster in document.clusters
            ]
        lines.append(json_line(record) + "\n")
    return "".join(lines)


def _sentences(source: str) -> Iterator[list[re.Match[str]]]:
    """A sentence ends at a blank line, or after final punctuation unless lower case follows."""
    sentence: list[re.Match[str]] = []
    ended = False
    for word in _WORD.finditer(source):
        gap = source[sentence[-1].end() : word.start()] if sentence else ""
        closes = not gap and word[0] in _CLOSERS
        continues = closes or word[0][0].islower() or word[0] in ",;"
        if gap.count("\n") > 1 or (ended and not continues):
            yield sentence
            sentence = []
        sentence.append(word)
        ended = bool(_ENDS_SENTENCE.fullmatch(word[0])) or (ended and closes)
    if sentence:
        yield sentence
