"""The pairwise penalty matrix of Ash et al. (2020) and Yuan et al. (2022), for any axis."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from analysis.axes import AXES, PLAN, PLAN_AXES, STRATEGY, TRIAL, Axis, Plan, varying_axes
from analysis.curves.budget import likely_unit
from analysis.curves.steps import scores_by_step
from analysis.errors import TableError
from analysis.names import counted, listed
from analysis.statistics.testing import ALPHA, holm, paired_tests, unpaired_tests
from analysis.tables.migrations import ASSUMED
from analysis.tables.tidy import tidy
from coref.errors import SettingsError

Correction = Literal["none", "holm"]
PLANS = "plan"
"""In place of an axis: whole plans are compared."""


class _Group(NamedTuple):
    """The trials that differ only in what is compared, and in their seeds."""

    name: str
    values: dict[str, Any]
    """Of the domain, and of each axis that is held equal."""
    wins: np.ndarray
    present: np.ndarray
    skipped: np.ndarray
    """[names, names], upper triangle: the cycles with too few seeds for a test."""
    tests: int
    constant: int
    uneven: bool


@dataclass(frozen=True, eq=False)
class PenaltyMatrix:
    """How often each strategy, or each of what else is compared, is ahead of each other one."""

    names: tuple[str, ...]
    """Of the rows, and of the columns."""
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
        """Row beats column. Each group adds at most 1 to an entry."""
        return np.sum([group.wins for group in self._groups], axis=0)

    @property
    def mean_penalty(self) -> dict[str, float]:
        """Each column's mean, diagonal included. Lower is better."""
        return dict(zip(self.names, self.matrix.mean(axis=0).tolist(), strict=True))

    @property
    def tests(self) -> int:
        """How many t-tests were run."""
        return sum(group.tests for group in self._groups)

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

    @property
    def notes(self) -> list[str]:
        """Whatever was skipped, or makes the entries unequal in meaning."""
        notes = []
        if not any(group.present.sum() > 1 for group in self._groups):
            alone = f" that differ in {self.compare} alone" * (self.compare != PLANS)
            return [f"There is nothing to compare: no domain has two plans{alone}."]
        skipped = np.sum([group.skipped for group in self._groups], axis=0)
        if skipped.any():
            pairs = (f"{self.names[i]} v {self.names[j]}" for i, j in np.argwhere(skipped))
            notes.append(
                f"Skipped {counted(skipped.sum(), 'test')} with fewer than two "
                f"{'shared ' if self.paired else ''}seeds: {listed(pairs, 4)}."
            )
        if constant := sum(group.constant for group in self._groups):
            notes.append(
                f"In {counted(constant, 'test')} there was zero variance over seeds. "
                "Equal scores count as a draw, and a constant difference as a win."
            )
        if uneven := [group.name for group in self._groups if group.uneven]:
            notes.append(
                f"Seeds or cycles are missing for some plans in {listed(uneven, 3)}. "
                f"Each test uses the {'shared ' if self.paired else ''}seeds that there are"
                " at that cycle."
            )
        everywhere = np.all([group.present for group in self._groups], axis=0)
        if not everywhere.all():
            notes.append(
                f"Not run in every group: {listed(np.array(self.names)[~everywhere])}. "
                "Nothing can lose where it did not run, which flatters its mean penalty."
            )
        return notes


def penalty_matrix(
    table: pd.DataFrame,
    *,
    paired: bool = True,
    correction: Correction = "none",
    compare: str = STRATEGY.name,
) -> PenaltyMatrix:
    """Test each pair of strategies at each cycle, with all else equal, and count the wins.

    A win at p < 0.05 adds 1/n, where n is the group's number of cycles from 1 on. `compare` names
    another axis, or is `plan`. `correction="holm"` adjusts for all the tests within a group.
    """
    if correction not in ("none", "holm"):
        raise SettingsError(f"unknown correction {correction!r}: use none or holm")
    compare = _one_of([*PLAN, PLANS], compare, "compare")
    table = tidy(table)
    table = table[(table.groupby(list(TRIAL))["cycle"].transform("max") >= 1).to_numpy()]
    plans = [Plan.of(row) for row in table.drop_duplicates(list(PLAN)).to_dict("records")]
    if not plans:
        raise TableError("there is nothing to compare: the table has no result after cycle 0")
    varying = varying_axes(plans)
    compared = [axis for axis in PLAN_AXES if compare in (axis.name, PLANS)]
    names = _names(plans, compare, varying)
    order = tuple(dict.fromkeys(names.values()))
    held = ["domain", *(axis.name for axis in PLAN_AXES if axis not in compared)]
    groups = []
    row_of = {plan: order.index(name) for plan, name in names.items()}
    ends = table.drop_duplicates(list(TRIAL), keep="last").groupby("domain")
    units = {
        name: likely_unit(own["spans"].to_numpy(), own["hours"].to_numpy()) for name, own in ends
    }
    for values, rows in table.groupby(held):
        label = Plan.of(rows.iloc[0].to_dict()).label(a for a in varying if a not in compared)
        name, unit = f"{values[0]} ({label})" if label else values[0], units[values[0]]
        f1 = scores_by_step(rows, row_of, unit if rows["hours"].notna().all() else "spans")
        place = dict(zip(held, values, strict=True))
        groups.append(_test_group(name, place, f1, paired, correction))
    return PenaltyMatrix(order, compare, paired, correction, tuple(groups))


def _one_of(choices: Sequence[str], given: str, purpose: str) -> str:
    if (name := given.lower().replace("-", "_")) not in choices:
        raise SettingsError(f"cannot {purpose} {given!r}; choose from {', '.join(choices)}")
    return name


def _names(plans: list[Plan], compare: str, varying: Sequence[Axis]) -> dict[Plan, str]:
    """The row of each plan, in the order of the rows."""
    if compare == PLANS:
        axes = [axis for axis in PLAN_AXES if axis is STRATEGY or axis in varying]
        return {plan: plan.label(axes) for plan in sorted(plans, key=Plan.sort_key)}
    axis = AXES[compare]
    order = str if axis is STRATEGY else axis.sort_key
    plans = sorted(plans, key=lambda plan: order(plan.on(axis)))
    return {plan: axis.param(plan.on(axis)) or str(ASSUMED[axis]) for plan in plans}


def _test_group(
    name: str, values: dict[str, Any], f1: np.ndarray, paired: bool, correction: Correction
) -> _Group:
    present = ~np.isnan(f1).all(axis=(1, 2))
    first, second = np.nonzero(np.triu(np.outer(present, present), 1))
    tests = (paired_tests if paired else unpaired_tests)(f1[first], f1[second])  # [pairs, cycles]
    significant = (holm(tests.p) if correction == "holm" else tests.p) < ALPHA
    wins = np.zeros((len(f1), len(f1)))
    wins[first, second] = (significant & (tests.difference > 0)).mean(axis=1)
    wins[second, first] = (significant & (tests.difference < 0)).mean(axis=1)
    skipped = np.zeros(wins.shape, dtype=int)
    skipped[first, second] = np.isnan(tests.p).sum(axis=1)
    return _Group(
        name=name,
        values=values,
        wins=wins,
        present=present,
        skipped=skipped,
        tests=int(tests.p.size - skipped.sum()),
        constant=int(tests.constant.sum()),
        uneven=bool(np.isnan(f1[present]).any()),
    )
