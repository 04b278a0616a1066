"""Checks a results table, and gives it the types and units that the analysis relies on."""

import logging

import numpy as np
import pandas as pd

from analysis.axes import ANNOTATOR
from analysis.errors import TableError
from analysis.names import RECIPE_SUMMARIES, STRATEGY_SUMMARIES, UNCONSTRAINED, counted, listed
from analysis.tables import migrations, values
from analysis.tables.layouts import ACTIVE, Layout, column_name

logger = logging.getLogger(__name__)

PLACE = "place"
"""The name of an index that says where each row came from, such as `results.csv, line 7`."""


def tidy(table: pd.DataFrame, layout: Layout = ACTIVE, source: str = "the table") -> pd.DataFrame:
    """A sorted copy with exactly the layout's columns, scores as fractions and no row twice.

    An absent optional column is NaN, `""` if it holds text, and false if it is a flag. Tidying
    twice changes nothing.
    """
    table = _select_columns(table, layout, source)
    if table.index.name != PLACE:
        table.index = pd.Index([f"{source}, row {n + 1}" for n in range(len(table))], name=PLACE)
    if table.empty:
        return table
    _parse(table, layout)
    table = _without_repeats(_without_unscored(table, layout), layout)
    return table.sort_values(list(layout.key), kind="stable")


def _select_columns(table: pd.DataFrame, layout: Layout, source: str) -> pd.DataFrame:
    names = [column_name(header) for header in table.columns]
    if missing := [name for name in layout.required if name not in names]:
        raise TableError(
            f"{source} has no column {listed(missing)}. "
            f"An {layout.name} table needs {','.join(layout.required)}."
        )
    if repeated := [name for name in layout.columns if names.count(name) > 1]:
        raise TableError(f"{source} has the column {listed(repeated)} more than once")
    known = [name in layout.columns for name in names]
    return table.set_axis(names, axis=1).loc[:, known].reindex(columns=list(layout.columns))


def _parse(table: pd.DataFrame, layout: Layout) -> None:
    decimal_mark = "," if values.marked(table[layout.scores[0]], ",").any() else "."
    for name in layout.texts:
        table[name] = values.texts(table[name])
    for name in layout.verbatim:
        table[name] = table[name].astype(object).fillna("")
    for name in layout.counts:
        table[name] = values.counts(table[name], decimal_mark)
    for name in layout.measures:
        table[name] = values.numbers(table[name], decimal_mark)
    for name in layout.shares:
        table[name] = values.shares(table[name])
    for name in layout.flags:
        table[name] = values.flags(table[name])
    table["strategy"] = values.choices(table["strategy"], STRATEGY_SUMMARIES)
    table["fine_tuning"] = values.choices(table["fine_tuning"], RECIPE_SUMMARIES)
    table["m"] = values.document_limits(table["m"], decimal_mark)
    values.refuse(table["k"], table["k"] == 0, "but must be at least 1")

    for name in layout.required:
        if name in layout.key and name != "m":
            empty = table[name] == "" if name in layout.texts else table[name].isna()
            values.refuse(table[name], empty, "but every row needs one")
            if name in layout.counts:
                table[name] = table[name].astype("int64")
    if "m" in layout.required and (blank := table["m"] == "").any():
        logger.warning(f"{blank.idxmax()}: an empty m is read as `{UNCONSTRAINED}`")
        table["m"] = table["m"].mask(blank, UNCONSTRAINED)
    if layout is ACTIVE:
        table[ANNOTATOR.name] = values.choices(table[ANNOTATOR.name], [ANNOTATOR.default])
        table[ANNOTATOR.name] = table[ANNOTATOR.name].replace("", ANNOTATOR.default)
    migrations.rename_former_default(table)
    if layout is ACTIVE:
        migrations.fill_missing_axes(table)

    runs = table.groupby(list(layout.run), dropna=False).ngroup().to_numpy()
    for name in layout.scores:
        table[name] = values.scores(table[name], runs)


def _without_unscored(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    unscored = table[layout.scores[0]].isna().to_numpy()
    if unscored.any():
        logger.warning(
            f"left out {counted(unscored.sum(), 'row')} with no {layout.scores[0]}; "
            f"the first is {table.index[unscored][0]}"
        )
    return table[~unscored]


def _without_repeats(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Keep the first of rows that agree. Rows that disagree are an error."""
    key = list(layout.key)
    repeats = table.duplicated(key).to_numpy()
    if not repeats.any():
        return table
    groups = table.groupby(key, dropna=False).ngroup().to_numpy()
    originals = np.unique(groups, return_index=True)[1][groups]
    for name in (*layout.scores, *layout.counts):
        column = table[name].to_numpy(float)
        differing = np.flatnonzero(np.abs(column - column[originals]) > 1e-9)
        if len(differing):
            row, original = differing[0], originals[differing[0]]
            cell = ", ".join(
                f"{part} {table[part].iloc[row]}" for part in key if part in layout.required
            )
            raise TableError(
                f"{table.index[row]} repeats {table.index[original]} ({cell}) with another "
                f"{name}: {column[row]:g} against {column[original]:g}. "
                "Remove one, or tell them apart by seed, model, fine_tuning, annotator or "
                "annotator_error."
            )
    row = repeats.argmax()
    logger.warning(
        f"left out {counted(repeats.sum(), 'repeated row')}; "
        f"the first is {table.index[row]}, which repeats {table.index[originals[row]]}"
    )
    return table[~repeats]
