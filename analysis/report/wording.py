"""Numbers as the report prints them."""

import math

from analysis.curves.hours import Scenario
from analysis.names import MINUS, NO_VALUE, points
from analysis.statistics.estimates import Estimate

_COST_NAMES = {
    "span_seconds": "labelling a span",
    "word_seconds": "reading",
    "mention_seconds": "marking a whole-doc mention",
}
KIND_NAMES = ("Not a mention", "Pronoun", "Singleton", "Other linked mention")


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    """
    >>> interval(Estimate(0.5, seeds=5, seed_variance=0.0001)), interval(Estimate(0.5, seeds=1))
    ('50.0 ± 2.8', '50.0')
    """
    mean = points(estimate.mean, signed=signed)
    return mean if estimate.seeds < 2 else f"{mean} ± {points(estimate.high - estimate.mean)}"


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


def cost_change(scenario: Scenario) -> str:
    amount = "half" if scenario.factor < 1 else "twice"
    return f"{_COST_NAMES[scenario.cost]} takes {amount} as long"
