"""Plain text: any file that shows no structure. A file is one document, with no mentions."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from coref.document import Document
from coref.formats.input_file import InputFile
from coref.formats.raw.characters import read_raw

TABLE = "a table, with no column of coreference brackets"

_OPENINGS = {
    "XML or HTML": re.compile(
        r"\s*<(?:\?xml|!(?i:doctype)|([\w:-]++)[^<>]*+>(?=(?s:.*)</\1>\s*\Z))"
    ),
    "RTF": re.compile(r"\{\\rtf"),
    "WebAnno TSV 2, which must be exported again as TSV 3": re.compile(
        r"\s*# *(?:de\.tudarmstadt|webanno\.custom)\."
    ),
}
_ROWS = {
    "JSON records among other lines": re.compile(r"\s*\{\s*\".*\},?\s*"),
    "brat annotations, which belong in NAME.ann beside NAME.txt": re.compile(
        r"T\d+\t\S+ \d+ [\d ;]+\t.*|[RE]\d+\t\S+ \w+:\w+.*"
    ),
}
_TAGGED_WORD = re.compile(r"\S+(?:\s+\S+){0,9}\s+(?:O|[BIES]-[\w-]+)\s*")
_COLUMN_NAME = re.compile(r"[^\W\d][\w.-]*")


def recognises(file: InputFile) -> bool:
    return structure_of(file) is None


def read(file: InputFile) -> Iterator[Document]:
    yield read_raw(file, 1, file.name, file.text)


def structure_of(file: InputFile) -> str | None:
    """What a file seems to be, in words for a message, or None if it is prose."""
    rows = file.first_rows
    for kind, opening in _OPENINGS.items():
        if opening.match(file.text):
            return kind
    for kind, row in _ROWS.items():
        if rows and 2 * sum(bool(row.fullmatch(one)) for one in rows) >= len(rows):
            return kind
    if len(rows) > 2 and sum(bool(_TAGGED_WORD.fullmatch(one)) for one in rows) > 0.8 * len(rows):
        return "a word a line, with tags that are not coreference"
    if any(_is_table(file, delimiter) for delimiter in "\t,;"):
        return TABLE
    return None


def _is_table(file: InputFile, delimiter: str) -> bool:
    """Whether the rows have one width, and column names or a word a cell, unlike a note's."""
    try:
        rows = list(csv.reader(file.first_rows, delimiter=delimiter))
    except csv.Error:
        return False
    if len(rows) < 2:
        return False
    [(width, alike)] = Counter(map(len, rows)).most_common(1)
    if width < 2 or alike < 0.7 * len(rows):
        return False
    if len(rows[0]) == width and all(map(_COLUMN_NAME.fullmatch, rows[0])):
        return True
    words = sum(len(row) == width and " " not in "".join(row) for row in rows)
    return delimiter == "\t" and len(rows) > 2 and words >= 0.9 * len(rows)
