"""Which documents a split must keep on one side: copies of a text, and parts of a work."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from coref.corpora.common_words import letters
from coref.document import Document

_PARTS = re.compile(r"(?:_part[0-9]+|@[0-9]+-[0-9]+)+$")
"""How CoNLL's parts, a divided work's and a labelling project's excerpts end their ids."""
_EXCERPT = re.compile(r"(.*)@([0-9]+)-([0-9]+)")
_REPEAT = re.compile(r"~[0-9]+$")
"""Added on reading to an id that is used again."""


def works(documents: Sequence[Document]) -> list[str]:
    """For each document, the id of the work that it is part of, or else its own.

    >>> works([Document(id, [["a"]]) for id in ("a", "a_part1", "a@5-9~2", "b", "b~2")])
    ['a', 'a', 'a', 'b', 'b~2']
    """
    given = [_REPEAT.sub("", document.id) for document in documents]
    wholes = [_PARTS.sub("", id) for id in given]
    divided = {whole for whole, id in zip(wholes, given, strict=True) if whole != id}
    return [w if w in divided else d.id for w, d in zip(wholes, documents, strict=True)]


def groups(documents: Sequence[Document]) -> list[list[int]]:
    """The documents' positions, in groups that share no text and no work, in order."""
    leaders = list(range(len(documents)))

    def leader(position: int) -> int:
        while leaders[position] != position:
            position = leaders[position]
        return position

    for keys in (works(documents), map(_wording, documents)):
        first: dict[str, int] = {}
        for position, key in enumerate(keys):
            low, high = sorted((leader(first.setdefault(key, position)), leader(position)))
            leaders[high] = low
    members = defaultdict(list)
    for position in range(len(documents)):
        members[leader(position)].append(position)
    return list(members.values())


def without_copies(
    documents: Iterable[Document], others: Sequence[Document]
) -> tuple[Document, ...]:
    """The documents that neither repeat one of `others`, nor overlap one as excerpts of a text."""
    wordings = set(map(_wording, others))
    stretches = defaultdict(list)
    for whole, stretch in map(_stretch, others):
        stretches[whole].append(stretch)

    def overlaps(document: Document) -> bool:
        whole, own = _stretch(document)
        return any(
            own[0] <= other[1] and other[0] <= own[1] if own and other else bool(own or other)
            for other in stretches.get(whole, ())
        )

    return tuple(d for d in documents if _wording(d) not in wordings and not overlaps(d))


def _wording(document: Document) -> str:
    """The same whatever the id, the case, and the division into words and sentences."""
    return letters(document).casefold()


def _stretch(document: Document) -> tuple[str, tuple[int, int] | None]:
    """The id of the whole text and, for an excerpt, its first and last word in that text."""
    id = _REPEAT.sub("", document.id)
    found = _EXCERPT.fullmatch(id)
    return (found[1], (int(found[2]), int(found[3]))) if found else (id, None)
