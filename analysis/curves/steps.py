"""Trials' F1 at steps that they have in common, so that each step can be tested."""

from statistics import median_low

import numpy as np
import pandas as pd

from analysis.axes import PLAN, TRIAL, Plan
from analysis.curves.budget import Unit
from analysis.curves.interpolation import padded_rows, weights_at
from analysis.curves.plan import FAR_SHORT


def scores_by_step(rows: pd.DataFrame, row_of: dict[Plan, int], unit: Unit) -> np.ndarray:
    """[names, steps, seeds], with NaN for gaps. `row_of` gives each plan's name by number."""
    grid = padded_rows(rows.groupby(list(TRIAL)).ngroup().to_numpy())
    firsts, scores = rows.iloc[grid[:, 0]], rows["f1"].to_numpy()[grid]
    names = [row_of[Plan(*values)] for values in firsts[list(PLAN)].itertuples(index=False)]
    seed, seeds = pd.factorize(firsts["seed"])
    spent, steps, known = (_hourly_steps if unit == "hours" else _cycles)(rows, grid)
    f1 = np.full((max(row_of.values()) + 1, len(steps), len(seeds)), np.nan)
    for number, step in enumerate(steps):
        read = (weights_at(spent, step) * scores).sum(axis=1)
        f1[names, number, seed] = np.where(known[:, number], read, np.nan)
    return f1


def _cycles(rows: pd.DataFrame, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The spans asked for, [trials, points]; those to test at; and which trials have each.

    Where k differs, the cycles are those of the largest k, and the rest are read at as many spans.
    """
    asked = rows["cycle"].to_numpy(float) * rows["k"].to_numpy(float)
    mixed = rows["k"].nunique() > 1
    if mixed and rows["spans"].notna().all():  # Cycles may grow, and the budget cuts the last.
        asked = asked.clip(rows["spans"].to_numpy(), rows["spans"].max())
    steps = np.unique(asked[((rows["cycle"] >= 1) & (rows["k"] == rows["k"].max())).to_numpy()])
    asked = asked[grid]
    within = (asked[:, :1] <= steps) & (steps <= asked[:, -1:])
    return asked, steps, within if mixed else np.array([np.isin(steps, own) for own in asked])


def _hourly_steps(
    rows: pd.DataFrame, grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same under a budget in hours: equal steps, as many as the median trial has cycles."""
    hours, count = rows["hours"].to_numpy()[grid], median_low(rows["cycle"].to_numpy()[grid[:, -1]])
    steps = np.linspace(0, median_low(hours[:, -1]), count + 1)[1:]
    return hours, steps, (hours[:, :1] <= steps) & (FAR_SHORT * steps <= hours[:, -1:])
