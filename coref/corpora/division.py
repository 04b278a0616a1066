"""Seeded draws of documents: test and dev sets, folds, and capped pools."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from coref.document import Document
from coref.errors import SettingsError
from coref.storage import digest

Documents = tuple[Document, ...]
Groups = Sequence[Sequence[int]]
"""Groups of positions of documents. A draw takes a group whole."""

FOLDS = 5
DEV_SHARE, TEST_SHARE = 1 / 4, 1 / 3


class Division(NamedTuple):
    pool: Documents
    dev: Documents
    test: Documents


def seeded(documents: Documents, groups: Groups, seed: int) -> Division:
    """Divide into a quarter for dev, whatever the seed, a seeded third for test, and a pool.

    Two groups are too few for a dev set.
    """
    dev = _drawn(groups, DEV_SHARE, 0, "dev") if len(groups) > 2 else set()
    order = (index for index in _shuffled(len(groups), seed, "test") if index not in dev)
    test = set(list(order)[: _size(groups, TEST_SHARE)])
    pool = set(range(len(groups))) - dev - test
    return Division(*(_select(documents, groups, side) for side in (pool, dev, test)))


def folded(documents: Documents, groups: Groups, seed: int) -> Division:
    """Divide into five folds in order. The fourth is dev, and the seed picks another for test."""
    cuts = [len(groups) * fold // FOLDS for fold in range(FOLDS + 1)]
    *first, dev, last = (range(start, stop) for start, stop in pairwise(cuts))
    turns = [fold for fold in (last, *first) if fold] or [last]
    test = turns[seed % len(turns)]
    pool = set(range(len(groups))) - {*dev, *test}
    return Division(*(_select(documents, groups, side) for side in (pool, dev, test)))


def hold_out(
    documents: Documents, groups: Groups, share: float, seed: int, purpose: str
) -> tuple[Documents, Documents]:
    """The documents that are kept, and those of a seeded share of the groups."""
    held = _drawn(groups, share, seed, purpose)
    rest = set(range(len(groups))) - held
    return _select(documents, groups, rest), _select(documents, groups, held)


def cap(pool: Documents, words: int | None, documents: int | None, seed: int) -> Documents:
    """The longest run of the shuffled pool that is within both caps, and at least one document."""
    for name, most in (("pool_words", words), ("pool_documents", documents)):
        if most is not None and most < 1:
            raise SettingsError(f"{name} must be at least 1, not {most}")
    if words is None and documents is None:
        return pool
    chosen: list[int] = []
    total = 0
    for index in _shuffled(len(pool), seed, "pool")[:documents]:
        total += pool[index].sentence_starts[-1]
        if chosen and words is not None and total > words:
            break
        chosen.append(index)
    return tuple(pool[index] for index in sorted(chosen))


def _drawn(groups: Groups, share: float, seed: int, purpose: str) -> set[int]:
    return set(_shuffled(len(groups), seed, purpose)[: _size(groups, share)])


def _size(groups: Groups, share: float) -> int:
    return max(1, round(len(groups) * share))


def _shuffled(count: int, seed: int, purpose: str) -> list[int]:
    """Positions ordered by a hash, so that no upgrade of a random generator changes a split."""
    return sorted(range(count), key=lambda index: digest(purpose, int(seed), index))


def _select(documents: Documents, groups: Groups, chosen: Iterable[int]) -> Documents:
    positions = chain.from_iterable(groups[index] for index in chosen)
    return tuple(documents[position] for position in sorted(positions))
