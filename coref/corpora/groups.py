"""Which documents a split must keep on one side: copies of a text, and parts of a work."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from coref.document import Document, Text
from coref.formats import connected
from coref.formats.annotated.conll import PART_ENDING
from coref.invisible import EMOJI, visible

_EXCERPT = re.compile(r"(.*)@([0-9]+)-([0-9]+)")
_REPEAT = re.compile(r"~[0-9]+$")
"""The suffix that reading gives to a repeated id."""
_COPIED_SHARE, _FEWEST_COPIED_CHARACTERS = 0.8, 200
"""How much of a text another must repeat to be its copy. Shorter texts recur by chance."""
_TREEBANK = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"/.": ".", "/?": "?", "/-": "-"},
}
_QUOTES = str.maketrans(dict.fromkeys("`\u2018\u2019", "'") | dict.fromkeys('"\u201c\u201d', "''"))


def plain_word(word: str) -> str:
    """A word's visible characters but emoji, with Treebank escapes undone and quotes made plain."""
    word = word if word.isascii() else EMOJI.sub("", visible(word))
    return "".join(_TREEBANK.get(word, word).translate(_QUOTES).split())


def letters(document: Text) -> str:
    """A document's plain words joined, which is the same however the text was tokenised."""
    return "".join(map(plain_word, document.words))


def works(documents: Sequence[Document]) -> list[str]:
    """For each document, the id of the work that it is part of, or else its own.

    >>> works([Document(id, [["a"]]) for id in ("a", "a_part1", "a@5-9~2", "b", "b~2")])
    ['a', 'a', 'a', 'b', 'b~2']
    """
    given = [_REPEAT.sub("", document.id) for document in documents]
    wholes = [PART_ENDING.sub("", id) for id in given]
    divided = {whole for whole, id in zip(wholes, given, strict=True) if whole != id}
    return [w if w in divided else d.id for w, d in zip(wholes, documents, strict=True)]


def groups(documents: Sequence[Document]) -> list[list[int]]:
    """The documents' positions, in groups that share no text and no work, in order."""
    return connected(range(len(documents)), chain(_alike(works(documents)), _copies(documents)))


def without_copies(
    documents: Sequence[Document], others: Sequence[Document]
) -> tuple[Document, ...]:
    """The documents that neither repeat one of `others`, nor overlap one as excerpts of a text."""
    both = (*documents, *others)
    found = connected(range(len(both)), _copies(both))
    copies = {position for group in found if group[-1] >= len(documents) for position in group}
    stretches = defaultdict(list)
    for whole, stretch in map(_stretch, others):
        stretches[whole].append(stretch)

    def overlaps(document: Document) -> bool:
        whole, own = _stretch(document)
        return any(
            own[0] <= other[1] and other[0] <= own[1] if own and other else bool(own or other)
            for other in stretches.get(whole, ())
        )

    return tuple(d for at, d in enumerate(documents) if at not in copies and not overlaps(d))


def _alike(keys: Iterable[str]) -> Iterator[tuple[int, int]]:
    first: dict[str, int] = {}
    return ((first.setdefault(key, position), position) for position, key in enumerate(keys))


def _copies(documents: Sequence[Document]) -> Iterator[tuple[int, int]]:
    """Pairs of positions: of equal texts, or of a text and one that quotes nearly all of it."""
    same = list(_alike(letters(document).casefold() for document in documents))
    yield from same
    sentences = {
        position: {"".join(words).casefold() for words in documents[position].sentences}
        for first, position in same
        if first == position
    }
    holders = defaultdict(list)
    for position, own in sentences.items():
        for sentence in own:
            holders[sentence].append(position)
    for position, own in sentences.items():
        size = sum(map(len, own))
        needed = max(_COPIED_SHARE * size, _FEWEST_COPIED_CHARACTERS)
        # A copy cannot lack all of the rarest sentences, so only their holders are compared.
        candidates: set[int] = set()
        for sentence in sorted(own, key=lambda sentence: len(holders[sentence])):
            if size < needed:
                break
            candidates.update(holders[sentence])
            size -= len(sentence)
        for other in candidates - {position}:
            if sum(map(len, own & sentences[other])) >= needed:
                yield position, other


def _stretch(document: Document) -> tuple[str, tuple[int, int] | None]:
    """The id of the whole text and, for an excerpt, its first and last word in that text."""
    id = _REPEAT.sub("", document.id)
    found = _EXCERPT.fullmatch(id)
    return (found[1], (int(found[2]), int(found[3]))) if found else (id, None)
