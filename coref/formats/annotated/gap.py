"""GAP: a table in which each row says which of two names a pronoun refers to.

No other link is labelled, so a row's document has no clusters. Its `original` is a `GapExample`.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from coref.document import Document, Span
from coref.errors import CorpusError
from coref.formats.input_file import InputFile
from coref.formats.raw.characters import read_raw
from coref.formats.raw.tokeniser import RawText, Stretch, as_raw

_MENTIONS = ("pronoun", "a", "b")
_COLUMNS = ("text", *_MENTIONS, *(f"{name}-offset" for name in _MENTIONS), "a-coref", "b-coref")
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True, kw_only=True)
class GapExample(RawText):
    """A row's text, with its pronoun and its two names."""

    pronoun: Span
    names: tuple[Span, Span]
    answers: tuple[bool, bool]
    """Whether the pronoun refers to each name. It may refer to neither."""


def recognises(file: InputFile) -> bool:
    return any("pronoun-offset" in row.lower() and "\t" in row for row in file.first_rows[:1])


def read(file: InputFile) -> Iterator[Document]:
    table = csv.reader(io.StringIO(file.text), delimiter="\t")
    rows = (row for row in table if "".join(row).strip() and not row[0].startswith("#"))
    try:
        header = [name.strip().lower() for name in next(rows, [])]
        if missing := [name for name in _COLUMNS if name not in header]:
            raise file.error(table.line_num, f"GAP's table needs the column {missing[0]}")
        for row in rows:
            if len(row) < len(header) or "".join(row[len(header) :]).strip():
                cause = f"the row has {len(row)} fields, and the header {len(header)}"
                raise file.error(table.line_num, cause)
            yield _document(dict(zip(header, row, strict=False)), table.line_num, file)
    except csv.Error as error:
        raise file.error(table.line_num, str(error)) from None


def refuse_gap(documents: Iterable[Document], name: object) -> None:
    """Raise CorpusError for GAP's documents, where every link of a text is needed."""
    if any(isinstance(document.original, GapExample) for document in documents):
        raise CorpusError(
            f"{name} labels only one pronoun's link in each text, so it cannot be swept, scored "
            "or converted as a corpus; `corefsweep predict` can read its texts"
        )


def _document(row: dict[str, str], line: int, file: InputFile) -> Document:
    stretches = [_stretch(row, name, line, file) for name in _MENTIONS]
    try:
        a, b = (_TRUTH[row[column].strip().lower()] for column in ("a-coref", "b-coref"))
    except KeyError:
        raise file.error(line, "A-coref and B-coref are TRUE or FALSE") from None
    id = row.get("id", "").strip()
    document = read_raw(file, line, id, row["text"], [[stretch] for stretch in stretches])
    raw = as_raw(document)
    span_at = {raw.stretch(span): span for (span,) in document.clusters}
    pronoun, one, other = (span_at[stretch] for stretch in stretches)
    text = (id, raw.sentences, raw.speakers, raw.source, raw.characters)
    example = GapExample(*text, pronoun=pronoun, names=(one, other), answers=(a, b))
    return replace(document, clusters=(), original=example)


def _stretch(row: dict[str, str], name: str, line: int, file: InputFile) -> Stretch:
    quoted, offset = row[name].strip(), row[f"{name}-offset"].strip()
    if not (offset.isdecimal() and len(offset) < 10):
        raise file.error(line, f"{name.title()}-offset is not a whole number")
    if not (quoted and row["text"].startswith(quoted, int(offset))):
        raise file.error(line, f"the text at {name.title()}-offset is not what the row quotes")
    return int(offset), int(offset) + len(quoted)
