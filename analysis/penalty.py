"""The pairwise penalty matrix of Ash et al. (2020) and Yuan et al. (2022)."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from analysis.axes import document_limit
from analysis.errors import TableError
from analysis.names import counted, listed, setting_name
from analysis.statistics.testing import ALPHA, holm, paired_tests, unpaired_tests
from analysis.tables.tidy import tidy
from coref.errors import SettingsError

Correction = Literal["none", "holm"]
Axis = Literal["domain", "k", "m"]
AXES: tuple[Axis, ...] = ("domain", "k", "m")


class _Setting(NamedTuple):
    domain: str
    k: int
    m: str
    wins: np.ndarray
    present: np.ndarray
    skipped: np.ndarray
    """[strategies, strategies], upper triangle: the cycles with too few seeds for a test."""
    tests: int
    constant: int
    uneven: bool


@dataclass(frozen=True, eq=False)
class PenaltyMatrix:
    """How often each strategy is significantly ahead of each other one."""

    strategies: tuple[str, ...]
    paired: bool
    correction: Correction
    _settings: tuple[_Setting, ...]

    @property
    def matrix(self) -> np.ndarray:
        """Row beats column. Each setting adds at most 1 to an entry."""
        return np.sum([setting.wins for setting in self._settings], axis=0)

    @property
    def mean_penalty(self) -> dict[str, float]:
        """Each column's mean, diagonal included. Lower is better."""
        return dict(zip(self.strategies, self.matrix.mean(axis=0).tolist(), strict=True))

    @property
    def tests(self) -> int:
        """How many t-tests were run."""
        return sum(setting.tests for setting in self._settings)

    def by(self, axis: Axis) -> dict[str, "PenaltyMatrix"]:
        """One matrix for each domain, k or m. They add up to this one."""
        groups = defaultdict(list)
        for setting in self._settings:
            groups[getattr(setting, axis)].append(setting)
        values = sorted(groups, key=document_limit) if axis == "m" else sorted(groups)
        return {str(value): replace(self, _settings=tuple(groups[value])) for value in values}

    @property
    def notes(self) -> list[str]:
        """Whatever was skipped, or makes the entries unequal in meaning."""
        notes = []
        skipped = np.sum([setting.skipped for setting in self._settings], axis=0)
        if skipped.any():
            pairs = (
                f"{self.strategies[i]} v {self.strategies[j]}" for i, j in np.argwhere(skipped)
            )
            notes.append(
                f"Skipped {counted(skipped.sum(), 'test')} with fewer than two "
                f"{'shared ' if self.paired else ''}seeds: {listed(pairs, 4)}."
            )
        if constant := sum(setting.constant for setting in self._settings):
            notes.append(
                f"In {counted(constant, 'test')} there was zero variance over seeds. "
                "Equal scores count as a draw, and a constant difference as a win."
            )
        if uneven := [f"{s.domain} ({setting_name(s.k, s.m)})" for s in self._settings if s.uneven]:
            notes.append(
                f"Seeds or cycles are missing for some strategies in {listed(uneven, 3)}. "
                f"Each test uses the {'shared ' if self.paired else ''}seeds that there are"
                " at that cycle."
            )
        everywhere = np.all([setting.present for setting in self._settings], axis=0)
        if not everywhere.all():
            notes.append(
                f"Not run in every setting: {listed(np.array(self.strategies)[~everywhere])}. "
                "A strategy cannot lose where it did not run, which flatters its mean penalty."
            )
        return notes


def penalty_matrix(
    table: pd.DataFrame, *, paired: bool = True, correction: Correction = "none"
) -> PenaltyMatrix:
    """Test each pair of strategies at each cycle of each (domain, k, m), and count the wins.

    A win at p < 0.05 adds 1/n, where n is the setting's number of cycles from 1 on.
    `correction="holm"` adjusts for all the tests within a setting.
    """
    if correction not in ("none", "holm"):
        raise SettingsError(f"unknown correction {correction!r}: use none or holm")
    table = tidy(table)
    table = table[table["cycle"] >= 1]
    if table.empty:
        raise TableError("there is nothing to compare: the table has no result after cycle 0")
    strategies = tuple(sorted(table["strategy"].unique()))
    settings = (
        _test_setting(rows, strategies, paired, correction)
        for _, rows in table.groupby(["domain", "k", "m"])
    )
    return PenaltyMatrix(strategies, paired, correction, tuple(settings))


def _test_setting(
    rows: pd.DataFrame, strategies: tuple[str, ...], paired: bool, correction: Correction
) -> _Setting:
    cycle, cycles = pd.factorize(rows["cycle"])
    seed, seeds = pd.factorize(rows["seed"])
    f1 = np.full((len(strategies), len(cycles), len(seeds)), np.nan)
    f1[pd.Index(strategies).get_indexer(rows["strategy"]), cycle, seed] = rows["f1"]
    present = ~np.isnan(f1).all(axis=(1, 2))

    first, second = np.nonzero(np.triu(np.outer(present, present), 1))
    tests = (paired_tests if paired else unpaired_tests)(f1[first], f1[second])  # [pairs, cycles]
    significant = (holm(tests.p) if correction == "holm" else tests.p) < ALPHA
    wins = np.zeros((len(strategies), len(strategies)))
    wins[first, second] = (significant & (tests.difference > 0)).mean(axis=1)
    wins[second, first] = (significant & (tests.difference < 0)).mean(axis=1)
    skipped = np.zeros(wins.shape, dtype=int)
    skipped[first, second] = np.isnan(tests.p).sum(axis=1)
    return _Setting(
        domain=rows["domain"].iloc[0],
        k=int(rows["k"].iloc[0]),
        m=rows["m"].iloc[0],
        wins=wins,
        present=present,
        skipped=skipped,
        tests=int(tests.p.size - skipped.sum()),
        constant=int(tests.constant.sum()),
        uneven=bool(np.isnan(f1[present]).any()),
    )
