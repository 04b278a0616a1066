"""Tables as CSV and LaTeX, and file names, in which a user's text stays text."""

import re
import unicodedata

import pandas as pd

from analysis.names import MINUS, NO_VALUE
from analysis.report.tables import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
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
        "±": r"$\pm$",
        MINUS: "$-$",
        NO_VALUE: "--",
        "\N{NO-BREAK SPACE}": "~",
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    frame = frame.assign(**{name: texts[name].map(_inert) for name in texts})
    return frame.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def to_latex(table: Table, subject: str = "") -> str:
    """A `table` environment that needs only the booktabs package."""

    def line(cells: list[str], strong: bool = False) -> str:
        escaped = (cell.translate(_LATEX) for cell in cells)
        return " & ".join(rf"\textbf{{{cell}}}" if strong else cell for cell in escaped) + r" \\"

    alignment = "l" * table.text_columns + "r" * (len(table.headers) - table.text_columns)
    caption = f"{subject}: {table.caption}" if subject else table.caption
    lines = [
        r"\begin{table*}",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(table.headers),
        r"\midrule",
        *(line(row, number in table.strong) for number, row in enumerate(table.rows)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def file_names(names: list[str]) -> dict[str, str]:
    """A distinct name for each, safe in any file system and as an HTML id.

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
