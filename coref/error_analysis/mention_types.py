"""Whether a mention is a pronoun, a name or something else, by its words alone."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from coref.document import Span, Text
from coref.english import DETERMINERS, SUBJECT_FORM

PRONOUN, NAME, OTHER = MENTION_TYPES = ("pronoun", "name", "other")

_WITHIN_NAMES = frozenset(("the", "of", "and", "for", "de", "der", "van", "von", "'s", "\u2019s"))


def is_pronoun(words: Sequence[str], span: Span) -> bool:
    return span[0] == span[1] < len(words) and words[span[0]].lower() in SUBJECT_FORM


class MentionTypes:
    """Gives the spans of one text their types, from `MENTION_TYPES`."""

    def __init__(self, text: Text) -> None:
        self._text = text

    def __call__(self, span: Span) -> str:
        """A span's type. A name has a capital on every word but the likes of "the" and "of".

        >>> words = "Rain hit the Isle of Man , and it was cold rain".split()
        >>> types = MentionTypes(Text("", [words]))
        >>> [types(span) for span in [(0, 0), (2, 5), (8, 8)]]
        ['other', 'name', 'pronoun']
        """
        if is_pronoun(self._text.words, span):
            return PRONOUN
        capitals = [
            self._has_capital(position, word)
            for position, word in enumerate(self._text.words[span[0] : span[1] + 1], span[0])
            if word[:1].isalpha() and word.lower() not in _WITHIN_NAMES
        ]
        return NAME if capitals and all(capitals) else OTHER

    def most_telling(self, spans: Iterable[Span]) -> Span:
        """Of the spans, the first name, or else the first that is no pronoun, or else the first."""
        return min(spans, key=lambda span: ((NAME, OTHER, PRONOUN).index(self(span)), span))

    def _has_capital(self, position: int, word: str) -> bool:
        """Whether a word is capitalised. A sentence's first must also never be in lower case."""
        lower = word.lower()
        if lower in DETERMINERS or lower in SUBJECT_FORM or not word[0].isupper():
            return False
        return position not in self._starts or lower not in self._vocabulary

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self._text.words)

    @cached_property
    def _starts(self) -> set[int]:
        """Each sentence's first word, after any quotation mark."""
        firsts = (
            next((start + n for n, word in enumerate(words) if word[:1].isalnum()), start)
            for start, words in zip(self._text.sentence_starts, self._text.sentences, strict=False)
        )
        return set(firsts)
