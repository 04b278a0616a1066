"""Which of an entity's mentions best names it, in English."""

from collections.abc import Container, Sequence
from dataclasses import replace

from coref.english import CLAUSE_OPENERS, PREPOSITIONS, SUBJECT_FORM, TITLES
from coref.inference.mentions import Phrase

LONGEST_NAME = 8
"""In words. A longer mention is cut before its first preposition, or else not used."""

_VAGUE = frozenset(
    "this that these those both each other one ones two three all some none either neither the of "  # noqa: SIM905
    "someone somebody something anyone anybody anything everyone everybody everything nobody "
    "nothing no here there which what who own".split()
)
_AUXILIARIES = frozenset(("is", "are", "was", "were", "has", "have", "had", "will", "would", "be"))
_INSIDE_NAMES = frozenset(("of", "the", "and", "de", "van", "von", "der", "da", "la", "bin", "al"))


def best_name(entity: Sequence[Phrase], common: Container[str]) -> Phrase | None:
    """The fullest proper name, or else the first description. None if all are as vague as "it".

    `common` has the words whose capital may be only that of a sentence's start.
    """
    names = [name for name in map(_trimmed, entity) if name]
    proper = [name for name in names if _is_proper(name.words, common)]
    if not proper:
        return next(iter(names), None)
    return max(proper, key=lambda name: (not name.words[-1].isupper(), min(len(name.words), 2)))


def _trimmed(mention: Phrase) -> Phrase | None:
    """Without a possessive ending, a relative clause or anything set off by punctuation."""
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
