"""The bootstrap over test documents, for a domain whose seeds share one test set."""

import numpy as np
import pandas as pd
from pydantic_core import from_json

from analysis.axes import TRIAL
from analysis.errors import TableError
from coref.metrics import COUNT_COLUMNS, f1_scores

RESAMPLES = 200
_ROWS_AT_ONCE = 24
_GOLD = slice(3, None, 4)
"""The recall denominators. They depend on the key alone, and so identify a test set."""


def resample_documents(cells: pd.Series) -> tuple[np.ndarray | None, int]:
    """How each row's F1 moves under each resample, [rows, resamples], and the test set's size.

    Every row sees the same resamples, which keeps strategies, seeds and cycles paired. That is
    only right on one test set: if the rows differ in theirs, or lack counts, this is (None, 0).
    """
    if (cells == "").any():
        return None, 0
    places = list(cells.items())
    gold = _counts(*places[0])[:, _GOLD]
    documents = len(gold)
    if documents < 2:
        return None, 0
    draws = np.random.default_rng(0).multinomial(documents, [1 / documents] * documents, RESAMPLES)
    weights = np.vstack([np.ones(documents), draws]).T  # [documents, 1 + resamples]
    shifts = np.empty((len(cells), RESAMPLES), dtype=np.float32)
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        rows = [_counts(*place) for place in places[start : start + _ROWS_AT_ONCE]]
        if any(len(row) != documents for row in rows):
            return None, 0
        counts = np.stack(rows)  # [rows, documents, 16]
        if not np.allclose(counts[..., _GOLD], gold):
            return None, 0
        totals = np.tensordot(counts.transpose(2, 0, 1), weights, 1)  # [16, rows, 1 + resamples]
        f1 = f1_scores(np.moveaxis(totals, 0, -1))["f1"]
        shifts[start : start + _ROWS_AT_ONCE] = f1[:, 1:] - f1[:, :1]
    return shifts, documents


def seeds_scored_apart(rows: pd.DataFrame) -> list[int]:
    """The seeds whose trials had different test sets, as far as the rows have counts."""
    firsts = rows[rows["document_counts"] != ""].drop_duplicates(list(TRIAL))
    golds = [_counts(*place)[:, _GOLD].sum() for place in firsts["document_counts"].items()]
    by_seed = pd.Series(golds, dtype=float).groupby(firsts["seed"].to_numpy())
    return [seed for seed, gold in by_seed if not np.allclose(gold, gold.iloc[0])]


def _counts(place: object, text: str) -> np.ndarray:
    try:
        counts = np.array(from_json(text), dtype=float)
    except (ValueError, TypeError, OverflowError):
        counts = np.empty(0)
    if counts.shape[1:] != (len(COUNT_COLUMNS),) or not 0 <= counts.min() <= counts.max() < np.inf:
        raise TableError(
            f"{place}: document_counts must be a JSON list with {len(COUNT_COLUMNS)} counts for "
            "each document. A spreadsheet may have cut it short; the column can be left out."
        )
    return counts
