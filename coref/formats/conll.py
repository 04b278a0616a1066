"""The CoNLL-2012 family: one word a row, with coreference in the last column."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from coref.document import Document
from coref.formats.brackets import Bracket, BracketMatcher
from coref.formats.source import Source

BOUNDARY = re.compile(r"#\s*(begin|end)\s+document(?!\w)(.*)", re.IGNORECASE)

_ENTITY = r"[a-z_]*+[0-9]++\*?+"
_BRACKET = re.compile(rf"(\(?)({_ENTITY})(\)?)")
_COREFERENCE = re.compile(rf"[-_]|(?:(?:\({_ENTITY}\)?+|{_ENTITY}\))\|?+)++")
_NUMBERED = re.compile(r"(.*)_(0|[1-9][0-9]{0,2})", re.DOTALL)
_SPEAKER_COLUMN = 9
_ONTONOTES_COLUMNS = 12


class _Row(NamedTuple):
    line: int
    fields: list[str]
    starts_sentence: bool


def looks_like_row(line: str) -> bool:
    fields = _fields(line)
    return len(fields) > 1 and bool(_COREFERENCE.fullmatch(fields[-1]) or not fields[-1])


def read_conll(text: str, source: Source) -> Iterator[Document]:
    header: tuple[int, str] | None = None
    rows: list[_Row] = []
    after_blank = False
    for number, line in enumerate([*text.split("\n"), "#end document"], start=1):
        content = line.strip(" \t")
        if not content:
            after_blank = True
        elif content[0] == "#" and (boundary := BOUNDARY.match(content)):
            if rows or header:
                yield _document(*(header or (rows[0].line, "")), rows, source)
            begins = boundary[1].lower() == "begin"
            header, rows = (number, _document_id(boundary[2])) if begins else None, []
        elif content[0] != "#" or _is_word_not_comment(line, rows):
            rows.append(_Row(number, _fields(line), after_blank or not rows))
            source.check_length(number, len(rows))
            after_blank = False


def _is_word_not_comment(line: str, rows: list[_Row]) -> bool:
    if not looks_like_row(line):
        return False
    columns = len(_fields(line))
    return (
        "\t" in line
        or columns == 2
        or not line.lstrip().startswith("# ")
        or (bool(rows) and columns == len(rows[-1].fields))
    )


def _document_id(header: str) -> str:
    """`(name); part 002` is `name_2`, as in most jsonlines exports."""
    name, separator, part = header.rpartition(";")
    if not separator or not (match := re.fullmatch(r"(?:part\s*([0-9]{1,9}))?", part.strip())):
        name, number = header, None
    else:
        number = match[1]
    name = name.strip()
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1]
    return f"{name}_{int(number)}" if number else name


def _fields(line: str) -> list[str]:
    if "\t" in line and " " not in line:
        return line.lstrip("\t").split("\t")
    if "\t" in line:
        fields = [field.strip(" ") for field in line.lstrip(" \t").split("\t")]
        # Between tabs, a space belongs to its word, unless the row mixes both separators.
        if " " not in fields[-1] and not re.search(r"  |^[0-9]+ | [0-9]+$", fields[0]):
            return fields
    return [field for field in line.replace("\t", " ").split(" ") if field]


def _document(line: int, id: str, rows: list[_Row], source: Source) -> Document:
    column, counters = _layout(rows)
    sentences: list[list[str]] = []
    speakers = []
    matcher = BracketMatcher(source)
    for offset, (number, fields, starts_sentence) in enumerate(rows):
        if not _fits(fields, column, counters):
            raise source.error(
                number, f"expected a word in column {column + 1}, and coreference in a later one"
            )
        if starts_sentence:
            sentences.append([])
            named = column == 3 and len(fields) >= _ONTONOTES_COLUMNS
            speaker = fields[_SPEAKER_COLUMN] if named else ""
            speakers.append("" if speaker in ("-", "_", "*") else speaker)
        sentences[-1].append(fields[column])
        mentions = fields[-1] or _before_trailing_tabs(fields[column + 1 :])
        if mentions not in ("-", "_"):
            if not _COREFERENCE.fullmatch(mentions):
                raise source.error(
                    number, "the last column is not coreference, such as -, (1), (1 or 1)"
                )
            found = _BRACKET.findall(mentions.replace("*", ""))
            matcher.add(number, offset, offset, (Bracket(bool(a), b, bool(c)) for a, b, c in found))
    return source.document(line, id, sentences, speakers, matcher.finish().values())


def _layout(rows: list[_Row]) -> tuple[int, tuple[int, ...]]:
    """The word's column, and the columns of numbers before it. A damaged row is outvoted."""
    layouts: list[tuple[int, tuple[int, ...]]] = [(3, (1, 2)), (1, (0,))]
    if len(rows) > 1 and len({row.fields[0] for row in rows}) == 1:
        layouts.insert(1, (2, (1,)))
    voters = rows[:50]
    for layout in layouts:
        if 2 * sum(_fits(row.fields, *layout) for row in voters) >= len(voters):
            return layout
    return 0, ()


def _fits(fields: list[str], column: int, counters: tuple[int, ...]) -> bool:
    return len(fields) > column + 1 and all(fields[index].isdigit() for index in counters)


def _before_trailing_tabs(fields: list[str]) -> str:
    """An empty last field is LitBank's "no mention", or a stray tab after the real last field."""
    last = next(filter(None, reversed(fields)), "-")
    return last if _COREFERENCE.fullmatch(last) else "-"
