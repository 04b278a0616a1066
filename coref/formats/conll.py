"""The CoNLL-2012 family: one word a row, with coreference in the last column."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, pairwise, zip_longest

from coref.document import Document, Span
from coref.formats.brackets import (
    BracketMatcher,
    brackets_by_word,
    fit_for_columns,
    without_empty_nodes,
)
from coref.formats.conll_rows import (
    ID_INDEX,
    ID_PART_INDEX,
    TOUCHING,
    Layout,
    Row,
    are_columns,
    before_trailing_tabs,
    brackets_of,
    coreference_column,
    end_in_coreference,
    ends_in_brackets,
    fields_of,
    layout_of,
    other_column_of_brackets,
    sentence_starts,
    start_with_words,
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

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Original:
    """A document's lines, with its header and comments, and the clusters that they hold."""

    document: Document
    lines: list[str]
    row_lines: list[int]
    """Which lines are rows: those of the words, and then any others."""
    has_header: bool
    has_plain_ids: bool
    """Whether its clusters are named by numbers alone, as the official scorer needs."""


def recognises(file: InputFile) -> bool:
    if _BEGINNING.search(file.text):
        return True
    named = "conll" in "".join(file.path.suffixes).lower()
    return are_columns(file.first_rows) or (named and end_in_coreference(file.first_rows))


def read(file: InputFile) -> Iterator[Document]:
    lines = file.lines
    has_headers = bool(_BEGINNING.search(file.text))
    header: tuple[int, str] | None = None
    rows: list[Row] = []
    after_blank, title, first = False, "", 0
    for number, line in enumerate([*lines, "#end document"], start=1):
        content = line.strip(" \t")
        if not content:
            after_blank = True
        elif content[0] == "#" and (boundary := BOUNDARY.match(content)):
            begins = boundary[1].lower() == "begin"
            last = number - 1 if begins else _after_blanks(lines, number)
            if header:
                yield _document(*header, rows, file, lines[first:last], first, has_header=True)
            elif rows and has_headers and not _lost_their_header(rows, lines):
                file.repaired(rows[0].line, "lines between documents skipped", len(rows))
            elif rows:
                yield from _headless_documents(rows, file, lines, range(first, last))
            first = last if header or rows else first
            title, part = _title_and_part(boundary[2], file) if begins else ("", 0)
            header, rows = (number, document_id(title, part)) if begins else None, []
        elif content[0] != "#" or _is_word_not_comment(line, rows):
            if " " in title and content.startswith((f"{title} ", f"{title}\t")):
                line = line.replace(title, "_", 1)
            rows.append(Row(number, fields_of(line), after_blank))
            after_blank = False
            if header:
                file.check_length(header[0], len(rows))


def write(documents: Sequence[Document]) -> Iterator[str]:
    """The lines that a document was read from, or else OntoNotes' twelve columns."""
    touching = 0
    for document in fit_for_columns(documents):
        cells = ["|".join(brackets) for brackets in brackets_by_word(document, map(str, count()))]
        touching += sum(bool(TOUCHING.search(cell)) for cell in cells if "|" in cell)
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
    if any(row.endswith("\t") and ends_in_brackets(row) for row in rows):
        rows = [row.rstrip(" \t") for row in rows]
    starts = [max(row.rfind("\t"), row.rfind(" ")) + 1 for row in rows]
    used = Counter(row[start:] for row, start in zip(rows, starts, strict=True))
    nothing = max(("-", "_", ""), key=used.__getitem__)
    lines = original.lines.copy()
    for index, row, start, cell in zip_longest(original.row_lines, rows, starts, cells):
        blank = nothing if nothing or row[start - 1] == "\t" else "-"
        lines[index] = row[:start] + (cell or blank)
    return lines


def _lost_their_header(rows: list[Row], lines: list[str]) -> bool:
    return len(rows) > 3 and are_columns([lines[row.line - 1] for row in rows[:200]])


def _after_blanks(lines: list[str], index: int) -> int:
    return next((n for n in range(index, len(lines)) if lines[n].strip()), len(lines))


def _is_word_not_comment(line: str, rows: list[Row]) -> bool:
    if coreference_column(line) is None:
        return False
    if "\t" in line or not line.lstrip().startswith("# "):
        return True
    return len(fields_of(line)) in (2, len(rows[-1].fields) if rows else 2)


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
    return f"{name}_part{part}" if part else name


def _headless_documents(
    rows: list[Row], file: InputFile, lines: list[str], indices: range
) -> Iterator[Document]:
    """With no `#begin document`, only the id and part columns can tell documents apart."""
    groups = [("", rows)]
    words = [row for row in rows if ID_PART_INDEX.words_covered(row) is None]
    is_numbered = all(map(ID_PART_INDEX.fits, words)) and all(map(ID_INDEX.fits, rows))
    if is_numbered and not start_with_words(rows[:50]):
        by_id = groupby(rows, lambda row: document_id(row.fields[0], int(row.fields[1])))
        groups = [(id, list(group)) for id, group in by_id]
    bounds = [indices.start, *(own[0].line - 1 for _, own in groups[1:]), indices.stop]
    for (id, own), (first, last) in zip(groups, pairwise(bounds), strict=True):
        yield _document(own[0].line, id, own, file, lines[first:last], first, has_header=False)


def _document(
    line: int,
    id: str,
    rows: list[Row],
    file: InputFile,
    lines: list[str],
    first: int,
    has_header: bool,
) -> Document:
    """`lines` are the document's own, and follow the `first` lines of the file."""
    file.check_length(line, len(rows))
    layout = layout_of(rows, file)
    words, others = _words_and_other_rows(rows, layout)
    sentences: list[list[str]] = []
    speakers = []
    for row, starts in zip(words, sentence_starts(words, layout), strict=False):
        if starts:
            sentences.append([])
            named = layout == ID_PART_INDEX and len(row.fields) >= _ONTONOTES_COLUMNS
            speaker = row.fields[_SPEAKER_COLUMN] if named else ""
            speakers.append("" if speaker in NOBODY else speaker)
        sentences[-1].append(row.fields[layout.word])
    spans = _spans(rows, layout, file)
    if not spans and (column := other_column_of_brackets(words, layout)):
        file.unread_annotation(line, f"coreference is in column {column}, and belongs in the last")
    clusters = without_empty_nodes(spans.values(), line, file)
    read = file.document(line, id, sentences, speakers, clusters)
    if len(words) > 1 and set(read.words) <= set(NOBODY):
        file.repaired(line, f"documents whose words, in column {layout.word + 1}, are all blank")
    row_lines = [row.line - first - 1 for row in words + others]
    original = _Original(read, lines, row_lines, has_header, all(map(str.isdecimal, spans)))
    return replace(read, original=original)


def _words_and_other_rows(rows: list[Row], layout: Layout) -> tuple[list[Row], list[Row]]:
    """Multiword rows and empty nodes are no words. A blank line above one passes to the next."""
    words, others, after_blank = [], [], False
    for row in rows:
        if layout.fits(row):
            words.append(row._replace(after_blank=True) if after_blank else row)
            after_blank = False
        else:
            others.append(row)
            after_blank |= row.after_blank
    return words, [row for row in others if len(row.fields) > layout.word + 1]


def _spans(rows: list[Row], layout: Layout, file: InputFile) -> dict[str, list[Span]]:
    matcher, offset = BracketMatcher(file), 0
    for row in rows:
        covered = layout.words_covered(row)
        after_word = row.fields[layout.word + 1 :] or ["-"]
        mentions = after_word[-1] or before_trailing_tabs(after_word)
        if mentions not in ("-", "_"):
            last = offset if covered is None else offset + covered - 1
            matcher.add(row.line, offset, last, brackets_of(mentions, row.line, file))
            file.repaired(row.line, _TOUCHING_WARNING, bool(TOUCHING.search(mentions)))
        offset += covered is None
    return matcher.finish()
