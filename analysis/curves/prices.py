"""The hours of a table's rows: as they were recorded, or at prices that are given."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from coref.active.strategies import question_of
from coref.settings import AnnotationCosts

DEFAULT_COSTS = AnnotationCosts()
_ROUNDED = 0.0051
"""Hours may have been saved with two decimals."""


def hours_of(rows: pd.DataFrame, costs: AnnotationCosts) -> np.ndarray:
    hours = np.zeros(len(rows))
    amounts = rows[["spans", "words_read", "corrections"]].to_numpy(float)
    for strategy, own in rows.groupby("strategy").indices.items():
        hours[own] = question_of(strategy).hours(costs, *amounts[own].T)
    return hours


def scaled(costs: AnnotationCosts, price: str, factor: float) -> AnnotationCosts:
    return replace(costs, **{price: factor * getattr(costs, price)})


def hours_by_price(rows: pd.DataFrame, costs: AnnotationCosts) -> dict[str, np.ndarray]:
    """What each price adds to the hours, for the prices that some row pays."""
    hours = hours_of(rows, costs)
    parts = {price: hours_of(rows, scaled(costs, price, 2)) - hours for price in asdict(costs)}
    return {price: part for price, part in parts.items() if part.any()}


def recorded_prices(rows: pd.DataFrame) -> AnnotationCosts | None:
    """The prices behind the rows' hours, if one set of prices, and only one, gives them all.

    Hours are linear in the prices, so least squares finds those that a sweep ran with.
    """
    hours = rows["hours"].to_numpy()
    if np.allclose(hours_of(rows, DEFAULT_COSTS), hours, rtol=0, atol=_ROUNDED):
        return DEFAULT_COSTS
    if not (parts := hours_by_price(rows, DEFAULT_COSTS)):
        return None
    factors, _, rank, _ = np.linalg.lstsq(np.column_stack([*parts.values()]), hours, rcond=1e-9)
    costs = DEFAULT_COSTS
    for price, factor in zip(parts, factors.round(6).clip(0).tolist(), strict=True):
        if not factor and price != "word_seconds":
            return None
        costs = scaled(costs, price, factor)
    fits = np.allclose(hours_of(rows, costs), hours, rtol=0, atol=_ROUNDED)
    return costs if fits and rank == len(parts) else None
