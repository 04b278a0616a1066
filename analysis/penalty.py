"""The pairwise penalty matrix of Ash et al. (2020) and Yuan et al. (2022), for any axis."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind, ttest_rel

from analysis.axes import (
    ANNOTATOR_ERROR,
    AXES,
    PLAN,
    PLAN_AXES,
    STRATEGY,
    TRIAL,
    Axis,
    Plan,
    varying_axes,
)
from analysis.curves.budget import Budget, given_budget, likely_unit
from analysis.curves.plan import FAR_SHORT, padded_rows, weights_at
from analysis.curves.prices import with_totals
from analysis.errors import TableError
from analysis.names import counted, listed
from analysis.statistics import ALPHA, ROUNDING, holm
from analysis.tables.migrations import ASSUMED
from analysis.tables.tidy import tidy
from coref.active.annotators.names import is_unchecked
from coref.errors import SettingsError

Correction = Literal["none", "holm"]
PLANS = "plan"
"""In place of an axis: whole plans are compared."""


class _Group(NamedTuple):
    """The tests among trials that differ only in what is compared, and in their seeds."""

    name: str
    values: dict[str, Any]
    """The domain, and the value of each axis that is held equal."""
    wins: np.ndarray
    """[names, names]: the share of the steps at which the row beat the column."""
    tested: np.ndarray
    """[names, names], upper triangle: the steps that were tested."""
    skipped: np.ndarray
    """Likewise the steps with too few seeds for a test."""
    seeds: np.ndarray
    """[names, steps]: the number of seeds with a score."""
    constant: int
    """The tests on scores with no variance."""


@dataclass(frozen=True, eq=False)
class PenaltyMatrix:
    """How often each strategy, or each of what else is compared, is ahead of each other one."""

    names: tuple[str, ...]
    """The names of the rows, and of the columns."""
    compare: str
    """An axis, or `plan`."""
    paired: bool
    correction: Correction
    _groups: tuple[_Group, ...]

    @property
    def strategies(self) -> tuple[str, ...]:
        """The same as `names`."""
        return self.names

    @property
    def matrix(self) -> np.ndarray:
        """Row beats column, and each group adds at most 1. NaN for pairs that were never tested."""
        tested = np.sum([group.tested + group.tested.T for group in self._groups], axis=0)
        met = tested + np.diag(tested.sum(axis=0)) > 0
        return np.where(met, np.sum([group.wins for group in self._groups], axis=0), np.nan)

    @property
    def mean_penalty(self) -> dict[str, float]:
        """Each column's mean, with the diagonal and without the NaNs. Lower is better."""
        return pd.DataFrame(self.matrix, columns=list(self.names)).mean().to_dict()

    @property
    def tests(self) -> int:
        """How many t-tests were run."""
        return int(sum(group.tested.sum() for group in self._groups))

    @property
    def held_equal(self) -> list[str]:
        """`domain`, and the axes that are not compared."""
        return list(self._groups[0].values)

    def by(self, axis: str) -> dict[str, "PenaltyMatrix"]:
        """One matrix for each domain, or each value of an axis. They add up to this one."""
        name = _one_of(self.held_equal, axis, f"split a matrix of {self.compare} by")
        parts = defaultdict(list)
        for group in self._groups:
            parts[group.values[name]].append(group)
        values = AXES[name].sorted(parts) if name in AXES else sorted(parts)
        return {str(value): replace(self, _groups=tuple(parts[value])) for value in values}

    def as_json(self) -> dict[str, Any]:
        """The names, the matrix and the means, with None for NaN."""

        def known(value: float) -> float | None:
            return None if math.isnan(value) else value

        return {
            "names": self.names,
            "strategies": self.names,
            "matrix": [[known(value) for value in row] for row in self.matrix.tolist()],
            "mean_penalty": {name: known(mean) for name, mean in self.mean_penalty.items()},
            "tests": self.tests,
        }

    @property
    def notes(self) -> list[str]:
        """Sentences on whatever was skipped, or makes the entries unequal in meaning."""
        present = np.array([group.seeds.any(axis=1) for group in self._groups])
        if not (present.sum(axis=1) > 1).any():
            alone = f" that differ in {self.compare} alone" * (self.compare != PLANS)
            return [f"There is nothing to compare: no domain has two plans{alone}."]
        notes, shared = [], "shared " * self.paired
        if not self.tests:
            notes.append(
                f"There are too few seeds to show anything: a test needs two {shared}seeds."
            )
        elif max(group.seeds.max(initial=0) for group in self._groups) == 2:
            notes.append("Two seeds are too few to show any but a very large or steady difference.")
        if (skipped := np.sum([group.skipped for group in self._groups], axis=0)).any():
            pairs = (f"{self.names[i]} v {self.names[j]}" for i, j in np.argwhere(skipped))
            notes.append(
                f"Skipped {counted(skipped.sum(), 'test')} with fewer than two {shared}seeds: "
                f"{listed(pairs, 4)}."
            )
        if constant := sum(group.constant for group in self._groups):
            notes.append(
                f"In {counted(constant, 'test')} there was zero variance over seeds. "
                "Equal scores count as a draw, and a constant difference as a win."
            )
        uneven = [g.name for g in self._groups if len(np.unique(g.seeds[g.seeds.any(axis=1)])) > 1]
        if uneven:
            notes.append(
                f"Seeds or cycles are missing for some plans in {listed(uneven, 3)}. "
                f"Each test uses the {shared}seeds that there are at that cycle."
            )
        if not present.all():
            notes.append(
                f"Not run in every group: {listed(np.array(self.names)[~present.all(axis=0)])}. "
                "A pair that never met is blank and left out of the means, so two means compare "
                "only where they are over the same rivals."
            )
        return notes


def penalty_matrix(
    table: pd.DataFrame,
    *,
    paired: bool = True,
    correction: Correction = "none",
    compare: str = STRATEGY.name,
    spans: float | None = None,
    hours: float | None = None,
) -> PenaltyMatrix:
    """Test each pair of strategies at each cycle, with all else equal, and count the wins.

    A win at p < 0.05 adds 1/n, where n is the group's number of cycles from 1 on. `compare` names
    another axis, or is `plan`. `correction="holm"` adjusts for all the tests within a group.
    With `spans` or `hours`, the tests are at equal steps up to that budget.
    """
    if correction not in ("none", "holm"):
        raise SettingsError(f"unknown correction {correction!r}: use none or holm")
    compare, given = _one_of([*PLAN, PLANS], compare, "compare"), given_budget(spans, hours)
    table = tidy(table)
    table = table[(table.groupby(list(TRIAL))["cycle"].transform("max") >= 1).to_numpy()]
    plans = [Plan.of(row) for row in table.drop_duplicates(list(PLAN)).to_dict("records")]
    if not plans:
        raise TableError("there is nothing to compare: the table has no result after cycle 0")
    chosen = [axis for axis in PLAN_AXES if axis is not ANNOTATOR_ERROR]
    compared, varying = chosen if compare == PLANS else [AXES[compare]], varying_axes(plans)
    names = _names(plans, compared, varying)
    order = tuple(dict.fromkeys(names.values()))
    row_of = {plan: order.index(name) for plan, name in names.items()}
    held = ["domain", *(axis.name for axis in PLAN_AXES if axis not in compared)]
    ends = table.drop_duplicates(list(TRIAL), keep="last").groupby("domain")
    units = {n: likely_unit(own["spans"].to_numpy(), _hours_spent(own)) for n, own in ends}
    groups = []
    for values, rows in table.groupby(held):
        label = Plan.of(rows.iloc[0].to_dict()).label(a for a in varying if a not in compared)
        budget = given
        if not given and units[values[0]] == "hours" and rows["hours"].notna().all():
            budget = Budget(median_low(_hours_spent(rows)), "hours")
        f1 = _scores_by_step(rows, row_of, budget)
        name = f"{values[0]} ({label})" if label else values[0]
        groups.append(_tested(name, dict(zip(held, values, strict=True)), f1, paired, correction))
    return PenaltyMatrix(order, compare, paired, correction, tuple(groups))


def _hours_spent(rows: pd.DataFrame) -> np.ndarray:
    """The last hours of each trial that people worked on, or of all if there is none."""
    paid = rows[~rows["annotator"].map(is_unchecked)]
    return (rows if paid.empty else paid).groupby(list(TRIAL))["hours"].max().to_numpy()


def _one_of(choices: Sequence[str], given: str, purpose: str) -> str:
    if (name := given.lower().replace("-", "_")) not in choices:
        raise SettingsError(f"cannot {purpose} {given!r}; choose from {', '.join(choices)}")
    return name


def _names(plans: list[Plan], compared: Sequence[Axis], varying: Sequence[Axis]) -> dict[Plan, str]:
    """The name of each plan's row, in the order of the rows."""
    if len(compared) > 1:
        axes = [axis for axis in compared if axis is STRATEGY or axis in varying]
        return {plan: plan.label(axes) for plan in sorted(plans, key=Plan.sort_key)}
    [axis] = compared
    order = str if axis is STRATEGY else axis.sort_key
    plans = sorted(plans, key=lambda plan: order(plan.on(axis)))
    return {plan: axis.param(plan.on(axis)) or str(ASSUMED[axis]) for plan in plans}


def _scores_by_step(
    rows: pd.DataFrame, row_of: dict[Plan, int], budget: Budget | None
) -> np.ndarray:
    """[names, steps, seeds]: F1 at each cycle, or at equal steps to a budget. NaN for gaps."""
    grid = padded_rows(rows.groupby(list(TRIAL)).ngroup().to_numpy())
    firsts, scores = rows.iloc[grid[:, 0]], rows["f1"].to_numpy()[grid]
    names = [row_of[Plan.of(row)] for row in firsts[list(PLAN)].to_dict("records")]
    seed, seeds = pd.factorize(firsts["seed"])
    spent, steps, known = _equal_steps(rows, grid, budget) if budget else _cycles(rows, grid)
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


def _equal_steps(
    rows: pd.DataFrame, grid: np.ndarray, budget: Budget
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `_cycles`, for as many equal steps as the median trial has cycles within the budget.

    A program that nobody checks counts with its last F1 at any later hour.
    """
    spent = with_totals(rows, None, [])[0][budget.unit].to_numpy()[grid]
    cycles = (rows["cycle"].to_numpy()[grid] * (spent <= budget.amount)).max(axis=1)
    steps = np.linspace(0, budget.amount, max(median_low(cycles), 1) + 1)[1:]
    lasts = rows["annotator"].map(is_unchecked).to_numpy()[grid[:, :1]] & (budget.unit == "hours")
    return spent, steps, (spent[:, :1] <= steps) & (lasts | (FAR_SHORT * steps <= spent[:, -1:]))


def _tested(
    name: str, values: dict[str, Any], f1: np.ndarray, paired: bool, correction: Correction
) -> _Group:
    seeds = np.count_nonzero(~np.isnan(f1), axis=2)
    present = seeds.any(axis=1)
    pairs = np.nonzero(np.triu(np.outer(present, present), 1))
    difference, p, constant = _t_tests(f1[pairs[0]], f1[pairs[1]], paired)  # [pairs, steps]
    significant = (holm(p) if correction == "holm" else p) < ALPHA
    wins, tested, skipped = np.zeros((3, len(f1), len(f1)))
    wins[pairs] = (significant & (difference > 0)).mean(axis=1)
    wins.T[pairs] = (significant & (difference < 0)).mean(axis=1)
    tested[pairs], skipped[pairs] = (~np.isnan(p)).sum(axis=1), np.isnan(p).sum(axis=1)
    return _Group(name, values, wins, tested, skipped, seeds, int(constant.sum()))


def _t_tests(
    first: np.ndarray, second: np.ndarray, paired: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Along the last axis: mean differences, p-values, and where the scores have no variance.

    NaN is a missing seed. With under two seeds p is NaN, and with no variance it is 0 or 1.
    """
    sides = [np.ma.masked_invalid(x) for x in ((first - second,) if paired else (first, -second))]
    difference = np.sum([side.mean(axis=-1).filled(np.nan) for side in sides], axis=0)
    enough = np.all([side.count(axis=-1) > 1 for side in sides], axis=0)
    constant = enough & np.all([side.std(axis=-1).filled(0) < ROUNDING for side in sides], axis=0)
    p = np.where(constant, np.abs(difference) < ROUNDING, np.nan)
    if (varied := enough & ~constant).any():
        test = ttest_rel if paired else ttest_ind
        p[varied] = test(first[varied], second[varied], axis=-1, nan_policy="omit").pvalue
    return difference, p, constant
