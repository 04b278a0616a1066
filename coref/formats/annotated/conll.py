"""The CoNLL-2012 family: one word a row, with coreference in the last column."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, pairwise, zip_longest
from typing import NamedTuple

from coref.document import Document, Span
from coref.formats.annotated.brackets import (
    Bracket,
    BracketMatcher,
    brackets_by_word,
    fit_for_columns,
    without_empty_nodes,
)
from coref.formats.input_file import InputFile, stem

BOUNDARY = re.compile(r"#\s*(begin|end)\s+document(?!\w)(.*)", re.IGNORECASE)
NOBODY = ("-", "_", "*")
PART_ENDING = re.compile(r"(?:_part[0-9]+|@[0-9]+-[0-9]+){1,3}$")
"""How an id ends if it names a numbered part of a work, or a labelling project's excerpt."""

_BEGINNING = re.compile(r"^[ \t]*+#[ \t]*+begin[ \t]++document(?!\w)", re.IGNORECASE | re.MULTILINE)
_PART = re.compile(r"(.+)_part([1-9][0-9]{0,8})")
_SPEAKER_COLUMN = 9
_ONTONOTES_COLUMNS = 12
_TOUCHING_WARNING = (
    "words where one mention of a cluster ends and the next begins, "
    "whose brackets the official scorer pairs otherwise"
)
_ENTITY = r"(?:[a-z_]*+[0-9]++\*|(?:[A-Za-z_]++-?+)*+[0-9]++)"
_BRACKET = re.compile(rf"(\(?)({_ENTITY})(\)?)")
_COREFERENCE = re.compile(rf"[-_]|(?:(?:\({_ENTITY}\)?+|{_ENTITY}\))\|?+)++")
_WITH_BARE_IDS = re.compile(rf"(?:\(?+{_ENTITY}\)?+\|?+)++")
_YEAR = re.compile(r"\([12][0-9]{3}\)")
_TOUCHING = re.compile(rf"(?<![(\w-])({_ENTITY})\).*\(\1(?![0-9)])")
_SPACED_COLUMNS = re.compile(r"  |^[0-9]+ | [0-9]+ ")
_NO_WORD = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")

logger = logging.getLogger(__name__)


class _Row(NamedTuple):
    line: int
    fields: list[str]
    after_blank: bool


class _Columns(NamedTuple):
    word: int
    numbers: tuple[int, ...]
    """The columns before the word that hold numbers. The last is the word's index."""

    def fits(self, row: _Row) -> bool:
        return len(row.fields) > self.word + 1 and all(
            row.fields[column].isdecimal() and len(row.fields[column]) < 10
            for column in self.numbers
        )

    def words_covered(self, row: _Row) -> int | None:
        """For a row that is no word: 2 for the multiword row `3-4`, 0 for the empty node `3.1`."""
        index = row.fields[self.numbers[-1] :][:1] if self.numbers else []
        if not (found := _NO_WORD.fullmatch("".join(index))):
            return None
        return max(0, int(found[3]) - int(found[1]) + 1) if found[2] == "-" else 0


_ID_PART_INDEX = _Columns(3, (1, 2))
_ID_INDEX = _Columns(2, (1,))
_INDEX = _Columns(1, (0,))
_WORD_FIRST = _Columns(0, ())


@dataclass(frozen=True)
class _Original:
    """A document's lines, with its header and comments, and the clusters that they hold."""

    document: Document
    lines: list[str]
    row_lines: list[int]
    """The positions in `lines` of the words' rows, and then of any other rows."""
    has_header: bool
    has_plain_ids: bool
    """Whether its clusters are named by numbers alone, as the official scorer needs."""


def recognises(file: InputFile) -> bool:
    if _BEGINNING.search(file.text):
        return True
    named = "conll" in "".join(file.path.suffixes).lower()
    return _are_columns(file.first_rows) or (named and _end_in_coreference(file.first_rows))


def read(file: InputFile) -> Iterator[Document]:
    lines = file.lines
    has_headers = bool(_BEGINNING.search(file.text))
    header: tuple[int, str] | None = None
    rows: list[_Row] = []
    after_blank, title, first = False, "", 0
    for number, line in enumerate([*lines, "#end document"], start=1):
        content = line.strip(" \t")
        if not content:
            after_blank = True
        elif content[0] == "#" and (boundary := BOUNDARY.match(content)):
            begins = boundary[1].lower() == "begin"
            last = number - 1 if begins else _after_blanks(lines, number)
            if header:
                yield _document(*header, rows, file, slice(first, last), has_header=True)
            elif rows and has_headers and not _lost_their_header(rows, lines):
                file.repaired(rows[0].line, "lines between documents skipped", len(rows))
            elif rows:
                yield from _headless_documents(rows, file, range(first, last))
            first = last if header or rows else first
            title, part = _title_and_part(boundary[2], file) if begins else ("", 0)
            header, rows = (number, document_id(title, part)) if begins else None, []
        elif content[0] != "#" or _is_word_not_comment(line, rows):
            if " " in title and content.startswith((f"{title} ", f"{title}\t")):
                line = line.replace(title, "_", 1)
            rows.append(_Row(number, _fields_of(line), after_blank))
            after_blank = False
            if header:
                file.check_length(header[0], len(rows))


def write(documents: Sequence[Document]) -> Iterator[str]:
    """Yield the lines that each document was read from, or else OntoNotes' twelve columns."""
    touching = 0
    for document in fit_for_columns(documents):
        cells = ["|".join(brackets) for brackets in brackets_by_word(document, map(str, count()))]
        touching += sum(bool(_TOUCHING.search(cell)) for cell in cells if "|" in cell)
        numbered = _PART.fullmatch(document.id)
        name, part = (numbered[1], int(numbered[2])) if numbered else (document.id, 0)
        original = document.original
        if isinstance(original, _Original) and original.document.sentences == document.sentences:
            is_same = original.has_plain_ids and original.document.clusters == document.clusters
            lines = original.lines if is_same else _with_coreference(original, cells)
            has_header = original.has_header
        else:
            lines, has_header = list(_ontonotes_rows(document, name, part, cells)), False
        if not has_header:
            yield f"#begin document ({name}); part {part:03d}"
        yield from lines
        last = next(line for line in reversed(["#", *lines]) if line.strip())
        if not BOUNDARY.match(last.strip()):
            yield "#end document"
    if touching:
        logger.warning("%s: %d", _TOUCHING_WARNING, touching)


def _ontonotes_rows(document: Document, name: str, part: int, cells: list[str]) -> Iterator[str]:
    id_column, remaining = "_".join(name.split()) or "_", iter(cells)
    for sentence, speaker in zip(document.sentences, document.speakers, strict=True):
        annotations = "\t".join([*"-----", speaker or "-", "*"])
        for index, word in enumerate(sentence):
            yield f"{id_column}\t{part}\t{index}\t{word}\t{annotations}\t{next(remaining) or '-'}"
        yield ""


def _with_coreference(original: _Original, cells: list[str]) -> list[str]:
    """The same lines with another last column, and the file's own sign for "no mention"."""
    rows = [original.lines[index].rstrip(" ") for index in original.row_lines]
    if any(row.endswith("\t") and _ends_in_brackets(row) for row in rows):
        rows = [row.rstrip(" \t") for row in rows]
    starts = [max(row.rfind("\t"), row.rfind(" ")) + 1 for row in rows]
    used = Counter(row[start:] for row, start in zip(rows, starts, strict=True))
    nothing = max(("-", "_", ""), key=used.__getitem__)
    lines = original.lines.copy()
    for index, row, start, cell in zip_longest(original.row_lines, rows, starts, cells):
        blank = nothing if nothing or row[start - 1] == "\t" else "-"
        lines[index] = row[:start] + (cell or blank)
    return lines


def _lost_their_header(rows: list[_Row], lines: list[str]) -> bool:
    return len(rows) > 3 and _are_columns([lines[row.line - 1] for row in rows[:200]])


def _after_blanks(lines: list[str], index: int) -> int:
    return next((n for n in range(index, len(lines)) if lines[n].strip()), len(lines))


def _is_word_not_comment(line: str, rows: list[_Row]) -> bool:
    if coreference_column(line) is None:
        return False
    if "\t" in line or not line.lstrip().startswith("# "):
        return True
    return len(_fields_of(line)) in (2, len(rows[-1].fields) if rows else 2)


def _title_and_part(header: str, file: InputFile) -> tuple[str, int]:
    if "_" in header and not header.strip("_(); \t"):
        return stem(file.path), 0
    name, separator, tail = header.rpartition(";")
    part = re.fullmatch(r"(?:part\s*([0-9]{1,9}))?", tail.strip()) if separator else None
    name = (name if part else header).strip()
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1]
    return name, int(part[1] or 0) if part else 0


def document_id(name: str, part: int) -> str:
    """The id of a numbered part of a work. Part 0 has the work's own name."""
    return f"{name}_part{part}" if part else name


def _headless_documents(rows: list[_Row], file: InputFile, indices: range) -> Iterator[Document]:
    """With no `#begin document`, only the id and part columns can tell documents apart."""
    groups = [("", rows)]
    words = [row for row in rows if _ID_PART_INDEX.words_covered(row) is None]
    is_numbered = all(map(_ID_PART_INDEX.fits, words)) and all(map(_ID_INDEX.fits, rows))
    if is_numbered and not _start_with_words(rows[:50]):
        by_id = groupby(rows, lambda row: document_id(row.fields[0], int(row.fields[1])))
        groups = [(id, list(group)) for id, group in by_id]
    bounds = [indices.start, *(own[0].line - 1 for _, own in groups[1:]), indices.stop]
    for (id, own), (first, last) in zip(groups, pairwise(bounds), strict=True):
        yield _document(own[0].line, id, own, file, slice(first, last), has_header=False)


def _document(
    line: int, id: str, rows: list[_Row], file: InputFile, own: slice, has_header: bool
) -> Document:
    """Make a document of its rows. `own` is the slice of the file's lines that belong to it."""
    file.check_length(line, len(rows))
    columns = _columns_of(rows, file)
    words, others = _words_and_other_rows(rows, columns)
    sentences: list[list[str]] = []
    speakers = []
    for row, starts in zip(words, _sentence_starts(words, columns), strict=False):
        if starts:
            sentences.append([])
            named = columns == _ID_PART_INDEX and len(row.fields) >= _ONTONOTES_COLUMNS
            speaker = row.fields[_SPEAKER_COLUMN] if named else ""
            speakers.append("" if speaker in NOBODY else speaker)
        sentences[-1].append(row.fields[columns.word])
    spans = _spans(rows, columns, file)
    if not spans and (column := _other_column_of_brackets(words, columns)):
        file.unread_annotation(line, f"coreference is in column {column}, and belongs in the last")
    clusters = without_empty_nodes(spans.values(), line, file)
    read = file.document(line, id, sentences, speakers, clusters)
    if len(words) > 1 and set(read.words) <= set(NOBODY):
        file.repaired(line, f"documents whose words, in column {columns.word + 1}, are all blank")
    row_lines = [row.line - own.start - 1 for row in words + others]
    has_plain_ids = all(map(str.isdecimal, spans))
    original = _Original(read, file.lines[own], row_lines, has_header, has_plain_ids)
    return replace(read, original=original)


def _words_and_other_rows(rows: list[_Row], columns: _Columns) -> tuple[list[_Row], list[_Row]]:
    """Separate words from multiword rows and empty nodes, which pass on a blank line above."""
    words, others, after_blank = [], [], False
    for row in rows:
        if columns.fits(row):
            words.append(row._replace(after_blank=True) if after_blank else row)
            after_blank = False
        else:
            others.append(row)
            after_blank |= row.after_blank
    return words, [row for row in others if len(row.fields) > columns.word + 1]


def _spans(rows: list[_Row], columns: _Columns, file: InputFile) -> dict[str, list[Span]]:
    matcher, offset = BracketMatcher(file), 0
    for row in rows:
        covered = columns.words_covered(row)
        after_word = row.fields[columns.word + 1 :] or ["-"]
        mentions = after_word[-1] or _before_trailing_tabs(after_word)
        if mentions not in ("-", "_"):
            last = offset if covered is None else offset + covered - 1
            matcher.add(row.line, offset, last, _brackets_of(mentions, row.line, file))
            file.repaired(row.line, _TOUCHING_WARNING, bool(_TOUCHING.search(mentions)))
        offset += covered is None
    return matcher.finish()


def coreference_column(line: str) -> str | None:
    """The last field of a line, if it could be coreference, or else None."""
    fields = _fields_of(line)
    if len(fields) > 1 and (not fields[-1] or _COREFERENCE.fullmatch(fields[-1])):
        return fields[-1]
    return None


def _ends_in_brackets(row: str) -> bool:
    _, *fields = row.split()
    return bool(fields) and fields[-1] not in "-_" and bool(_COREFERENCE.fullmatch(fields[-1]))


def _end_in_coreference(rows: list[str]) -> bool:
    found = sum(coreference_column(row) is not None for row in rows)
    return found > 0 and 2 * found >= len(rows)


def _are_columns(rows: list[str]) -> bool:
    """Whether rows with no header are CoNLL. Notes too have lines that end in a tab or "(1998)"."""
    if not _end_in_coreference(rows):
        return False
    split = [_Row(0, _fields_of(row), False) for row in rows]
    cells = [coreference_column(row) for row in rows]
    brackets = [cell for cell in cells if cell and cell not in "-_" and not _YEAR.fullmatch(cell)]
    has_blanks = "-" in cells or "_" in cells
    for columns in (_ID_PART_INDEX, _ID_INDEX, _INDEX):
        indices = [int(row.fields[columns.numbers[-1]]) for row in split if columns.fits(row)]
        counted = sum(later == earlier + 1 for earlier, later in pairwise(indices))
        if counted and 2 * counted >= len(rows) - 1 and (has_blanks or columns == _ID_PART_INDEX):
            return True
    [(_, alike)] = Counter(len(row.fields) for row in split).most_common(1)
    if 4 * alike < 3 * len(rows):
        return False
    if all("\t" in row for row in rows):
        damaged = any(row.fields[-1].startswith("(") for row in split)
        return bool(brackets) or (has_blanks and (damaged or all(cells)))
    is_open = any(cell.count("(") != cell.count(")") for cell in brackets)
    return is_open or (bool(brackets) and (has_blanks or _ID_PART_INDEX.fits(split[0])))


def _fields_of(line: str) -> list[str]:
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


def _start_with_words(rows: list[_Row]) -> bool:
    """Whether rows such as `Ann 0 0 NNP -` have the word first, and not a document's id.

    An id stays the same as the numbers change, or else has a number in it.
    """
    counted = [
        (row.fields[0], following.fields[0])
        for row, following in pairwise(filter(_ID_PART_INDEX.fits, rows))
        if following.fields[1:3] != row.fields[1:3]
    ]
    words = sum(one != other and not any(map(str.isdigit, one)) for one, other in counted)
    return 2 * words > len(counted)


def _columns_of(rows: list[_Row], file: InputFile) -> _Columns:
    """The columns that fit most of the first rows. Raises CorpusError for a row that differs."""
    voters = rows[:50]
    has_id = len(voters) > 1 and len({row.fields[0] for row in voters}) == 1
    with_ids = [_ID_PART_INDEX] * (not _start_with_words(voters)) + [_ID_INDEX] * has_id
    for columns in (*with_ids, _INDEX, _WORD_FIRST):
        if 2 * sum(map(columns.fits, voters)) >= len(voters):
            break
    if columns == _WORD_FIRST and has_id and len(voters) > 3 and len(voters[0].fields) > 2:
        raise file.error(
            rows[0].line, "cannot tell which column is the word; use id, part, index, word"
        )
    for row in rows:
        if not columns.fits(row) and columns.words_covered(row) is None:
            raise file.error(
                row.line,
                f"this row lacks a column: the word belongs in column {columns.word + 1}, "
                "and coreference in the last",
            )
    return columns


def _sentence_starts(rows: list[_Row], columns: _Columns) -> list[bool]:
    """Whether each row starts a sentence. Word numbers, if there are any, outrank blank lines."""
    indices = [int(row.fields[columns.numbers[-1]]) for row in rows] if columns.numbers else []
    steps = [later - earlier for earlier, later in pairwise(indices)]
    if 1 in steps and min(steps) <= 0:
        return [True] + [
            (step <= 0 and index <= 1) or (row.after_blank and step != 1)
            for row, index, step in zip(rows[1:], indices[1:], steps, strict=True)
        ]
    return [True] + [row.after_blank for row in rows[1:]]


def _before_trailing_tabs(fields: list[str]) -> str:
    """The brackets before a stray tab, or else "-": LitBank's empty field means no mention."""
    last = next(filter(None, reversed(fields)), "-")
    return last if _COREFERENCE.fullmatch(last) else "-"


def _brackets_of(field: str, line: int, file: InputFile) -> list[Bracket]:
    if not _WITH_BARE_IDS.fullmatch(field):
        raise file.error(line, "the last column is not coreference, such as -, (1), (1 or 1)")
    found = _BRACKET.findall(field.replace("*", ""))
    return [Bracket(bool(opens), entity, bool(closes)) for opens, entity, closes in found]


def _other_column_of_brackets(rows: list[_Row], columns: _Columns) -> int | None:
    """The number, from 1, of a column after the word's that holds coreference brackets."""
    table = list(zip(*(row.fields for row in rows), strict=False))
    for index in range(columns.word + 1, len(table)):
        cells = set(table[index]) - {"-", "_", ""}
        are_brackets = all(_COREFERENCE.fullmatch(cell) and "*" not in cell for cell in cells)
        # A lemma column may repeat a word such as "(1)".
        if are_brackets and not cells <= set(table[columns.word]):
            return index + 1
    return None
