"""What the first rows of a table show: its delimiter, its column names, its text and its ids."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

Row = Sequence[str]

FIRST_ROWS = 200
ONE_COLUMN = "\x1f"
"""The delimiter of a file with one column, whose commas are all punctuation."""

_TITLE_ROWS = 10
_ID_NAMES = ("doc key", "doc id", "id", "document id")
_SENTENCE = re.compile(r"\w\W* .*\w[.!?]\W*$|[\u3002\uff01\uff1f]", re.DOTALL)
_LETTER = re.compile(r"[^\W\d_]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{8}")


@dataclass(frozen=True)
class TableLayout:
    """Where a table's parts are. Rows and columns are numbered from 0."""

    rows: Sequence[Row]
    """The first rows that are not blank."""
    wanted: str | None = None
    """The name of the column of text, or its number from 1, if the user gave one."""

    @property
    def text_name(self) -> str:
        return _plain(self.wanted or "text")

    @cached_property
    def header(self) -> int | None:
        """Which row has the column names. Any above it are a title."""
        for index, row in enumerate(self.rows[:_TITLE_ROWS]):
            titles = (reach(one) < reach(row) or _is_title(one) for one in self.rows[:index])
            if self.text_name in map(_plain, row) and all(titles):
                return index
        if not self.rows or not self._are_names(self._first_full):
            return None
        return self._first_full

    @property
    def start(self) -> int:
        """Which row is the first document."""
        return self._first_full if self.header is None else self.header + 1

    @property
    def names(self) -> Row:
        return [] if self.header is None else self.rows[self.header]

    @cached_property
    def width(self) -> int:
        return len(self.names) or max(map(len, self.rows), default=0)

    @property
    def named_text(self) -> list[int]:
        """The columns that have the wanted name or number, or else the name `text`."""
        wanted = self.text_name
        named = [column for column, name in enumerate(self.names) if _plain(name) == wanted]
        return named or [column for column in range(self.width) if str(column + 1) == wanted]

    @property
    def prose(self) -> list[int]:
        """The columns in which at least a third of the filled cells are prose."""
        columns = enumerate(map(self._cells, range(self.width)))
        return [n for n, cells in columns if 3 * sum(map(_is_prose, cells)) >= max(1, len(cells))]

    @property
    def id_column(self) -> int | None:
        """The column called `id` or the like, or else the first like `Note ID` with no repeats."""
        names = list(map(_plain, self.names))
        if known := [names.index(name) for name in _ID_NAMES if name in names]:
            return known[0]
        ids = [n for n, name in enumerate(names) if name.endswith(" id")] if names else [0]
        return next((n for n in ids if len(set(self._cells(n))) == len(self._cells(n)) > 0), None)

    @property
    def is_evident(self) -> bool:
        """Whether a text file is this table beyond doubt, and not a note or a word a line."""
        body, names = self.rows[self.start :], [name for name in self.names if name.strip()]
        if not body or not names or not all(map(_LETTER.search, names)):
            return False
        if self.width == 1:
            return self.header == 0 and _plain(names[0]) == self.text_name
        if self.named_text:
            return 2 * sum(len(row) > 1 for row in body) >= len(body)
        has_note_above = any(_SENTENCE.search(row[0]) for row in self.rows[: self.header])
        is_regular = sum(len(row) == self.width for row in body) >= 0.75 * len(body)
        # A form, too, has two columns: its fields, and what was written in them.
        may_be_form = self.width == 2 and not all(re.search(r"\d", one) for one in self._cells(0))
        is_brief = all(len(name.split()) <= (1 if may_be_form else 4) for name in names)
        return bool(self.prose) and is_regular and is_brief and not has_note_above

    @cached_property
    def _first_full(self) -> int:
        """The first row that reaches as far as most do."""
        usual = Counter(map(reach, self.rows)).most_common(1)[0][0] if self.rows else 0
        top = enumerate(self.rows[:_TITLE_ROWS])
        return next((index for index, row in top if reach(row) >= usual), 0)

    def _are_names(self, index: int) -> bool:
        """Whether a row names the columns. Questions may; numbers, statements and speakers not."""
        row, below = self.rows[index], self.rows[index + 1 :]
        if reach(row) == 1:
            return len(row[0].split()) < 3 and not _is_prose(row[0])
        returns = row[0].strip() and any(one[0] == row[0] and one != row for one in below)
        is_numbered = re.search(r"\d", row[0]) and not row[0].startswith("Unnamed")
        states = any(_is_statement(cell) for cell in row)
        return not (returns or is_numbered or states)

    def _cells(self, column: int) -> list[str]:
        cells = (row[column] for row in self.rows[self.start :] if column < len(row))
        return [cell for cell in cells if cell.strip()]


def delimited(text: str, wanted: str | None) -> tuple[str, TableLayout]:
    """The delimiter that fits the start of a text file best, and the layout that it gives."""
    layouts = {one: TableLayout(_first_rows(text, one), wanted) for one in (*"\t;|,", ONE_COLUMN)}
    best = max(layouts, key=lambda one: _fit(layouts[one], one))
    return best, layouts[best]


def is_filled(row: Row) -> bool:
    return any(cell.strip() for cell in row)


def _first_rows(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):
        for row in filter(is_filled, csv.reader(io.StringIO(text[:200_000]), delimiter=delimiter)):
            rows.append(row)
            if len(rows) == FIRST_ROWS:
                break
    return rows


def _fit(layout: TableLayout, delimiter: str) -> tuple[bool, float]:
    """Rank a delimiter: by whether it shows the text column's name, then by how even rows are."""
    has_name = layout.text_name in map(_plain, layout.names)
    if delimiter == ONE_COLUMN:
        return has_name, 0
    wide = [row for row in layout.rows if len(row) > 1]
    if has_name and layout.width > 1:
        return True, 1
    if not wide or 2 * len(wide) < len(layout.rows):
        return False, -1
    # In prose, a space follows a comma.
    tight = [not any(cell.startswith(" ") for cell in row[1:]) for row in wide]
    is_padded_header = len(layout.names) > 1 and all(len(n.split()) == 1 for n in layout.names)
    if not (delimiter == "\t" or tight[0] or is_padded_header or 2 * sum(tight) >= len(wide)):
        return False, -1
    return False, Counter(map(len, wide)).most_common(1)[0][1] / len(layout.rows)


def _plain(name: str) -> str:
    """A column's name in lower case, with spaces between its words.

    >>> _plain(" Note_ID"), _plain("noteId")
    ('note id', 'note id')
    """
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]$)|[-_]", " ", name.strip())
    return " ".join(spaced.casefold().split())


def reach(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return max((n for n, cell in enumerate(row, start=1) if cell.strip()), default=0)


def _is_title(row: Row) -> bool:
    return reach(row) == 1 and not _is_statement(row[0])


def _is_statement(cell: str) -> bool:
    is_question = cell.rstrip().endswith(("?", ":"))
    is_short = cell.rstrip().lower().endswith((" no.", " nr."))
    return not is_question and not is_short and _is_prose(cell, fewest_words=7)


def _is_prose(cell: str, fewest_words: int = 4) -> bool:
    start = cell.strip()[:300]
    if start.startswith(("{", "[{")):
        return False
    words = sum(bool(_LETTER.search(word)) for word in start.split())
    return words >= fewest_words or bool(_SENTENCE.search(start) or _UNSPACED.search(start))
