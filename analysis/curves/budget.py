"""The amount of annotation at which plans are compared."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.names import counted, duration
from coref.errors import SettingsError

Unit = Literal["spans", "hours"]


@dataclass(frozen=True)
class Budget:
    """A number of labelled spans, or of annotator hours."""

    amount: float
    unit: Unit = "spans"

    def __str__(self) -> str:
        if self.unit == "spans":
            return counted(self.amount, "span")
        return duration(self.amount)


def likely_unit(spans: np.ndarray, hours: np.ndarray) -> Unit:
    """Guess the trials' budget unit: hours if their final hours agree far more than their spans."""

    def scatter(ends: np.ndarray) -> float:
        logs = np.log(ends.clip(1e-9))
        return float(np.abs(logs - np.median(logs)).mean())

    return "hours" if 2 * scatter(hours) < scatter(spans) else "spans"


def given_budget(spans: float | None, hours: float | None) -> Budget | None:
    """The budget of a `spans` or an `hours` argument, or None. Raises `SettingsError` if bad."""
    if spans is not None and hours is not None:
        raise SettingsError("give `spans` or `hours`, not both")
    amount = hours if spans is None else spans
    if amount is None:
        return None
    budget = Budget(amount, "hours" if spans is None else "spans")
    if not 0 < amount < math.inf:
        raise SettingsError(f"{budget.unit} must be a positive number, not {amount}")
    return budget
