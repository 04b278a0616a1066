"""A table of texts, in CSV, TSV, Excel or Parquet. Each row is a document, with no mentions."""

from collections.abc import Iterator
from itertools import chain, islice

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.characters import read_raw
from coref.formats.input_file import InputFile, UnknownFormatError
from coref.formats.table_layout import FIRST_ROWS, Layout, Row, delimited, is_filled

_Rows = Iterator[tuple[int, Row]]


def recognises(file: InputFile) -> bool:
    return delimited(file.text, file.options.text_column)[1].is_evident


def read(file: InputFile) -> Iterator[Document]:
    """Raises UnknownFormatError, before any document, if no sheet has a column of text."""
    from coref.formats.table_cells import sheets

    skipped, has_text = [], False
    for number, sheet in enumerate(sheets(file), start=1):
        rows = ((line, row) for line, row in enumerate(sheet, start=1) if is_filled(row))
        if not (first := list(islice(rows, FIRST_ROWS))):
            continue
        layout = _layout([row for _, row in first], file)
        if (column := _text_column(layout, file)) is None:
            skipped.append((number, layout))
        else:
            has_text = True
            yield from _documents(chain(first, rows), layout, column, file)
    if skipped and not has_text:
        wanted = file.options.text_column
        error = CorpusError if wanted else UnknownFormatError
        lack = f"no column {wanted}" if wanted else "no column named text, and none of prose"
        raise error(_asking(file, lack, skipped[0][1]))
    for number, _ in skipped:
        place = f"{file.path}, sheet {number}"
        file.repairs.add("sheets skipped, as they have no column of text", place)


def _layout(rows: list[Row], file: InputFile) -> Layout:
    """Without the empty cells that fill each row up to the widest."""
    ends = [max(n for n, cell in enumerate(row, start=1) if cell.strip()) for row in rows]
    trimmed = [row[:end] for row, end in zip(rows, ends, strict=True)]
    return Layout(trimmed, file.options.text_column)


def _text_column(layout: Layout, file: InputFile) -> int | None:
    found = layout.named_text
    if not found and not layout.wanted:
        found = layout.prose or [0] * (layout.width == 1 and not file.binary_kind)
    if len(found) > 1:
        raise CorpusError(_asking(file, "several columns of text", layout, found))
    return found[0] if found else None


def _asking(file: InputFile, fault: str, layout: Layout, columns: list[int] | None = None) -> str:
    """Only short names are shown, as a longer one could be a document's text."""
    names = {n: name.strip() for n, name in enumerate(layout.names) if 0 < len(name.split()) < 4}
    listed = ", ".join(
        f"{n + 1} ({names[n][:30]})" if n in names else str(n + 1)
        for n in (columns or range(layout.width))[:20]
    )
    return (
        f"{file.path} is a table with {fault}; give --text-column the name or the number of one: "
        f"{listed}. Or give --format text to read the file as prose"
    )


def _documents(rows: _Rows, layout: Layout, column: int, file: InputFile) -> Iterator[Document]:
    id_column = None if layout.id_column == column else layout.id_column
    if titles := layout.start - bool(layout.names):
        file.repairs.add("rows skipped, as they stand above a table", str(file.path), titles)
    if not layout.names:
        kind = "tables that seem to have no column names, so that the first row is a document"
        file.repairs.add(kind, str(file.path))
    for line, row in islice(rows, layout.start, None):
        place, text = f"{file.path}, row {line}", "".join(row[column : column + 1])
        if list(row[: layout.width]) == list(layout.names):
            file.repairs.add("rows skipped, as they repeat the column names", place)
            continue
        # Such a cell is the rest of a text that its own delimiter or line break has cut off.
        is_cut = column > 0 and not is_filled(row[1:]) and row[0].rstrip().endswith(tuple(".!?"))
        if not file.binary_kind and (is_cut or (layout.names and is_filled(row[layout.width :]))):
            raise CorpusError(
                f"{place}: the cells do not fit the table's {layout.width} columns; put a text "
                "that holds the delimiter or a line break in double quotation marks"
            )
        id = "" if id_column is None else "".join(row[id_column : id_column + 1]).strip()
        yield read_raw(file, line, id, text)
