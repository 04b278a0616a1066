"""Variants of an English training text, with other names, genders and case.

Each word is replaced by one word, so the labels stay as they are.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from coref.document import Text
from coref.english import FUNCTION_WORDS, SUBJECT_FORM, TITLES, starts_noun_phrase
from coref.training.sources.guidelines import Annotated

SWAPPED_SHARE = 0.5
RENAMED_SHARE = 0.7
"""The share that gets new names, of the texts whose genders are not swapped."""
SHARED_SURNAME_SHARE = 0.15
LOWER_CASE_SHARE, UPPER_CASE_SHARE = 0.07, 0.03
SHORT = 100
"""Only a text of fewer words is put in upper case, which doubles its subwords."""

_PAIRS = """he/she himself/herself man/woman men/women boy/girl boys/girls father/mother
fathers/mothers son/daughter sons/daughters brother/sister brothers/sisters husband/wife
husbands/wives uncle/aunt nephew/niece king/queen prince/princess lord/lady gentleman/lady
gentlemen/ladies sir/madam dad/mom daddy/mommy papa/mamma grandfather/grandmother grandpa/grandma
grandson/granddaughter boyfriend/girlfriend groom/bride widower/widow duke/duchess male/female
emperor/empress master/mistress actor/actress waiter/waitress landlord/landlady lad/lass
chairman/chairwoman
spokesman/spokeswoman businessman/businesswoman policeman/policewoman stepfather/stepmother
headmaster/headmistress monk/nun mr/mrs mr./mrs. dad/mum mr/ms mr./ms. uncle/auntie guy/girl"""
_OTHER_GENDER = {
    word: other
    for pair in reversed(_PAIRS.split())
    for word, other in (pair.split("/"), pair.split("/")[::-1])
} | {"him": "her", "hers": "his"}

_NO_NAMES = {*TITLES, *_OTHER_GENDER, *FUNCTION_WORDS, "god", "may", "june", "april"}


@dataclass(frozen=True)
class Names:
    """The first names and surnames from which replacements are drawn."""

    first: dict[str, Sequence[str]]
    """First names by pronoun: `he` or `she`."""
    last: Sequence[str]
    common: frozenset[str]
    """Words that are capitalised at times, as in "General Lee" or "New York", and are no names."""

    @classmethod
    def of(cls, documents: Sequence[Annotated]) -> "Names":
        """Collect the names of the people who have a full name and a pronoun in the documents."""
        words = Counter(word for document in documents for word in document.text.words)
        common = frozenset(w.title() for w, n in words.items() if n > 2 and w.islower())
        people = [
            (pronoun, name)
            for document in documents
            for pronoun, names in _people(document)
            for name in names
            if len(name) == 2 and all(map(_is_name, name)) and common.isdisjoint(name)
        ]
        counts = Counter((pronoun, name[0]) for pronoun, name in people)
        first = {
            own: sorted({n for p, n in counts if p == own and not counts[other, n]})
            for own, other in (("he", "she"), ("she", "he"))
        }
        return cls(dict(first), sorted({name[1] for _, name in people}), common)


def varied(document: Annotated, names: Names, random: np.random.Generator) -> Annotated:
    """A copy of the document whose genders, names and case are changed at random."""
    text, swapped = document.text, random.random() < SWAPPED_SHARE
    words = _other_genders(document) if swapped else list(text.words)
    renamed = swapped or random.random() < RENAMED_SHARE
    new = _new_names(document, names, swapped, random) if renamed else {}
    new |= {old.upper(): name.upper() for old, name in new.items()}
    words = [new.get(word, word) for word in words]
    speakers = [" ".join(new.get(part, part) for part in name.split()) for name in text.speakers]
    if (case := random.random()) < LOWER_CASE_SHARE:
        words = [word.lower() for word in words]
    elif case > 1 - UPPER_CASE_SHARE and len(words) < SHORT:
        words = [word.upper() for word in words]
    sentences = tuple(tuple(words[a:b]) for a, b in pairwise(text.sentence_starts))
    return replace(document, text=Text(text.id, sentences, tuple(speakers)))


def _other_genders(document: Annotated) -> list[str]:
    words, swapped = document.text.words, []
    phrases = {first for first, last in chain(*_clusters(document)) if last > first}
    for at, (word, following) in enumerate(pairwise([*words, "."])):
        has_noun = starts_noun_phrase(following)
        match word.lower():
            case "her":
                other = "his" if has_noun or at in phrases else "him"
            case "his":
                other = "her" if has_noun or at in phrases else "hers"
            case "miss" if word[0].isupper() and following[0].isupper():
                other = "mr."
            case lower:
                other = _OTHER_GENDER.get(lower, "")
        cased = other.upper() if word.isupper() else other.title() if word.istitle() else other
        swapped.append(cased or word)
    return swapped


def _new_names(
    document: Annotated, names: Names, swapped: bool, random: np.random.Generator
) -> dict[str, str]:
    """From each first name and surname in the document to another."""
    known = {name: pronoun for pronoun, every in names.first.items() for name in every}
    first = {word: known[word] for word in document.text.words if word in known}
    last: dict[str, None] = {}
    for pronoun, own in _people(document):
        last |= {name[-1]: None for name in own if len(name) > 1 and _is_name(name[-1])}
        first |= {name[0]: pronoun for name in own if _is_name(name[0])}
    new = {}
    for name, pronoun in first.items():
        choices = names.first[_OTHER_GENDER[pronoun] if swapped else pronoun]
        new[name] = choices[int(random.integers(len(choices)))]
    surnames = [names.last[at] for at in random.integers(len(names.last), size=len(last))]
    # Two people may share a surname only if it never stands alone for either.
    alone = {name[0] for _, own in _people(document) for name in own if len(name) == 1}
    if len(last) > 1 and alone.isdisjoint(last) and random.random() < SHARED_SURNAME_SHARE:
        surnames[1] = surnames[0]
    new |= dict(zip(last, surnames, strict=True))
    return {old: name for old, name in new.items() if old not in names.common}


def _people(document: Annotated) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    """Yield each he or she entity's pronoun, and those of its mentions that are just names."""
    words = document.text.words
    for cluster in _clusters(document):
        mentions = [words[first : last + 1] for first, last in cluster]
        pronouns = {SUBJECT_FORM.get(m[0].lower(), "") for m in mentions if len(m) == 1} & {
            "he",
            "she",
        }
        if len(pronouns) == 1:
            bare = (m[:-1] if m[-1] in ("'s", "\u2019s") else m for m in mentions)
            yield pronouns.pop(), [m for m in bare if 0 < len(m) < 4 and _is_name_phrase(m)]


def _clusters(document: Annotated) -> Sequence[Sequence[tuple[int, int]]]:
    return next(iter(document.clusters.values()))


def _is_name_phrase(words: Sequence[str]) -> bool:
    opens = _is_name(words[0]) or words[0].lower().rstrip(".") in TITLES
    return opens and all(word.istitle() for word in words)


def _is_name(word: str) -> bool:
    return word.istitle() and word.isalpha() and len(word) > 2 and word.lower() not in _NO_NAMES
