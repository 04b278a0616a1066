"""Numbers as the report prints them."""

import math

from analysis.curves.budget import Budget
from analysis.curves.hours import Scenario
from analysis.names import MINUS, NO_VALUE, points
from analysis.statistics.estimates import Estimate

PRICE_NAMES = {
    "span_seconds": "label a span",
    "word_seconds": "read a word",
    "mention_seconds": "mark and link a mention",
    "boundary_seconds": "mark a boundary",
}
KIND_NAMES = ("Not a mention", "Pronoun", "Singleton", "Other linked mention")


def between(low: float, high: float, *, signed: bool = False) -> str:
    return f"{points(low, signed=signed)} to {points(high, signed=signed)}"


def ranged(mean: float, low: float, high: float, *, signed: bool = False) -> str:
    text = points(mean, signed=signed)
    return text if math.isnan(low) else f"{text} ({between(low, high, signed=signed)})"


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    """
    >>> interval(Estimate(0.5, seeds=5, seed_variance=0.0001)), interval(Estimate(0.5, seeds=1))
    ('50.0 (47.2 to 52.8)', '50.0')
    """
    return ranged(estimate.mean, estimate.low, estimate.high, signed=signed)


def amount(budget: Budget) -> str:
    return duration(budget.amount) if budget.unit == "hours" else str(budget)


def percent(share: float) -> str:
    return format(share, "z.0%").replace("-", MINUS) if math.isfinite(share) else NO_VALUE


def chance(probability: float) -> str:
    """Never certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else percent(probability)


def p_value(p: float, *, named: bool = False) -> str:
    """
    >>> p_value(0.0496), p_value(0.00002, named=True), p_value(0.5, named=True)
    ('0.049', 'p < 0.001', 'p = 0.50')
    """
    if math.isnan(p):
        return NO_VALUE
    if p < 0.001:
        return "p < 0.001" if named else "<0.001"
    # Cut rather than rounded, so that a significant p never reads as 0.050.
    digits = f"{math.floor(p * 1000) / 1000:.3f}" if p < 0.1 else f"{p:.2f}"
    return f"p = {digits}" if named else digits


def duration(hours: float) -> str:
    """
    >>> duration(0.25), duration(3.14)
    ('15 min', '3.1 h')
    """
    if not math.isfinite(hours):
        return "not reached" if hours > 0 else NO_VALUE
    return f"{60 * hours:.0f} min" if hours < 1 else f"{hours:,.1f} h"


def milliseconds(value: float) -> str:
    return NO_VALUE if math.isnan(value) else f"{value:,.{int(value < 10)}f}"


def repriced(scenario: Scenario) -> str:
    share = "half" if scenario.factor < 1 else "twice"
    return f"it takes {share} as long to {PRICE_NAMES[scenario.price]}"
