"""The amount of annotation at which plans are compared."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from analysis.names import counted
from coref.errors import SettingsError

Unit = Literal["spans", "hours"]


@dataclass(frozen=True)
class Budget:
    amount: float
    unit: Unit = "spans"

    def times(self, share: float) -> Self:
        return replace(self, amount=self.amount * share)

    def __str__(self) -> str:
        if self.unit == "spans":
            return counted(self.amount, "span")
        return f"{self.amount:g} hour{'' if self.amount == 1 else 's'}"


def likely_unit(spans: np.ndarray, hours: np.ndarray) -> Unit:
    """That of the budget of trials that ended at these amounts: the one they agree in far more."""

    def scatter(ends: np.ndarray) -> float:
        logs = np.log(ends.clip(1e-9))
        return float(np.abs(logs - np.median(logs)).mean())

    return "hours" if 2 * scatter(hours) < scatter(spans) else "spans"


def given_budget(spans: float | None, hours: float | None) -> Budget | None:
    if spans is not None and hours is not None:
        raise SettingsError("give `spans` or `hours`, not both")
    amount = hours if spans is None else spans
    if amount is None:
        return None
    budget = Budget(amount, "hours" if spans is None else "spans")
    if not 0 < amount < math.inf:
        raise SettingsError(f"{budget.unit} must be a positive number, not {amount}")
    return budget
