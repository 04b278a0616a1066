"""A table of texts, in CSV, TSV, Excel or Parquet. Each row is a document, with no mentions."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.input_file import MAX_FILE_BYTES, SURROGATE, InputFile, UnknownFormatError
from coref.formats.raw.characters import read_raw
from coref.formats.raw.table_layout import (
    FIRST_ROWS,
    ONE_COLUMN,
    Row,
    TableLayout,
    delimited,
    is_filled,
    reach,
)

_Rows = Iterator[tuple[int, Row]]
_PARQUET_BATCH_ROWS = 1000


def recognises(file: InputFile) -> bool:
    return delimited(file.text, file.options.text_column)[1].is_evident


def read(file: InputFile) -> Iterator[Document]:
    """Yield a document for each row. Raises UnknownFormatError if no sheet has a text column."""

    skipped, has_text = [], False
    for number, sheet in enumerate(_sheets(file), start=1):
        rows = ((line, row) for line, row in enumerate(sheet, start=1) if is_filled(row))
        if not (first := list(islice(rows, FIRST_ROWS))):
            continue
        layout = TableLayout([row[: reach(row)] for _, row in first], file.options.text_column)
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


def _text_column(layout: TableLayout, file: InputFile) -> int | None:
    found = layout.named_text
    if not found and not layout.wanted:
        found = layout.prose or [0] * (layout.width == 1 and not file.binary_kind)
    if len(found) > 1:
        raise CorpusError(_asking(file, "several columns of text", layout, found))
    return found[0] if found else None


def _asking(
    file: InputFile, fault: str, layout: TableLayout, columns: list[int] | None = None
) -> str:
    """A message that asks for --text-column. Long names are left out: they could be text."""
    names = {n: name.strip() for n, name in enumerate(layout.names) if 0 < len(name.split()) < 4}
    listed = ", ".join(
        f"{n + 1} ({names[n][:30]})" if n in names else str(n + 1)
        for n in (columns or range(layout.width))[:20]
    )
    return (
        f"{file.path} is a table with {fault}; give --text-column the name or the number of one: "
        f"{listed}. Or give --format text to read the file as prose"
    )


def _documents(
    rows: _Rows, layout: TableLayout, column: int, file: InputFile
) -> Iterator[Document]:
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


def _sheets(file: InputFile) -> Iterable[Iterable[Row]]:
    """The rows of each sheet, blank ones and column names included. Only Excel has several."""
    if file.binary_kind == "Excel":
        return _excel(file)
    return [_parquet(file) if file.binary_kind == "Parquet" else _delimited(file)]


def _delimited(file: InputFile) -> Iterator[Row]:
    """A first pass checks the quoting of the whole file, since one stray mark joins rows."""
    delimiter, layout = delimited(file.beginning.text, file.options.text_column)
    is_padded = len(layout.names) > 1 and all(name.startswith(" ") for name in layout.names[1:])
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": is_padded}
    csv.field_size_limit(MAX_FILE_BYTES)
    rows, line = csv.reader(_valid_lines(file), strict=True, **dialect), 1
    try:
        for _ in rows:
            line = rows.line_num + 1
    except csv.Error:
        if delimiter not in ("\t", ONE_COLUMN):
            cause = 'a quoted cell does not end properly; within one, write " as ""'
            raise file.error(line, cause) from None
        file.repaired(line, "tables whose quotation marks are read as text, a row a line")
        dialect["quoting"] = csv.QUOTE_NONE
    return csv.reader(_valid_lines(file), **dialect)


def _valid_lines(file: InputFile) -> Iterator[str]:
    with file.open_text() as stream:
        for number, line in enumerate(stream, start=1):
            if "\0" in line or (not line.isascii() and SURROGATE.search(line)):
                raise file.error(number, "this line is not valid text; save the file as UTF-8")
            yield line


def _excel(file: InputFile) -> list[list[Row]]:
    import pandas as pd
    from python_calamine import CalamineError

    content = io.BytesIO(file.read_bytes())
    try:
        book = pd.read_excel(
            content, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError:
        raise CorpusError(f"{file.path} cannot be read as Excel; is it damaged?") from None
    return [[list(map(_as_text, row)) for row in sheet.to_numpy()] for sheet in book.values()]


def _parquet(file: InputFile) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    with file.open() as stream:
        try:
            table = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            yield table.schema_arrow.names
            for batch in table.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
                columns = (map(_as_text, column.to_pylist()) for column in batch.columns)
                yield from zip(*columns, strict=True)
        except (ArrowException, OSError):
            raise CorpusError(f"{file.path} cannot be read as Parquet; is it damaged?") from None


def _as_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    # pandas saves whole numbers as floats where their column has a gap.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)
