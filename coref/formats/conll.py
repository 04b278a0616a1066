"""The CoNLL-2012 family: one word a row, with coreference in the last column."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby, pairwise
from typing import NamedTuple

from coref.document import Document
from coref.formats.brackets import Bracket, BracketMatcher, brackets_by_word
from coref.formats.input_file import InputFile

BOUNDARY = re.compile(r"#\s*(begin|end)\s+document(?!\w)(.*)", re.IGNORECASE)
NOBODY = ("-", "_", "*")

_ENTITY = r"[a-z_]*+[0-9]++\*?+"
_BRACKET = re.compile(rf"(\(?)({_ENTITY})(\)?)")
_COREFERENCE = re.compile(rf"[-_]|(?:(?:\({_ENTITY}\)?+|{_ENTITY}\))\|?+)++")
_PART = re.compile(r"(.+)_part([1-9][0-9]{0,8})")
_SPACED_COLUMNS = re.compile(r"  |^[0-9]+ | [0-9]+ ")
_SPEAKER_COLUMN = 9
_ONTONOTES_COLUMNS = 12


class _Row(NamedTuple):
    line: int
    fields: list[str]
    after_blank: bool


class _Layout(NamedTuple):
    word: int
    numbers: tuple[int, ...]
    """The columns before the word that hold numbers. The last is the word's index."""

    def fits(self, row: _Row) -> bool:
        return len(row.fields) > self.word + 1 and all(
            row.fields[column].isdecimal() and len(row.fields[column]) < 10
            for column in self.numbers
        )


_ID_PART_INDEX = _Layout(3, (1, 2))
_ID_INDEX = _Layout(2, (1,))
_INDEX = _Layout(1, (0,))
_WORD_FIRST = _Layout(0, ())


def coreference_column(line: str) -> str | None:
    """The last field of a line that could be a row."""
    fields = _fields(line)
    if len(fields) > 1 and (not fields[-1] or _COREFERENCE.fullmatch(fields[-1])):
        return fields[-1]
    return None


def read_conll(text: str, file: InputFile) -> Iterator[Document]:
    header: tuple[int, str] | None = None
    rows: list[_Row] = []
    after_blank = False
    for number, line in enumerate([*text.split("\n"), "#end document"], start=1):
        content = line.strip(" \t")
        if not content:
            after_blank = True
        elif content[0] == "#" and (boundary := BOUNDARY.match(content)):
            if header:
                yield _document(*header, rows, file)
            elif rows:
                yield from _headless_documents(rows, file)
            begins = boundary[1].lower() == "begin"
            header, rows = (number, _header_id(boundary[2])) if begins else None, []
        elif content[0] != "#" or _is_word_not_comment(line, rows):
            rows.append(_Row(number, _fields(line), after_blank))
            after_blank = False
            if header:
                file.check_length(header[0], len(rows))


def write_conll(documents: Sequence[Document]) -> Iterator[str]:
    """Lines in OntoNotes' twelve columns."""
    for document in documents:
        numbered = _PART.fullmatch(document.id)
        name, part = (numbered[1], int(numbered[2])) if numbered else (document.id, 0)
        id_column = "_".join(name.split()) or "_"
        brackets = iter(brackets_by_word(document, map(str, count())))
        yield f"#begin document ({name}); part {part:03d}"
        for sentence, speaker in zip(document.sentences, document.speakers, strict=True):
            annotations = "\t".join([*"-----", speaker or "-", "*"])
            for index, word in enumerate(sentence):
                mentions = "|".join(next(brackets)) or "-"
                yield f"{id_column}\t{part}\t{index}\t{word}\t{annotations}\t{mentions}"
            yield ""
        yield "#end document"


def _is_word_not_comment(line: str, rows: list[_Row]) -> bool:
    if coreference_column(line) is None:
        return False
    if "\t" in line or not line.lstrip().startswith("# "):
        return True
    return len(_fields(line)) in (2, len(rows[-1].fields) if rows else 2)


def _header_id(header: str) -> str:
    name, separator, tail = header.rpartition(";")
    part = re.fullmatch(r"(?:part\s*([0-9]{1,9}))?", tail.strip()) if separator else None
    name = (name if part else header).strip()
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1]
    return _document_id(name, int(part[1] or 0) if part else 0)


def _document_id(name: str, part: int) -> str:
    return f"{name}_part{part}" if part else name


def _fields(line: str) -> list[str]:
    """A row's columns. A tab at its end gives an empty last one."""
    if " " not in line:
        return line.lstrip("\t").split("\t")
    content = line.strip(" \t")
    fields = [field.strip(" ") for field in content.split("\t")]
    # Between tabs, a space belongs to its word, unless spaces are seen to separate columns too.
    _, space, tail = fields[-1].rpartition(" ")
    if (
        "\t" not in line
        or _SPACED_COLUMNS.search(fields[0])
        or (space and _COREFERENCE.fullmatch(tail))
    ):
        fields = [field for field in content.replace("\t", " ").split(" ") if field]
    return [*fields, ""] if line.rstrip(" ").endswith("\t") else fields


def _headless_documents(rows: list[_Row], file: InputFile) -> Iterator[Document]:
    """With no `#begin document`, only the id and part columns can tell documents apart."""
    if all(map(_ID_PART_INDEX.fits, rows)):
        for id, group in groupby(rows, lambda row: _document_id(row.fields[0], int(row.fields[1]))):
            own_rows = list(group)
            yield _document(own_rows[0].line, id, own_rows, file)
    else:
        yield _document(rows[0].line, "", rows, file)


def _document(line: int, id: str, rows: list[_Row], file: InputFile) -> Document:
    file.check_length(line, len(rows))
    layout = _layout(rows, file)
    sentences: list[list[str]] = []
    speakers = []
    matcher = BracketMatcher(file)
    for offset, (row, starts) in enumerate(zip(rows, _sentence_starts(rows, layout), strict=False)):
        if starts:
            sentences.append([])
            named = layout == _ID_PART_INDEX and len(row.fields) >= _ONTONOTES_COLUMNS
            speaker = row.fields[_SPEAKER_COLUMN] if named else ""
            speakers.append("" if speaker in NOBODY else speaker)
        sentences[-1].append(row.fields[layout.word])
        mentions = row.fields[-1] or _before_trailing_tabs(row.fields[layout.word + 1 :])
        if mentions not in ("-", "_"):
            matcher.add(row.line, offset, offset, _brackets(mentions, row.line, file))
    return file.document(line, id, sentences, speakers, matcher.finish().values())


def _layout(rows: list[_Row], file: InputFile) -> _Layout:
    """The layout of most of the first rows, so that a damaged row is reported, not followed."""
    voters = rows[:50]
    has_id = len(voters) > 1 and len({row.fields[0] for row in voters}) == 1
    for layout in (_ID_PART_INDEX, *[_ID_INDEX] * has_id, _INDEX, _WORD_FIRST):
        if 2 * sum(map(layout.fits, voters)) >= len(voters):
            break
    if layout == _WORD_FIRST and has_id and len(voters) > 3 and len(voters[0].fields) > 2:
        raise file.error(
            rows[0].line, "cannot tell which column is the word; use id, part, index, word"
        )
    for row in rows:
        if not layout.fits(row):
            raise file.error(
                row.line,
                f"this row lacks a column: the word belongs in column {layout.word + 1}, "
                "and coreference in the last",
            )
    return layout


def _sentence_starts(rows: list[_Row], layout: _Layout) -> list[bool]:
    """Where words are numbered within sentences, the numbers outrank the blank lines."""
    indices = [int(row.fields[layout.numbers[-1]]) for row in rows] if layout.numbers else []
    steps = [later - earlier for earlier, later in pairwise(indices)]
    if 1 in steps and min(steps) <= 0:
        return [True] + [
            (step <= 0 and index <= 1) or (row.after_blank and step != 1)
            for row, index, step in zip(rows[1:], indices[1:], steps, strict=True)
        ]
    return [True] + [row.after_blank for row in rows[1:]]


def _before_trailing_tabs(fields: list[str]) -> str:
    """An empty last field is LitBank's "no mention", or a stray tab after the real last field."""
    last = next(filter(None, reversed(fields)), "-")
    return last if _COREFERENCE.fullmatch(last) else "-"


def _brackets(field: str, line: int, file: InputFile) -> list[Bracket]:
    if not _COREFERENCE.fullmatch(field):
        raise file.error(line, "the last column is not coreference, such as -, (1), (1 or 1)")
    found = _BRACKET.findall(field.replace("*", ""))
    return [Bracket(bool(opens), entity, bool(closes)) for opens, entity, closes in found]
