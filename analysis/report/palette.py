"""One colour and marker for each strategy, in every figure and every report."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from analysis.names import strategy_order


class Look(NamedTuple):
    colour: str
    marker: str


# Okabe and Ito's colours, with grey for their yellow, which is faint on white.
_BUILT_IN = {
    "ment-ent": Look("#0072b2", "o"),
    "clust-ent": Look("#e69f00", "s"),
    "cond-ent": Look("#cc79a7", "^"),
    "joint-ent": Look("#009e73", "D"),
    "li-clust-ent": Look("#56b4e9", "v"),
    "random-ment": Look("#1a1a1a", "X"),
    "random": Look("#999999", "P"),
    "whole-doc": Look("#d55e00", "p"),
    "badge": Look("#6a3d9a", "d"),
    "core-set": Look("#8c510a", "H"),
    "passages": Look("#b2182b", "8"),
    "random-passages": Look("#f4a582", "8"),
    "mentions-only": Look("#66a61e", "H"),
}
# Paul Tol's muted colours, with markers that no built-in strategy has.
_SPARE = [
    Look(colour, marker)
    for marker in "<>*h"
    for colour in ("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733", "#cc6677")
]
_COLOURS = 7


def in_turn(count: int) -> list[Look]:
    """Looks for that many values of an axis other than the strategy."""
    looks = [Look(spare.colour, marker) for spare, marker in zip(_SPARE, "os^Dv<>", strict=False)]
    return [looks[number % len(looks)] for number in range(count)]


def palette(strategies: Iterable[str]) -> dict[str, Look]:
    """Each strategy's look. A user's own gets a colour from its name, or the next free one."""
    looks: dict[str, Look] = {}
    for name in sorted(set(strategies), key=strategy_order):
        if name in _BUILT_IN:
            looks[name] = _BUILT_IN[name]
            continue
        start = zlib.crc32(name.encode()) % _COLOURS
        spare = (
            _SPARE[n // _COLOURS * _COLOURS + (start + n) % _COLOURS] for n in range(len(_SPARE))
        )
        looks[name] = next((look for look in spare if look not in looks.values()), _SPARE[start])
    return looks
