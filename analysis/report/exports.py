"""Tables as CSV and LaTeX, and file names, in which a user's text stays text."""

import re
import textwrap
import unicodedata

import pandas as pd

from analysis.names import MINUS, NO_VALUE
from analysis.report.tables import Table
from analysis.tables.formulas import without_formulas

_HEADER_WIDTH = 8
_TEXT_WIDTH = 160
"""Characters, shared among the columns, at which words are wrapped."""
_ROWS_A_PAGE = 24
_FITTED = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\usebox0"
)
"""Shrinks a table that is too wide, in a document that has the graphicx package."""
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "*": "{*}",
        MINUS: "$-$",
        NO_VALUE: "--",
        "\N{NO-BREAK SPACE}": "~",
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def to_csv(frame: pd.DataFrame) -> str:
    """CSV with six significant figures, in which no text is a formula."""
    return without_formulas(frame).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def to_latex(table: Table, subject: str = "") -> str:
    """`table*` environments, one for each page of rows, that need only the booktabs package."""

    def cell(column: int, lines: list[str], strong: bool = False, size: str = "") -> str:
        first, *rest = (line.translate(_LATEX) for line in lines)
        first = rf"\textbf{{{first}}}" if strong else first
        if not rest:
            return first
        side = "l" if column < table.text_columns else "r"
        stacked = r" \\ ".join([first, *(size + line for line in rest)])
        return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"

    def row(number: int) -> str:
        strong = number in table.strong
        cells = (
            cell(column, _wrap(text, width), strong)
            if column < table.text_columns
            else cell(column, table.lines(column, text), strong, size=r"\tiny ")
            for column, text in enumerate(table.rows[number])
        )
        return " & ".join(cells) + r" \\"

    width = _TEXT_WIDTH // len(table.headers)

    headers = (
        cell(n, _wrap(text, max(_HEADER_WIDTH, width // 2))) for n, text in enumerate(table.headers)
    )
    head = " & ".join(headers) + r" \\"
    alignment = "l" * table.text_columns + "r" * (len(table.headers) - table.text_columns)
    caption = (f"{subject}: {table.caption}" if subject else table.caption).translate(_LATEX)
    lines = []
    for first in range(0, len(table.rows), _ROWS_A_PAGE):
        lines += [
            r"\begin{table*}",
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{caption}{' (continued)' * bool(first)}}}",
            rf"\sbox0{{\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            head,
            r"\midrule",
            *map(row, range(len(table.rows))[first : first + _ROWS_A_PAGE]),
            r"\bottomrule",
            r"\end{tabular}}",
            _FITTED,
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]


def file_names(names: list[str]) -> dict[str, str]:
    """Map each name to a distinct one that is safe in any file system and as an HTML id.

    >>> list(file_names(["../Café notes", "cafe_notes", "病历"]).values())
    ['cafe-notes', 'cafe-notes-2', 'domain']
    """
    chosen: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        candidate = stem = re.sub(r"[^a-z0-9]+", "-", plain)[:60].strip("-") or "domain"
        copies = 1
        while candidate in chosen.values():
            copies += 1
            candidate = f"{stem}-{copies}"
        chosen[name] = candidate
    return chosen
