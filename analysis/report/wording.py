"""Numbers and names as the report prints them."""

import math

import pandas as pd

from analysis.axes import FINE_TUNING, STRATEGY
from analysis.curves.domain import DomainCurves
from analysis.names import MINUS, NO_VALUE, RECIPE_SUMMARIES, STRATEGY_SUMMARIES, listed, points
from analysis.statistics import Estimate, Interval

PRICE_NAMES = {
    "span_seconds": "label a span",
    "word_seconds": "read a word",
    "mention_seconds": "mark and link a mention",
    "boundary_seconds": "mark a boundary",
}
KIND_NAMES = ("Not a mention", "Pronoun", "Singleton", "Other linked mention")
_CORRECTS = " The annotator corrects a boundary that is nearly right."


def between(value: Estimate | Interval, *, signed: bool = False) -> str:
    return f"{points(value.low, signed=signed)} to {points(value.high, signed=signed)}"


def interval(value: Estimate | Interval, *, signed: bool = False) -> str:
    """A score in points, with its interval if it has one.

    >>> interval(Estimate(0.5, seeds=5, seed_variance=0.0001)), interval(Estimate(0.5, seeds=1))
    ('50.0 (47.2 to 52.8)', '50.0')
    """
    text = points(value.mean, signed=signed)
    return text if math.isnan(value.low) else f"{text} ({between(value, signed=signed)})"


def percent(share: float) -> str:
    return format(share, "z.0%").replace("-", MINUS) if math.isfinite(share) else NO_VALUE


def chance(probability: float) -> str:
    """A probability as a percentage that never reads as certain."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else percent(probability)


def p_value(p: float, *, named: bool = False) -> str:
    """A p-value, cut rather than rounded so that a significant one never reads as 0.050.

    >>> p_value(0.0496), p_value(0.00002, named=True), p_value(0.5, named=True)
    ('0.049', 'p < 0.001', 'p = 0.50')
    """
    if math.isnan(p):
        return NO_VALUE
    if p < 0.001:
        return "p < 0.001" if named else "<0.001"
    digits = f"{math.floor(p * 1000) / 1000:.3f}" if p < 0.1 else f"{p:.2f}"
    return f"p = {digits}" if named else digits


def milliseconds(value: float) -> str:
    return NO_VALUE if math.isnan(value) else f"{value:,.{int(value < 10)}f}"


def prices_in_words(domain: DomainCurves) -> str:
    if domain.costs is None:
        return "hours as the table records them"
    return listed(f"{getattr(domain.costs, p):.3g} s to {PRICE_NAMES[p]}" for p in domain.paid)


def glossary(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """The table's strategies, and its recipes, each with a sentence."""
    found: dict[str, dict[str, str]] = {}
    for axis, summaries in {STRATEGY: STRATEGY_SUMMARIES, FINE_TUNING: RECIPE_SUMMARIES}.items():
        for text in filter(None, axis.sorted(table[axis.name])):
            name = text.partition("(")[0]
            unknown = "A plug-in." if ":" in name else "This report has no description."
            summary = summaries.get(name, unknown) + _CORRECTS * ("correct=true" in text)
            found.setdefault(axis.plural, {})[text] = summary
    return found
