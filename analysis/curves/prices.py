"""The hours of a table's rows, as recorded or at given prices, and the totals behind them."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from analysis.axes import TRIAL
from coref.active.strategies import question_of
from coref.settings import AnnotationCosts

DEFAULT_COSTS = AnnotationCosts()
WORDS_PER_DOCUMENT = 330
"""A PreCo document's length, assumed when a table counts documents read but not words."""
_ROUNDED = 0.0051
"""Hours may have been saved with two decimals."""


def hours_of(rows: pd.DataFrame, costs: AnnotationCosts) -> np.ndarray:
    """Each row's annotator hours at these prices."""
    hours = np.zeros(len(rows))
    amounts = rows[["spans", "words_read", "corrections"]].to_numpy(float)
    for (strategy, annotator), own in rows.groupby(["strategy", "annotator"]).indices.items():
        spans, words, corrections = amounts[own].T
        hours[own] = question_of(strategy).hours(costs, spans, words, corrections, annotator)
    return hours


def scaled(costs: AnnotationCosts, price: str, factor: float) -> AnnotationCosts:
    """The same costs with one price multiplied."""
    return replace(costs, **{price: factor * getattr(costs, price)})


def hours_by_price(rows: pd.DataFrame, costs: AnnotationCosts) -> dict[str, np.ndarray]:
    """What each price adds to the hours, for the prices that some row pays."""
    hours = hours_of(rows, costs)
    parts = {price: hours_of(rows, scaled(costs, price, 2)) - hours for price in asdict(costs)}
    return {price: part for price, part in parts.items() if part.any()}


def _recorded_prices(rows: pd.DataFrame) -> AnnotationCosts | None:
    """The prices behind the rows' hours, if one set of prices, and only one, gives them all.

    Hours are linear in the prices, so least squares finds those that a sweep ran with.
    """
    hours = rows["hours"].to_numpy()
    if np.allclose(hours_of(rows, DEFAULT_COSTS), hours, rtol=0, atol=_ROUNDED):
        return DEFAULT_COSTS
    if not (parts := hours_by_price(rows, DEFAULT_COSTS)):
        return None
    people = hours - (hours_of(rows, DEFAULT_COSTS) - sum(parts.values()))  # Less programs' prices.
    factors, _, rank, _ = np.linalg.lstsq(np.column_stack([*parts.values()]), people, rcond=1e-9)
    costs = DEFAULT_COSTS
    for price, factor in zip(parts, factors.round(6).clip(0).tolist(), strict=True):
        if not factor and price != "word_seconds":
            return None
        costs = scaled(costs, price, factor)
    fits = np.allclose(hours_of(rows, costs), hours, rtol=0, atol=_ROUNDED)
    return costs if fits and rank == len(parts) else None


def with_totals(
    rows: pd.DataFrame, given: AnnotationCosts | None, notes: list[str]
) -> tuple[pd.DataFrame, AnnotationCosts | None]:
    """A domain's rows with every running total filled in, and the prices of their hours if known.

    `given` prices replace the recorded hours. Each assumption is added to `notes`.
    """
    trial = rows.groupby(list(TRIAL)).ngroup().to_numpy()

    def total(name: str) -> pd.Series:
        """The column, with NaN for each trial in which it is no running total."""
        column = rows[name].mask(rows[name].isna() & (rows["cycle"] == 0), 0)
        falls = column.groupby(trial).diff() < 0
        if falls.any():
            notes.append(f"{name} falls at {falls.idxmax()}, but must count from a trial's start.")
        return column.mask((falls | column.isna()).groupby(trial).transform("any"))

    spans, documents, words = total("spans"), total("documents_read"), total("words_read")
    recorded = np.full(len(rows), np.nan) if given else total("hours").to_numpy()
    unpriced = np.isnan(recorded)
    if spans.isna().any():
        notes.append("Where the table gives no total of spans, each cycle is taken to label k.")
    if (unpriced & words.isna() & documents.notna()).any():
        notes.append(
            f"Where the table gives no words_read, a document counts as {WORDS_PER_DOCUMENT} words."
        )
    if (unpriced & words.isna() & documents.isna()).any():
        notes.append(
            "Where the table gives neither words_read nor documents_read, the hours leave reading "
            "out, which flatters a large m."
        )
    rows = rows.assign(
        spans=np.where(spans.isna(), rows["k"] * rows["cycle"].astype(float), spans),
        documents_read=documents.to_numpy(),
        words_read=np.nan_to_num(np.where(words.isna(), documents * WORDS_PER_DOCUMENT, words)),
        corrections=np.nan_to_num(total("corrections")),
        hours=recorded,
    )
    costs = given or _recorded_prices(rows[~unpriced])
    if costs is None:
        notes.append(
            "The hours are the table's own"
            + ", and at the default prices where it has none" * bool(unpriced.any())
            + ". No one set of prices is known to give them, so none is varied. If they come from "
            "sweeps with different prices, give --span-seconds or the like to price all alike."
        )
    hours = np.where(unpriced, hours_of(rows, costs or DEFAULT_COSTS), recorded)
    return rows.assign(hours=hours), costs
