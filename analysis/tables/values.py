"""Parses a table's columns, from what was typed to numbers and names. Raises `TableError`.

A column's index names the place that each value came from, for use in messages.
"""

import logging
import re
import unicodedata
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from analysis.errors import TableError
from analysis.names import UNCONSTRAINED
from coref.errors import SettingsError
from coref.parameters import join_call, split_call

logger = logging.getLogger(__name__)

_MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "\N{EN DASH}")
_NO_LIMIT = (UNCONSTRAINED, "inf", "infinity", "\N{INFINITY}", "unconstrained", "none")
_TRUE, _FALSE = ("true", "yes", "1"), ("false", "no", "0")
_PLAIN = re.compile(r"[0-9]+|0\.[0-9]+")
_LARGEST_COUNT = 2**53


def refuse(column: pd.Series, wrong: pd.Series | np.ndarray, problem: str) -> None:
    """Raise for the first value that is `wrong`, if any, with its place and the problem."""
    if wrong.any():
        place, value = next(iter(column[np.asarray(wrong)].items()))
        shown = "empty" if pd.isna(value) or value == "" else repr(str(value)[:40])
        raise TableError(f"{place}: {column.name} is {shown}, {problem}")


def texts(column: pd.Series) -> pd.Series:
    """Text with its spaces collapsed and accents composed, so that what looks alike is equal."""
    return _each(column, lambda text: unicodedata.normalize("NFC", " ".join(text.split())), object)


def _each(column: pd.Series, convert: Callable[[str], object], kind: type) -> pd.Series:
    """Convert each distinct value once. A missing value is converted as `""`."""
    codes, distinct = pd.factorize(column)
    converted: np.ndarray = np.array(
        [*(convert(str(v).strip()) for v in distinct.tolist()), convert("")], kind
    )
    return pd.Series(converted[codes], index=column.index, name=column.name, dtype=kind)


def marked(column: pd.Series, mark: str) -> pd.Series:
    """Which values were typed with a mark, such as a percent sign."""
    if pd.api.types.is_numeric_dtype(column):
        return pd.Series(False, index=column.index)
    return _each(column, lambda text: mark in text, bool)


def numbers(column: pd.Series, decimal_mark: str | None = None) -> pd.Series:
    """Finite numbers from 0 up, and NaN for an empty cell.

    With no `decimal_mark`, both marks are decimal. With one, the other may group thousands.
    """
    if pd.api.types.is_numeric_dtype(column):
        values = column.astype(float)
    else:
        values = _each(column, lambda text: _number(text, decimal_mark), float)
    refuse(column, np.isinf(values), "which is not a number")
    refuse(column, values < 0, "but cannot be negative")
    return values


def _number(text: str, decimal_mark: str | None) -> float:
    """The number in a cell: NaN if it is empty, and infinity if it holds anything else."""
    if _PLAIN.fullmatch(text):
        return float(text)
    if text.lower() in _MISSING:
        return np.nan
    text = text.replace("\N{MINUS SIGN}", "-").removeprefix("'")
    if decimal_mark is None:
        text = text.removesuffix("%")
    else:
        group = rf"[\s'\N{{RIGHT SINGLE QUOTATION MARK}}{',' if decimal_mark == '.' else '.'}]"
        if re.fullmatch(rf"[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal_mark}]\d*)?", text):
            text = re.sub(group, "", text)
    try:
        return np.inf if "_" in text else float(text.replace(",", "."))
    except ValueError:
        return np.inf


def counts(column: pd.Series, decimal_mark: str) -> pd.Series:
    """Whole numbers from 0 up, and NaN for an empty cell."""
    values = numbers(column, decimal_mark)
    refuse(column, values % 1 > 0, "but must be a whole number")
    refuse(column, values > _LARGEST_COUNT, "which is too large")
    return values


def scores(column: pd.Series, runs: np.ndarray) -> pd.Series:
    """Fractions, from a column in fractions or in points. `runs` numbers each row's run."""
    values = numbers(column)
    refuse(column, values > 100, "but a score lies from 0 to 1, or from 0 to 100 in points")
    in_points = (values > 1 + 1e-9) | marked(column, "%")
    if not in_points.any():
        return values
    doubtful = (values > 0) & ~in_points
    advice = "Give the whole column in one unit."
    if doubtful.sum() > in_points.sum():
        refuse(column, in_points, f"while most of the column is in fractions. {advice}")
    whole_run = doubtful & ~in_points.groupby(runs).transform("any")
    refuse(column, whole_run, f"while most of the column is in points. {advice}")
    if doubtful.any():
        place, value = next(iter(values[doubtful].items()))
        logger.warning(f"{place}: {column.name} is read as {value:g} points, like its neighbours")
    return (values / 100).round(15)


def shares(column: pd.Series) -> pd.Series:
    """Fractions, from values that are fractions or have a percent sign."""
    values = numbers(column)
    values = values.mask(marked(column, "%").to_numpy(), (values / 100).round(15).to_numpy())
    refuse(column, values > 1, "but must be a share from 0 to 1, or have a percent sign")
    return values


def flags(column: pd.Series) -> pd.Series:
    """Booleans, where an empty cell is false."""
    words = _each(column, lambda text: text.lower().removesuffix(".0"), object)
    refuse(column, ~words.isin([*_TRUE, *_FALSE, *_MISSING]), "but must be true or false")
    return words.isin(_TRUE)


def choices(column: pd.Series, built_in: Collection[str]) -> pd.Series:
    """Built-in names in their usual spelling, and parameters in their usual order."""

    def respelled(text: str) -> str:
        try:
            name, parameters = split_call(text)
        except SettingsError:  # Such as `mine (second try)`, which is a name like any other.
            return text
        usual = re.sub(r"[\s_]+", "-", name.lower())
        return join_call(usual if usual in built_in else name, parameters) if name else text

    return _each(column, respelled, object)


def document_limits(column: pd.Series, decimal_mark: str) -> pd.Series:
    """`"all"`, a whole number as text, or `""` for an empty cell."""
    unconstrained = _each(column, lambda text: text.lower() in _NO_LIMIT, bool)
    try:
        limits = counts(column.mask(unconstrained, ""), decimal_mark)
        refuse(column, limits == 0, "but must be at least 1")
    except TableError as error:
        raise TableError(f"{error}. Write `{UNCONSTRAINED}` for no limit.") from None
    return texts(limits.astype("Int64")).mask(unconstrained, UNCONSTRAINED)
