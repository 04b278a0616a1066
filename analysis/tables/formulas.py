"""Escapes names such as `=cmd`, which a spreadsheet would run, and reads them back."""

import re

import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with an apostrophe before each text that a spreadsheet would run as a formula."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    return frame.assign(**{name: texts[name].map(_escaped) for name in texts})


def _escaped(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescaped(cell: str) -> str:
    """A cell's text as it was before `without_formulas`.

    >>> [unescaped(str(_escaped(name))) for name in ("=cmd", "'=cmd", "'tis")]
    ['=cmd', "'=cmd", "'tis"]
    """
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
