"""Fills in the running totals that a domain's rows lack, and says so."""

import numpy as np
import pandas as pd

from analysis.axes import TRIAL
from analysis.curves.prices import DEFAULT_COSTS, hours_of, recorded_prices
from coref.settings import AnnotationCosts

WORDS_PER_DOCUMENT = 330
"""A PreCo document's length, assumed when a table counts documents read but not words."""


def with_totals(
    rows: pd.DataFrame, given: AnnotationCosts | None, notes: list[str]
) -> tuple[pd.DataFrame, AnnotationCosts | None]:
    """The rows, and the prices of their hours if those are known. Prices given beat the record."""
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
    costs = given or recorded_prices(rows[~unpriced])
    if costs is None:
        notes.append(
            "The hours are the table's own"
            + ", and at the default prices where it has none" * bool(unpriced.any())
            + ". No one set of prices is known to give them, so none is varied. If they come from "
            "sweeps with different prices, give --span-seconds or the like to price all alike."
        )
    hours = np.where(unpriced, hours_of(rows, costs or DEFAULT_COSTS), recorded)
    return rows.assign(hours=hours), costs
