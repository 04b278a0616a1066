"""English text with its third-person pronouns replaced by their entities' names."""

import logging
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from coref.document import Span
from coref.english import CLAUSE_OPENERS, PREPOSITIONS, SUBJECT_FORM, TITLES, starts_noun_phrase
from coref.formats import RawText
from coref.formats.language import ENGLISH
from coref.inference.mentions import Phrase

MIN_CONFIDENCE = 0.5

_POSSESSIVE = frozenset(("his", "hers", "its", "their", "theirs"))
_REPLACED = _POSSESSIVE | {"he", "him", "she", "her", "it", "they", "them"}
_IN_FULL = {"'ll": "will", "'re": "are", "'ve": "have", "'s": "is", "'d": "would"}
_ADVERB = re.compile(r"not|never|just|already|always|also|still|only|since|now|\w{3,}ly")
_ALWAYS_PERFECT = re.compile("been|got|gotten|had|become|come|said|begun|grown|risen|fallen|won")
_PARTICIPLE = re.compile(
    r"\w{2,}[^e]ed|agreed|done|gone|made|seen|taken|given|written|eaten|broken|chosen|forgotten|"
    "spoken|stolen|driven|known|shown|left|lost|found|bought|brought|sent|spent|sold|told|paid|met|"
    "kept|heard|thought|built|caught|taught|held"
)
_BEFORE_OBJECT = frozenset(("a", "an", "the", "my", "your", "our", "me", "us", "you", "some"))
LONGEST_NAME = 8
"""The most words in a name. A longer mention is cut at a preposition, or else not used."""
_VAGUE = frozenset(
    "this that these those both each other one ones two three all some none either neither the of "  # noqa: SIM905
    "someone somebody something anyone anybody anything everyone everybody everything nobody "
    "nothing no here there which what who own".split()
)
_AUXILIARIES = frozenset(("is", "are", "was", "were", "has", "have", "had", "will", "would", "be"))
_INSIDE_NAMES = frozenset(("of", "the", "and", "de", "van", "von", "der", "da", "la", "bin", "al"))

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rewriter:
    """Replaces pronouns by the names of their entities."""

    entities: Sequence[Sequence[Phrase]]
    """Each entity's mentions. They may lie in several texts, as in a conversation's turns."""
    language: str
    common: frozenset[str]
    """Capitalised words that are usually written in lower case."""
    marks_every_phrase: bool
    """Whether a "her" that starts no longer mention is surely an object."""

    def resolved(self, raw: RawText, min_confidence: float) -> str:
        """One of the texts, rewritten. Another language's is returned as it is, with a warning."""
        if self.language != ENGLISH:
            logger.warning(
                "a text in %s keeps its pronouns: only English is rewritten", self.language
            )
            return raw.source
        return _Rewriting(self, min_confidence).text(raw, (0, len(raw.source)))


class _Rewriting:
    def __init__(self, given: Rewriter, min_confidence: float) -> None:
        self._given = given
        self._ends: dict[tuple[int, int], int] = {}
        """By text and first word, the last word of the longest mention there."""
        for mention in chain(*given.entities):
            place = id(mention.raw), mention.span[0]
            self._ends[place] = max(mention.span[1], self._ends.get(place, 0))
        self._pronouns: dict[int, list[tuple[Phrase, Phrase, Sequence[Phrase]]]] = {}
        """By text: each pronoun to replace, its name, and its entity."""
        for entity in given.entities:
            pronouns = [one for one in entity if " ".join(one.words).lower() in _REPLACED]
            name = _best_name(entity, given.common) if pronouns else None
            for pronoun in pronouns if name else ():
                # A pronoun that comes first is linked by the mention after it.
                link = entity[1] if pronoun is entity[0] else pronoun
                if name and link.confidence >= min_confidence and not _is_within(pronoun, entity):
                    self._pronouns.setdefault(id(pronoun.raw), []).append((pronoun, name, entity))
        for found in self._pronouns.values():
            found.sort(key=lambda each: each[0].span)

    def text(self, raw: RawText, stretch: tuple[int, int], outer: tuple[Phrase, ...] = ()) -> str:
        """Rewrite a stretch of characters. `outer` are the names being written out around it."""
        pieces, (done, stop) = [], stretch
        for pronoun, name, entity in self._pronouns.get(id(raw), ()):
            start, end = raw.stretch(pronoun.span)
            if done <= start and end <= stop and not any(name is other for other in outer):
                written = self._written(name, entity, outer)
                # The capital of "His mother" is lost when that name moves into a sentence.
                if pronoun.words[0][0].isupper() and not (outer and start == stretch[0]):
                    written = _capitalised(written)
                replacement, end = self._in_place_of(pronoun, written, end)
                pieces += [raw.source[done:start], replacement]
                done = end
        return "".join([*pieces, raw.source[done:stop]])

    def _written(self, name: Phrase, entity: Sequence[Phrase], outer: tuple[Phrase, ...]) -> str:
        """The name as it would stand in the middle of a sentence."""
        written = " ".join(self.text(name.raw, name.raw.stretch(name.span), (*outer, name)).split())
        if article := re.match(r"(?i)(?:an?|another) ", written):
            return ("THE " if written.isupper() else "the ") + written[article.end() :]
        first = name.words[0]
        is_person = any(SUBJECT_FORM.get(m.words[0].lower()) in ("he", "she") for m in entity)
        is_name = all(word.istitle() for word in name.words) and is_person and first != "The"
        is_common = written.startswith(first) and first in self._given.common and not is_name
        return written[0].lower() + written[1:] if is_common else written

    def _in_place_of(self, pronoun: Phrase, name: str, end: int) -> tuple[str, int]:
        """The name in the pronoun's case, and the end of the characters that it replaces."""
        raw, at = pronoun.raw, pronoun.span[0]
        word, following = raw.words[at], [one.lower() for one in raw.words[at + 1 : at + 5]]
        clitic = following[0].replace("\u2019", "'") if following else ""
        if clitic in _IN_FULL and raw.characters[at + 1][0] == end:
            return f"{name} {_in_full(clitic, following[1:])}", raw.characters[at + 1][1]
        if word.lower() in _POSSESSIVE or (word.lower() == "her" and self._owns(raw, at)):
            apostrophe = "\u2019" if "\u2019" in raw.source else "'"
            is_plural = word.lower().startswith("their") and name[-1] in "sS"
            return name + apostrophe + ("" if is_plural else "S" if word.isupper() else "s"), end
        return name, end

    def _owns(self, raw: RawText, at: int) -> bool:
        """Whether the "her" at this word is possessive."""
        following = raw.words[at + 1] if at + 1 < len(raw.words) else "."
        if self._ends[id(raw), at] > at:
            return following.lower() not in ("and", "or", ",")
        if self._given.marks_every_phrase:
            return following.lower() == "own" or following.lower() in ("way", "best", "mind")
        return starts_noun_phrase(following) and (id(raw), at + 1) not in self._ends


def _capitalised(name: str) -> str:
    """A name with a capital first letter, unless it has its own spelling, as "eBay" has."""
    return name[0].upper() + name[1:] if name.partition(" ")[0].islower() else name


def _is_within(pronoun: Phrase, entity: Sequence[Phrase]) -> bool:
    """Whether a pronoun lies inside a mention of its own entity: "a man who lost his keys"."""

    def holds(span: Span) -> bool:
        return span != pronoun.span and span[0] <= pronoun.span[0] <= span[1]

    return any(other.raw is pronoun.raw and holds(other.span) for other in entity)


def _in_full(clitic: str, following: Sequence[str]) -> str:
    """The word that a clitic such as "'s" stands for, judged by the words that follow.

    >>> [_in_full("'s", rest.split()) for rest in ("tired .", "never been", "lost the key")]
    ['is', 'has', 'has']
    >>> [_in_full("'d", rest.split()) for rest in ("like it", "already left")]
    ['would', 'had']
    """
    verb, after, *_ = [*(word for word in following if not _ADVERB.fullmatch(word)), "", ""]
    is_perfect, is_participle = _ALWAYS_PERFECT.fullmatch(verb), _PARTICIPLE.fullmatch(verb)
    if clitic == "'d" and (is_perfect or is_participle or verb == "better"):
        return "had"
    has_object = after in _BEFORE_OBJECT or after in _REPLACED
    if clitic == "'s" and (is_perfect or (is_participle and has_object)):
        return "has"
    return _IN_FULL[clitic]


def _best_name(entity: Sequence[Phrase], common: Container[str]) -> Phrase | None:
    """The fullest proper name, or else the first description. None if all are as vague as "it".

    `common` has the words whose capital may be only that of a sentence's start.
    """
    names = [name for name in map(_trimmed, entity) if name]
    proper = [name for name in names if _is_proper(name.words, common)]
    if not proper:
        return next(iter(names), None)
    return max(proper, key=lambda name: (not name.words[-1].isupper(), min(len(name.words), 2)))


def _trimmed(mention: Phrase) -> Phrase | None:
    """A mention as a name: with no possessive, relative clause or aside. None if it is unfit."""
    words = [word.lower().replace("\u2019", "'") for word in mention.words]
    length = len(words) - (words[-1] in ("'s", "'"))
    # The commas of "Ann, Bo and Cy" set nothing off.
    is_list = "and" in words[-4:] and not CLAUSE_OPENERS.intersection(words)
    stops = CLAUSE_OPENERS | {"(", "<", ";", ":", "\u2014", *([] if is_list else [","])}
    length = next((at for at in range(1, length) if words[at] in stops), length)
    if length > LONGEST_NAME:
        length = next((at for at in range(2, length) if words[at] in PREPOSITIONS), length)
    kept = words[:length]
    is_vague = all(word in _VAGUE or word in SUBJECT_FORM for word in kept)
    is_vague &= mention.words != ("US",)
    if is_vague or length > LONGEST_NAME or _AUXILIARIES.intersection(mention.words[:length]):
        return None
    return replace(mention, span=(mention.span[0], mention.span[0] + length - 1))


def _is_proper(words: Sequence[str], common: Container[str]) -> bool:
    bare = [word for word in words if word[0].isalpha() and word.lower() not in _INSIDE_NAMES]
    if not bare or not all(word[0].isupper() for word in bare):
        return False
    return not all(word in common or word.lower().rstrip(".") in TITLES for word in bare)
