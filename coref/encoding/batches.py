"""Groups windows into a GPU's batches, whose shapes do not depend on what else is being encoded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

SHORTEST = 64


class Batch(NamedTuple):
    members: list[int]
    """Positions among the windows."""
    rows: int
    length: int


def plan_batches(lengths: Sequence[int], longest: int, subwords: int) -> Iterator[Batch]:
    """Longest first, and otherwise in order. A window is padded to a power of two.

    One row always stays spare: a batch with no padding would take another attention kernel.

    >>> for batch in plan_batches([70, 30, 100, 128, 65], longest=512, subwords=512):
    ...     print(batch)
    Batch(members=[0, 2, 3], rows=4, length=128)
    Batch(members=[4], rows=4, length=128)
    Batch(members=[1], rows=8, length=64)
    """
    by_length = defaultdict(list)
    for position, length in enumerate(lengths):
        by_length[min(longest, max(SHORTEST, 1 << (length - 1).bit_length()))].append(position)
    for length, members in sorted(by_length.items(), reverse=True):
        size = max(1, subwords // length - 1)
        for start in range(0, len(members), size):
            yield Batch(members[start : start + size], size + 1, length)
