"""Builds the head's input for each word: encoder features, speaker, quotation and string hashes."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from coref.document import Text
from coref.english import DETERMINERS, GREETING, SUBJECT_FORM, TITLES
from coref.invisible import visible
from coref.models.tensors import Rows
from coref.models.word_classes import PRONOUN_CLASSES, WordClass

BLOCK_WORDS = 4096
"""A longer text is resolved block by block, which bounds the working memory."""

_OPENS_QUOTE = {"\u201c": True, "``": True, "\u201d": False, "''": False, '"': None}
_CLOSES_QUOTE = {
    "\u201c": ("\u201d",),
    "\u201d": ("\u201d",),  # Swedish and Finnish
    "\u201e": ("\u201c", "\u201d", '"'),  # German, Polish and Dutch
    ",,": ('"', "''", "\u201d"),
    "\u00ab": ("\u00bb",),  # French and Russian
    "\u00bb": ("\u00ab",),  # Danish, and German books
    "\u300c": ("\u300d",),  # Japanese and Chinese
    "``": ("''",),
    '"': ('"',),
}
"""The marks that close each opening mark. What one language opens with, another closes with."""
_ADDRESSING = re.compile(
    rf"(?i)(?:(?:{GREETING})(?: ,)?|to :) (?:(?:{'|'.join(sorted(TITLES))}) ?\.? )?(\S+)|(\w+) ,$"
)


@dataclass
class Words(Rows):
    """A block: whole consecutive sentences that are scored and pruned together."""

    features: Tensor  # [words, encoder features]
    offset: Tensor  # [words] position in the document
    sentence: Tensor  # [words]
    turn: Tensor  # [words] rises at each quotation mark and change of speaker
    quoted: Tensor  # [words] 1 between quotation marks
    speaker: Tensor  # [words] the key of the speaker's name, 0 for nobody
    key: Tensor  # [words] a hash of the word, whatever its case or pronoun form
    alias: Tensor  # [words] as `key`, but "I" stands for the speaker's first name
    addressee: Tensor  # [words] for "you", the name of the one addressed; else as `alias`
    named: Tensor  # [words] 1 for a name; in English, for a capitalised word that is no pronoun
    stem: Tensor  # [words] a hash of the word's beginning; 0 for a pronoun, article or symbol
    previous_speaker: Tensor  # [words] as `speaker`


@lru_cache(maxsize=100_000)
def word_key(word: str) -> int:
    """A hash of an English word that ignores case, and is equal for all forms of a pronoun."""
    lower = word.lower()
    return zlib.crc32(SUBJECT_FORM.get(lower, lower).encode(errors="replace"))


@lru_cache(maxsize=100_000)
def stem_key(word: str) -> int:
    """A hash of a word's first five letters less a final s; 0 for a pronoun, article or symbol."""
    lower = word.lower()
    is_content = lower[:1].isalnum() and lower not in SUBJECT_FORM and lower not in DETERMINERS
    return word_key(lower.removesuffix("s")[:5]) if is_content else 0


@lru_cache(maxsize=100_000)
def _spelling_key(word: str) -> int:
    """A hash of the word in upper case, so that Italian's "i" differs from the pronoun's key."""
    return zlib.crc32(word.casefold().upper().encode(errors="replace"))


def _english(word: str) -> tuple[int, str | None, bool, int]:
    """A word's key, its pronoun if it is one, whether it is a name, and its stem's key."""
    pronoun = SUBJECT_FORM.get(word.lower())
    return word_key(word), pronoun, word[:1].isupper() and not pronoun, stem_key(word)


def _classified(word: str, word_class: WordClass) -> tuple[int, str | None, bool, int]:
    """As `_english`, for a word of any language whose class is known."""
    if word_class in PRONOUN_CLASSES:
        return word_key(word_class), word_class, False, 0
    stem = 0 if word_class == "function" else _spelling_key(word[:5])
    return _spelling_key(word), None, word_class == "name", stem


def greeted(sentence: Sequence[str]) -> str:
    """A name of the person whom a greeting or an email's `To:` line addresses, or else "".

    >>> [greeted(one.split()) for one in ("Dear Dr. Wu ,", "To : Ann Roe", "Al ,", "Hi all !")]
    ['Wu', 'Ann', 'Al', '']
    """
    found = _ADDRESSING.match(" ".join(sentence[:8]))
    name = found[1] or found[2] if found else ""
    return name if name[:1].isupper() and name.lower() not in SUBJECT_FORM else ""


@dataclass
class Surface:
    """Makes `Words` of sentences read in order. A copy holds all that is needed to read on.

    Given each word's class, it assumes no language. Without them, it reads English.
    """

    offset: int = 0
    sentence: int = 0
    turn: int = 0
    quoted: bool = False
    speaker: str = ""
    previous_speaker: str = ""
    addressed: str = ""
    """The name that the speaker last greeted, or else the previous speaker's first name."""
    opening_mark: str = ""

    def read(
        self,
        sentences: Sequence[Sequence[str]],
        speakers: Sequence[str],
        features: Tensor,
        classes: Sequence[WordClass] | None = None,
    ) -> Words:
        """Read the next sentences, and return their `Words`."""
        remaining = None if classes is None else iter(classes)
        rows = (
            row
            for words, speaker in zip(sentences, speakers, strict=True)
            for row in self._sentence(list(map(visible, words)), visible(speaker), remaining)
        )
        facts = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 11)
        return Words(features, *torch.tensor(facts, device=features.device).T.contiguous())

    def _sentence(
        self, words: Sequence[str], speaker: str, classes: Iterator[WordClass] | None
    ) -> Iterator[tuple[int, ...]]:
        if speaker != self.speaker:
            self.previous_speaker, self.speaker = self.speaker, speaker
            self.addressed = self.previous_speaker.partition(" ")[0]
            self.turn += 1
            self.quoted = False
        self.addressed = greeted(words) or self.addressed
        key_of = _spelling_key if classes else word_key
        voice, last_voice = key_of(speaker), key_of(self.previous_speaker)
        me, you = key_of(speaker.partition(" ")[0]), key_of(self.addressed)
        for word in words:
            if classes:
                self._follow_quotes(word)
            elif word in _OPENS_QUOTE:
                opens = _OPENS_QUOTE[word]
                self.quoted = not self.quoted if opens is None else opens
                self.turn += 1
            key, pronoun, named, stem = (
                _classified(word, next(classes)) if classes else _english(word)
            )
            alias = me if me and pronoun == "i" else key
            addressee = you if you and pronoun == "you" else alias
            place = self.offset, self.sentence, self.turn, self.quoted, voice
            yield *place, key, alias, addressee, named, stem, last_voice
            self.offset += 1
        self.sentence += 1

    def _follow_quotes(self, word: str) -> None:
        closes = word in _CLOSES_QUOTE.get(self.opening_mark, ())
        # A stray French closing mark must not pass for a German opening one.
        if closes and (self.quoted or word not in (self.opening_mark, '"')):
            self.quoted = False
            self.turn += 1
        elif word in _CLOSES_QUOTE:
            self.quoted, self.opening_mark = True, word
            self.turn += 1


def read_words(text: Text, features: Tensor, classes: tuple[WordClass, ...] | None = None) -> Words:
    """The `Words` of a whole text, given their encoder features and any word classes."""
    return Words(features, *(facts.to(features.device) for facts in _surface_facts(text, classes)))


@lru_cache(maxsize=256)
def _surface_facts(text: Text, classes: tuple[WordClass, ...] | None) -> tuple[Tensor, ...]:
    _, *facts = Surface().read(text.sentences, text.speakers, torch.empty(0), classes)
    return tuple(facts)


def block_slices(text: Text, most: int = BLOCK_WORDS) -> list[slice]:
    """Cut a text into blocks of up to `most` words. Only a longer sentence is split."""
    cuts, start = [0], 0
    for stop in text.sentence_starts[1:]:
        if stop - cuts[-1] > most and start > cuts[-1]:
            cuts.append(start)
        while stop - cuts[-1] > most:
            cuts.append(cuts[-1] + most)
        start = stop
    return [slice(*bounds) for bounds in zip(cuts, [*cuts[1:], start], strict=True)]
