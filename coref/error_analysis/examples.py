"""Errors and labels with the words around them. Only here does the analysis touch the words."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from coref.document import Span, Text

T = TypeVar("T")

CONTEXT_WORDS = 7


@dataclass(frozen=True)
class Excerpt:
    span: Span
    before: str
    text: str
    after: str

    @classmethod
    def of(cls, text: Text, span: Span) -> "Excerpt":
        """
        >>> Excerpt.of(Text("", [["Ann", "said", "she", "left"]]), (2, 2))
        Excerpt(span=(2, 2), before='Ann said', text='she', after='left')
        """
        start, end = span[0], span[1] + 1
        cuts = (max(0, start - CONTEXT_WORDS), start), (start, end), (end, end + CONTEXT_WORDS)
        return cls(span, *(" ".join(text.words[first:last]) for first, last in cuts))


def in_turns(items: Iterable[T], group: Callable[[T], Hashable]) -> list[T]:
    """The first of each group, then the second of each, and so on.

    >>> in_turns(["a1", "a2", "a3", "b1"], lambda item: item[0])
    ['a1', 'b1', 'a2', 'a3']
    """
    groups = defaultdict(list)
    for item in items:
        groups[group(item)].append(item)
    return [item for item in chain(*zip_longest(*groups.values())) if item is not None]
