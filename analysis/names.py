"""Plain words for the built-in strategies and recipes, and for numbers as people read them."""

import math
from collections.abc import Iterable

BASELINE = "random-ment"
WHOLE_DOCUMENT = "whole-doc"
STRATEGY_SUMMARIES = {
    "ment-ent": "Asks about the spans where the model is least sure that there is a mention.",
    "clust-ent": "Asks about the spans where the model is least sure which entity is meant.",
    "cond-ent": "Asks about likely mentions where the model is least sure which entity is meant.",
    "joint-ent": "Asks about the spans with most doubt in all, about the mention and its entity.",
    "li-clust-ent": "Asks about the spans whose likely antecedents disagree most on the entity.",
    "badge": "Asks about a varied batch of the spans whose answers would move the model most.",
    "core-set": "Asks about the spans that are least like any labelled so far.",
    BASELINE: "Asks about spans drawn at random from the model's likely mentions. The baseline.",
    "random": "Asks about spans drawn at random from all spans, of which few are mentions.",
    WHOLE_DOCUMENT: "Has random documents labelled in full from their start, as teams usually do.",
    "passages": "Has short passages labelled in full, chosen to teach most about the whole pool.",
    "random-passages": "Has short random passages, from many documents, labelled in full.",
    "mentions-only": "Has the mentions of short random passages marked, with no links.",
}
"""In the order in which tables and legends list them."""
RECIPE_SUMMARIES = {
    "head": "Trains the whole head.",
    "encoder": "Trains the whole head, and also trains low-rank updates of the encoder.",
    "adapt": "Trains only the last layers.",
    "threshold": "Moves only the threshold for what counts as a mention. The control.",
    "gradient": "Trains the model by gradient descent on the labels.",
}
UNCONSTRAINED = "all"
MINUS = "\N{MINUS SIGN}"
NO_VALUE = "\N{EN DASH}"


def strategy_order(text: str) -> tuple[int, str]:
    """A key that sorts the built-in strategies first, each beside its variants."""
    known, name = list(STRATEGY_SUMMARIES), text.partition("(")[0]
    return (known.index(name) if name in known else len(known), text)


def points(fraction: float, *, signed: bool = False) -> str:
    """A score as a person reads it.

    >>> points(0.4531), points(0.02, signed=True), points(-0.0001, signed=True)
    ('45.3', '+2.0', '+0.0')
    """
    if not math.isfinite(fraction):
        return NO_VALUE
    return format(100 * fraction, "+z.1f" if signed else "z.1f").replace("-", MINUS)


def counted(number: float, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "seed"), counted(3000, "span")
    ('1 seed', '3,000 spans')
    """
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def duration(hours: float) -> str:
    """A time as a person reads it. An infinite one is that of a target that is never reached.

    >>> duration(0.33), duration(1), duration(9.51)
    ('20 minutes', '1 hour', '9.5 hours')
    """
    if not math.isfinite(hours):
        return "not reached" if hours > 0 else NO_VALUE
    if 0 < hours < 0.5 / 60:
        return "under a minute"
    if hours < 0.95:
        return counted(round(60 * hours), "minute")
    return f"{round(hours, 1):,g} hour{'s' * (round(hours, 1) != 1)}"


def listed(items: Iterable[object], limit: int = 8) -> str:
    """Items as a sentence lists them, naming at most `limit`.

    >>> listed("abc"), listed("abcd", limit=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = [str(item) for item in items]
    if len(words) > limit:
        words[limit:] = [f"{len(words) - limit:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
