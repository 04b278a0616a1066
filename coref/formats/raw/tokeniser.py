"""Raw text, divided into sentences by sentencex and into words by spaCy's rules.

Every word is a stretch of the original text, so spans map back to characters.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from threading import Lock
from typing import Any

from coref.document import Document, Span, Text
from coref.errors import SettingsError
from coref.formats.language import language_code
from coref.formats.raw.emails import without_quote_marks
from coref.formats.raw.layout import Block, blocks
from coref.invisible import EMOJI, INVISIBLE, visible

Stretch = tuple[int, int]
"""A start in characters, and an exclusive end."""

_SPACE = re.compile(r"\s")
_NO_LETTER_TO_SPACY = re.compile("[\\u0300-\\u036f\\ud800-\\udfff]")
"""Accents stored apart from their letters, and halves of surrogate pairs."""
_LONG_RUN = re.compile(r"\S{500}|[^\w\s]{20}")
"""spaCy's time is quadratic in the length of these, so a word always ends after one."""
_QUOTES = re.compile(r'["\u201c\u201d\u201e\u00ab\u00bb]')
_ADDRESS = re.compile(r"(?<!\S)\S{1,64}?(?:://|@)\S*[\w/]")
_SHORTENED = re.compile(r"\b[A-Z][a-z]{1,2}\.$")
_CLOSERS = frozenset("\"')]\u2019\u201d\u00bb")

_spacy_lock = Lock()


@dataclass(frozen=True)
class RawText(Text):
    """A text in words, with the string that the words were taken from."""

    source: str = ""
    characters: tuple[Stretch, ...] = ()
    """For each word, its start in `source` and its exclusive end."""

    def stretch(self, span: Span) -> Stretch:
        """The characters of `source` that a span of words covers."""
        return self.characters[span[0]][0], self.characters[span[1]][1]

    def excerpt(self, words: Sequence[int]) -> "RawText":
        """Cut out some words, with the source from the first of them to the last."""
        text = super().excerpt(words)
        left, right = self.stretch((words[0], words[-1])) if words else (0, 0)
        places = tuple((a - left, b - left) for a, b in (self.characters[word] for word in words))
        return RawText(self.id, text.sentences, text.speakers, self.source[left:right], places)

    @classmethod
    def of_stretches(
        cls, id: str, source: str, sentences: list[list[Stretch]], speakers: list[str]
    ) -> "RawText":
        """Make a raw text from where each sentence's words are in `source`."""
        words = tuple(tuple(source[start:end] for start, end in one) for one in sentences)
        characters = tuple(word for sentence in sentences for word in sentence)
        return cls(id, words, tuple(speakers), source, characters)


def tokenise(id: str, source: str, language: str = "en", *, keep_names: bool = False) -> RawText:
    """Divide a string into sentences and words. Raises SettingsError if spaCy lacks the language.

    In a chat, the name before each turn becomes its speaker. Such names, an email's quotation marks
    (`>`) and emoji among other words are kept as words only with `keep_names`. Invisible
    characters, such as soft hyphens, neither begin, end nor divide a word.

    >>> tokenise("d", "Dr. Lee can't come. She's ill.").sentences
    (('Dr.', 'Lee', 'ca', "n't", 'come', '.'), ('She', "'s", 'ill', '.'))
    """
    code = language_code(language)
    if lack := missing_rules(code):
        raise SettingsError(
            f"the language {code!r} cannot be tokenised, as spaCy {lack}; xx gives general rules"
        )
    shown = visible(source)
    unquoted = shown if keep_names else without_quote_marks(shown)
    plain = _NO_LETTER_TO_SPACY.sub("a", _SPACE.sub(" ", unquoted))
    bare = plain if keep_names or plain.isascii() else EMOJI.sub(lambda m: " " * len(m[0]), plain)
    sentences, speakers = [], []
    # The zone makes spaCy forget the words that it has seen.
    with _spacy_lock, _rules(code).memory_zone():
        for block in blocks(shown, keep_names):
            has_words = bare[block.start : block.end].strip()
            found = list(_sentences(bare if has_words else plain, block, code))
            if block.marker and (keep_names or not block.is_turn):
                marker = _words(plain, *block.marker, code) if block.is_turn else [block.marker]
                found[:1] = [marker + (found[0] if found else [])]
            sentences += found
            speakers += [block.speaker] * len(found)
    if len(shown) < len(source):
        at = [place for place, character in enumerate(source) if character not in INVISIBLE]
        sentences = [[(at[start], at[end - 1] + 1) for start, end in one] for one in sentences]
    return RawText.of_stretches(id, source, sentences, speakers)


def raw_original(document: Document) -> RawText | None:
    """The raw text that a document's words were taken from, if there is one."""
    raw = document.original
    if isinstance(raw, RawText) and raw.sentences == document.sentences:
        return replace(raw, id=document.id, speakers=document.speakers)
    return None


def as_raw(text: Text) -> RawText:
    """A text's own raw text, or else its words laid out a sentence a line, after the speaker.

    >>> as_raw(Text("d", [["Hi", "!"], ["Bye"]], ["Jo", "Jo"])).source
    'Jo: Hi !\\nBye'
    """
    if isinstance(text, Document):
        return raw_original(text) or _laid_out(text.text)
    return text if isinstance(text, RawText) else _laid_out(text)


def written_text(document: Document) -> RawText:
    """What an annotation tool is to show: the raw text, or else the words, a sentence a line."""
    return raw_original(document) or as_raw(Text(document.id, document.sentences))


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


def rules_for(language: str) -> str:
    """The language itself if spaCy can tokenise it, or else `xx`, which has general rules."""
    return "xx" if missing_rules(language) else language


@cache
def missing_rules(code: str) -> str:
    """Why spaCy cannot tokenise a language, or `""` if it can."""
    try:
        _rules(code)
    except ImportError as error:
        return "has no rules for it" if "E048" in str(error) else f"needs more: {error}"
    return ""


@cache
def _rules(code: str) -> Any:
    import spacy  # It takes seconds, which a file that is already in words should not wait for.

    return spacy.blank(code)


def _words(plain: str, start: int, end: int, code: str) -> list[Stretch]:
    cuts = [start, *(run.end() for run in _LONG_RUN.finditer(plain, start, end)), end]
    return [
        (first + token.idx, first + token.idx + len(token))
        for first, last in pairwise(cuts)
        for token in _rules(code).tokenizer(plain[first:last])
        if not token.is_space
    ]


def _sentences(plain: str, block: Block, code: str) -> Iterator[list[Stretch]]:
    import sentencex

    # Shown the quotation marks, sentencex would keep a whole speech as one sentence.
    unquoted = _QUOTES.sub(" ", plain[block.start : block.end])
    unquoted = _ADDRESS.sub(lambda address: address[0][0] + "x" * (len(address[0]) - 1), unquoted)
    found = sentencex.get_sentence_boundaries(code, unquoted)
    ends = [block.start + one["start_index"] + len(one["text"].rstrip()) for one in found][::-1]
    sentence: list[Stretch] = []
    for start, end in _words(plain, block.start, block.end, code):
        if sentence and ends and ends[-1] <= start and not _closes(plain, sentence[-1], start, end):
            while ends and ends[-1] <= start:
                ends.pop()
            if not _goes_on(plain, sentence[-1], start):
                yield _with_full_stop_apart(plain, sentence)
                sentence = []
        sentence.append((start, end))
        while ends and start < ends[-1] < end:
            ends.pop()
    if sentence:
        yield _with_full_stop_apart(plain, sentence)


def _closes(plain: str, previous: Stretch, start: int, end: int) -> bool:
    """Whether a word is a quotation mark or a bracket that belongs to the sentence before it."""
    is_spaced_guillemet = plain[start] == "\u00bb" and not plain[end : end + 1].strip()
    is_attached = previous[1] == start and plain[start] in _CLOSERS | {"\u201c", "\u00ab"}
    return is_attached or is_spaced_guillemet


def _goes_on(plain: str, previous: Stretch, start: int) -> bool:
    """Whether a sentence continues, as after `"Go!"` before `she said`, or `Apt.` before `4`."""
    if plain[start].isdecimal():
        return bool(_SHORTENED.search(plain, max(0, previous[1] - 6), previous[1]))
    word = plain[slice(*previous)]
    return plain[start] in ",;" or (plain[start].islower() and word not in (".", "?", "!"))


def _with_full_stop_apart(plain: str, sentence: list[Stretch]) -> list[Stretch]:
    """Split the final stop from "So am I." or "Take vitamin D.", which spaCy takes for initials."""
    start, end = sentence[-1]
    if end - start == 2 and plain[start].isupper() and plain[end - 1] == ".":
        return [*sentence[:-1], (start, start + 1), (start + 1, end)]
    return sentence
