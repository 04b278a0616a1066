"""Reads a results table from a CSV file, however a spreadsheet saved it."""

import csv
import itertools
import os

import pandas as pd

from analysis.errors import TableError
from analysis.tables.formulas import unescaped
from analysis.tables.layouts import ACTIVE, ONLINE, Layout, column_name
from analysis.tables.tidy import PLACE, tidy
from coref.formats import read_text

_DELIMITERS = ",;\t|"
_TITLE_LINES = 100
_LONGEST_HEADER = 20_000


def read_results(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read an active-learning or an online table. Scores come back as fractions.

    The index names each row's file and line.
    """
    lines = [f"{line}\n" for line in read_text(path, error=TableError).split("\n")]
    start, delimiter, layout = _find_header(lines, str(path))
    return tidy(_read_rows(lines, start, delimiter, str(path)), layout, str(path))


def _find_header(lines: list[str], source: str) -> tuple[int, str, Layout]:
    """The line, delimiter and layout that give the most required columns."""
    most, best = 1, None
    for (number, line), delimiter in itertools.product(
        enumerate(lines[:_TITLE_LINES]), _DELIMITERS
    ):
        names = {column_name(cell) for cell in line[:_LONGEST_HEADER].split(delimiter)}
        for layout in (ACTIVE, ONLINE):
            found = len(names.intersection(layout.required))
            if found == len(layout.required):
                return number, delimiter, layout
            if found > most:
                most, best = found, (number, delimiter, layout)
    if best is None:
        raise TableError(
            f"{source} has no header in its first {_TITLE_LINES} lines. "
            f"A results table is a CSV file with the columns {','.join(ACTIVE.required)}."
        )
    return best


def _read_rows(lines: list[str], start: int, delimiter: str, source: str) -> pd.DataFrame:
    # A cell of document counts can pass the csv module's limit, which is shared by the process.
    csv.field_size_limit(max(csv.field_size_limit(), *map(len, lines)))
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    rows, places = [], []
    last_line = start
    try:
        header = next(reader)
        while header and not header[-1].strip():
            header.pop()
        last_line += reader.line_num
        for row in reader:
            place, last_line = f"{source}, line {last_line + 1}", start + reader.line_num
            if not any(map(str.strip, row)) or row[: len(header)] == header:
                continue
            if len(row) == 1 and row[0].startswith("#"):
                continue
            if len(row) < len(header) or any(map(str.strip, row[len(header) :])):
                raise TableError(
                    f"{place} has {len(row)} cells, but the header has {len(header)}. Look for "
                    f"a row cut short, a note among the rows, or a {delimiter!r} outside quotes."
                )
            rows.append([unescaped(cell) for cell in row[: len(header)]])
            places.append(place)
    except csv.Error as error:
        raise TableError(f"{source}, line {last_line + 1}: {error}. Is a quote open?") from None
    return pd.DataFrame(rows, columns=header, index=pd.Index(places, name=PLACE), dtype=object)
