"""The strategies that the analysis knows by name, and how it writes things for people."""

import math
from collections.abc import Iterable

BASELINE = "random-ment"
WHOLE_DOCUMENT = "whole-doc"
BUILT_IN = (
    "ment-ent",
    "clust-ent",
    "cond-ent",
    "joint-ent",
    "li-clust-ent",
    "badge",
    "core-set",
    BASELINE,
    "random",
    WHOLE_DOCUMENT,
    "passages",
    "random-passages",
    "mentions-only",
)
UNCONSTRAINED = "all"
MINUS = "\N{MINUS SIGN}"
NO_VALUE = "\N{EN DASH}"


def strategy_order(name: str) -> tuple[int, str]:
    return (BUILT_IN.index(name) if name in BUILT_IN else len(BUILT_IN), name)


def setting_name(k: int, m: str) -> str:
    return f"k\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{k}, m\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{m}"


def points(fraction: float, *, signed: bool = False) -> str:
    """A score as a person reads it.

    >>> points(0.4531), points(0.02, signed=True), points(-0.0001, signed=True)
    ('45.3', '+2.0', '+0.0')
    """
    if not math.isfinite(fraction):
        return NO_VALUE
    return format(100 * fraction, "+z.1f" if signed else "z.1f").replace("-", MINUS)


def counted(number: float, noun: str) -> str:
    """
    >>> counted(1, "seed"), counted(3000, "span")
    ('1 seed', '3,000 spans')
    """
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], limit: int = 8) -> str:
    """
    >>> listed("abc"), listed("abcd", limit=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = [str(item) for item in items]
    if len(words) > limit:
        words[limit:] = [f"{len(words) - limit:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
