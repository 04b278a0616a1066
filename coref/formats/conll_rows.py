"""The rows of the CoNLL-2012 family: their columns, and the evidence that they are rows at all."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from coref.formats.brackets import Bracket
from coref.formats.input_file import InputFile

_ENTITY = r"(?:[a-z_]*+[0-9]++\*|(?:[A-Za-z_]++-?+)*+[0-9]++)"
_BRACKET = re.compile(rf"(\(?)({_ENTITY})(\)?)")
_COREFERENCE = re.compile(rf"[-_]|(?:(?:\({_ENTITY}\)?+|{_ENTITY}\))\|?+)++")
_WITH_BARE_IDS = re.compile(rf"(?:\(?+{_ENTITY}\)?+\|?+)++")
_YEAR = re.compile(r"\([12][0-9]{3}\)")
TOUCHING = re.compile(rf"(?<![(\w-])({_ENTITY})\).*\(\1(?![0-9)])")
_SPACED_COLUMNS = re.compile(r"  |^[0-9]+ | [0-9]+ ")
_NO_WORD = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")


class Row(NamedTuple):
    line: int
    fields: list[str]
    after_blank: bool


class Layout(NamedTuple):
    word: int
    numbers: tuple[int, ...]
    """The columns before the word that hold numbers. The last is the word's index."""

    def fits(self, row: Row) -> bool:
        return len(row.fields) > self.word + 1 and all(
            row.fields[column].isdecimal() and len(row.fields[column]) < 10
            for column in self.numbers
        )

    def words_covered(self, row: Row) -> int | None:
        """For a row that is no word: 2 for the multiword row `3-4`, 0 for the empty node `3.1`."""
        index = row.fields[self.numbers[-1] :][:1] if self.numbers else []
        if not (found := _NO_WORD.fullmatch("".join(index))):
            return None
        return max(0, int(found[3]) - int(found[1]) + 1) if found[2] == "-" else 0


ID_PART_INDEX = Layout(3, (1, 2))
ID_INDEX = Layout(2, (1,))
_INDEX = Layout(1, (0,))
_WORD_FIRST = Layout(0, ())


def coreference_column(line: str) -> str | None:
    """The last field of a line that could be a row."""
    fields = fields_of(line)
    if len(fields) > 1 and (not fields[-1] or _COREFERENCE.fullmatch(fields[-1])):
        return fields[-1]
    return None


def ends_in_brackets(row: str) -> bool:
    _, *fields = row.split()
    return bool(fields) and fields[-1] not in "-_" and bool(_COREFERENCE.fullmatch(fields[-1]))


def end_in_coreference(rows: list[str]) -> bool:
    found = sum(coreference_column(row) is not None for row in rows)
    return found > 0 and 2 * found >= len(rows)


def are_columns(rows: list[str]) -> bool:
    """Whether rows with no header are CoNLL. Notes too have lines that end in a tab or "(1998)"."""
    if not end_in_coreference(rows):
        return False
    split = [Row(0, fields_of(row), False) for row in rows]
    cells = [coreference_column(row) for row in rows]
    brackets = [cell for cell in cells if cell and cell not in "-_" and not _YEAR.fullmatch(cell)]
    has_blanks = "-" in cells or "_" in cells
    for layout in (ID_PART_INDEX, ID_INDEX, _INDEX):
        indices = [int(row.fields[layout.numbers[-1]]) for row in split if layout.fits(row)]
        counted = sum(later == earlier + 1 for earlier, later in pairwise(indices))
        if counted and 2 * counted >= len(rows) - 1 and (has_blanks or layout == ID_PART_INDEX):
            return True
    [(_, alike)] = Counter(len(row.fields) for row in split).most_common(1)
    if 4 * alike < 3 * len(rows):
        return False
    if all("\t" in row for row in rows):
        damaged = any(row.fields[-1].startswith("(") for row in split)
        return bool(brackets) or (has_blanks and (damaged or all(cells)))
    is_open = any(cell.count("(") != cell.count(")") for cell in brackets)
    return is_open or (bool(brackets) and (has_blanks or ID_PART_INDEX.fits(split[0])))


def fields_of(line: str) -> list[str]:
    """A row's columns. A tab at its end gives an empty last one."""
    if " " not in line:
        return line.lstrip("\t").split("\t")
    content = line.strip(" \t")
    fields = [field.strip(" ") for field in content.split("\t")]
    # Between tabs, a space belongs to its word, unless spaces are seen to separate columns too.
    _, space, tail = fields[-1].rpartition(" ")
    has_title = len(fields) > 3 and fields[1].isdecimal()
    if (
        "\t" not in line
        or (_SPACED_COLUMNS.search(fields[0]) and not has_title)
        or (space and _COREFERENCE.fullmatch(tail))
    ):
        fields = [field for field in content.replace("\t", " ").split(" ") if field]
    return [*fields, ""] if line.rstrip(" ").endswith("\t") else fields


def start_with_words(rows: list[Row]) -> bool:
    """Whether rows such as `Ann 0 0 NNP -` have the word first, and not a document's id.

    An id stays the same as the numbers change, or else has a number in it.
    """
    counted = [
        (row.fields[0], following.fields[0])
        for row, following in pairwise(filter(ID_PART_INDEX.fits, rows))
        if following.fields[1:3] != row.fields[1:3]
    ]
    words = sum(one != other and not any(map(str.isdigit, one)) for one, other in counted)
    return 2 * words > len(counted)


def layout_of(rows: list[Row], file: InputFile) -> Layout:
    """The layout of most of the first rows, so that a damaged row is reported, not followed."""
    voters = rows[:50]
    has_id = len(voters) > 1 and len({row.fields[0] for row in voters}) == 1
    with_ids = [ID_PART_INDEX] * (not start_with_words(voters)) + [ID_INDEX] * has_id
    for layout in (*with_ids, _INDEX, _WORD_FIRST):
        if 2 * sum(map(layout.fits, voters)) >= len(voters):
            break
    if layout == _WORD_FIRST and has_id and len(voters) > 3 and len(voters[0].fields) > 2:
        raise file.error(
            rows[0].line, "cannot tell which column is the word; use id, part, index, word"
        )
    for row in rows:
        if not layout.fits(row) and layout.words_covered(row) is None:
            raise file.error(
                row.line,
                f"this row lacks a column: the word belongs in column {layout.word + 1}, "
                "and coreference in the last",
            )
    return layout


def sentence_starts(rows: list[Row], layout: Layout) -> list[bool]:
    """Where words are numbered within sentences, the numbers outrank the blank lines."""
    indices = [int(row.fields[layout.numbers[-1]]) for row in rows] if layout.numbers else []
    steps = [later - earlier for earlier, later in pairwise(indices)]
    if 1 in steps and min(steps) <= 0:
        return [True] + [
            (step <= 0 and index <= 1) or (row.after_blank and step != 1)
            for row, index, step in zip(rows[1:], indices[1:], steps, strict=True)
        ]
    return [True] + [row.after_blank for row in rows[1:]]


def before_trailing_tabs(fields: list[str]) -> str:
    """An empty last field is LitBank's "no mention", or a stray tab after the real last field."""
    last = next(filter(None, reversed(fields)), "-")
    return last if _COREFERENCE.fullmatch(last) else "-"


def brackets_of(field: str, line: int, file: InputFile) -> list[Bracket]:
    if not _WITH_BARE_IDS.fullmatch(field):
        raise file.error(line, "the last column is not coreference, such as -, (1), (1 or 1)")
    found = _BRACKET.findall(field.replace("*", ""))
    return [Bracket(bool(opens), entity, bool(closes)) for opens, entity, closes in found]


def other_column_of_brackets(rows: list[Row], layout: Layout) -> int | None:
    """Its number, from 1."""
    columns = list(zip(*(row.fields for row in rows), strict=False))
    for index in range(layout.word + 1, len(columns)):
        cells = set(columns[index]) - {"-", "_", ""}
        are_brackets = all(_COREFERENCE.fullmatch(cell) and "*" not in cell for cell in cells)
        # A lemma column may repeat a word such as "(1)".
        if are_brackets and not cells <= set(columns[layout.word]):
            return index + 1
    return None
