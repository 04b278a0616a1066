"""Turns a domain's rows into curves, grouped by setting."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.axes import document_limit
from analysis.curves.documents import resample_documents
from analysis.curves.option import Option
from analysis.names import counted, listed, setting_name, strategy_order
from analysis.tables.layouts import KIND_COLUMNS

WORDS_PER_DOCUMENT = 330
"""A PreCo document's length, assumed when a table counts documents read but not words."""
FAR_SHORT = 0.75
"""A run with less than this share of the usual spans would hold every other run back."""

_TRIAL = ["strategy", "k", "m", "seed"]


@dataclass(frozen=True)
class Setting:
    k: int
    m: str
    options: tuple[Option, ...]

    @property
    def name(self) -> str:
        return setting_name(self.k, self.m)

    @property
    def budget(self) -> float:
        """The most spans that every trial labelled."""
        return min(float(option.spans[:, -1].min()) for option in self.options)


@dataclass(frozen=True)
class Domain:
    name: str
    settings: tuple[Setting, ...]
    """Empty when no trial has got past cycle 0."""
    test_documents: int
    """How many are resampled for the intervals; 0 when the intervals are over seeds alone."""
    notes: tuple[str, ...]

    @property
    def options(self) -> list[Option]:
        return [option for setting in self.settings for option in setting.options]


def domains(table: pd.DataFrame) -> Iterator[Domain]:
    """Each domain of a tidy table."""
    for name, rows in table.groupby("domain"):
        notes: list[str] = []
        rows = _without_unfinished(_with_costs(rows, notes), notes)
        if rows.empty:
            yield Domain(str(name), (), 0, tuple(notes))
            continue
        shifts, test_documents = resample_documents(rows["document_counts"])
        yield Domain(str(name), _settings(rows, shifts, test_documents), test_documents, (*notes,))


def _with_costs(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Fill in the running totals that the table lacks, and say so."""
    trial = rows.groupby(_TRIAL).ngroup().to_numpy()

    def total(name: str) -> pd.Series:
        """The column, with NaN for each trial in which it is no running total."""
        column = rows[name].mask(rows[name].isna() & (rows["cycle"] == 0), 0)
        falls = column.groupby(trial).diff() < 0
        if falls.any():
            notes.append(f"{name} falls at {falls.idxmax()}, but must count from a trial's start.")
        return column.mask((falls | column.isna()).groupby(trial).transform("any"))

    spans, documents, words = total("spans"), total("documents_read"), total("words_read")
    if spans.isna().any():
        notes.append("Where the table gives no total of spans, each cycle is taken to label k.")
    if (words.isna() & documents.notna()).any():
        notes.append(
            f"Where the table gives no words_read, a document counts as {WORDS_PER_DOCUMENT} words."
        )
    if (words.isna() & documents.isna()).any():
        notes.append(
            "Where the table gives neither words_read nor documents_read, the hours leave reading "
            "out, which flatters a large m."
        )
    return rows.assign(
        spans=np.where(spans.isna(), rows["k"] * rows["cycle"].astype(float), spans),
        documents_read=documents.to_numpy(),
        words_read=np.nan_to_num(np.where(words.isna(), documents * WORDS_PER_DOCUMENT, words)),
    )


def _without_unfinished(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out the odd trial that stopped far short. A strategy that always does so is kept."""
    trials = rows.groupby(_TRIAL)
    ends = trials[["cycle", "spans"]].max()
    started = ends[ends["cycle"] > 0]
    if started.empty:
        return rows[:0]
    settings = started.groupby(["k", "m"])
    short = (started["cycle"] < settings["cycle"].transform("max")) & (
        started["spans"] < FAR_SHORT * settings["spans"].transform(statistics.median_low)
    )
    options = short.groupby(["strategy", "k", "m"])
    short &= ~(options.transform("all") & (options.transform("size") > 1))
    dropped = short.reindex(ends.index, fill_value=True).astype(bool)
    if dropped.any():
        names = (f"{s} ({setting_name(k, m)}, seed {n})" for s, k, m, n in ends.index[dropped])
        notes.append(
            f"The tables and curves leave out {counted(dropped.sum(), 'trial')} that ended far "
            f"short of the rest: {listed(names, 3)}."
        )
    return rows[~dropped.to_numpy()[trials.ngroup().to_numpy()]]


def _settings(
    rows: pd.DataFrame, shifts: np.ndarray | None, test_documents: int
) -> tuple[Setting, ...]:
    column = {name: rows[name].to_numpy() for name in rows.select_dtypes("number")}
    options: dict[tuple[int, str], list[Option]] = {}
    for (strategy, k, m), positions in rows.groupby(["strategy", "k", "m"]).indices.items():
        seeds, starts, lengths = np.unique(
            column["seed"][positions], return_index=True, return_counts=True
        )
        steps = np.minimum(np.arange(max(lengths.max(), 2)), lengths[:, None] - 1)
        grid = positions[starts[:, None] + steps]  # [seeds, points]
        option = Option(
            strategy=strategy,
            k=int(k),
            m=m,
            seeds=seeds,
            cycles=column["cycle"][grid],
            spans=column["spans"][grid],
            documents_read=column["documents_read"][grid],
            words_read=column["words_read"][grid],
            f1=column["f1"][grid],
            f1_without_singletons=column["f1_without_singletons"][grid],
            kinds=np.stack([column[name][grid[:, -1]] for name in KIND_COLUMNS], axis=1),
            ceiling=np.fmax.reduce(column["ceiling_f1"][grid], axis=1),
            shifts=None if shifts is None else shifts[grid],
            test_documents=test_documents,
        )
        options.setdefault((int(k), m), []).append(option)
    return tuple(
        Setting(k, m, tuple(sorted(options[k, m], key=lambda o: strategy_order(o.strategy))))
        for k, m in sorted(options, key=lambda key: (key[0], document_limit(key[1])))
    )
