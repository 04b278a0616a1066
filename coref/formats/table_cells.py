"""The cells of CSV, TSV, Excel and Parquet files, as text, a chunk of rows at a time."""

import csv
import io
from collections.abc import Iterable, Iterator

import pandas as pd

from coref.errors import CorpusError
from coref.formats.input_file import SURROGATE, InputFile
from coref.formats.table_layout import ONE_COLUMN, Row, delimited
from coref.formats.text import MAX_FILE_BYTES, read_bytes

CHUNK_ROWS = 1000


def sheets(file: InputFile) -> Iterator[Iterator[Row]]:
    """The rows of each sheet, blank ones and column names included. Only Excel has several."""
    if file.binary_kind == "Excel":
        yield from (_rows([sheet]) for sheet in _excel(file))
    else:
        yield _rows(_parquet(file) if file.binary_kind == "Parquet" else _delimited(file))


def _rows(chunks: Iterable[pd.DataFrame]) -> Iterator[Row]:
    for chunk in chunks:
        yield from (list(map(_text, row)) for row in chunk.itertuples(index=False, name=None))


def _text(cell: object) -> str:
    """pandas stores whole numbers as floats where their column has a gap."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else str(cell)


def _delimited(file: InputFile) -> Iterator[pd.DataFrame]:
    delimiter, layout = delimited(file.beginning.text, file.options.text_column)
    is_padded = len(layout.names) > 1 and all(name.startswith(" ") for name in layout.names[1:])
    width, quoting = _checked(file, delimiter, is_padded)
    with file.open_text() as stream:
        yield from pd.read_csv(
            stream,
            sep=delimiter,
            quoting=quoting,
            skipinitialspace=is_padded,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            chunksize=CHUNK_ROWS,
        )


def _checked(file: InputFile, delimiter: str, is_padded: bool) -> tuple[int, int]:
    """The cells of the widest row, and the kind of quoting, from one pass over the whole file.

    pandas is lenient with a stray quotation mark, which then joins rows, or is lost.
    """
    csv.field_size_limit(MAX_FILE_BYTES)
    with file.open_text() as stream:
        lines = _valid_lines(stream, file)
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
        width, line = 1, 1
        try:
            for row in rows:
                width, line = max(width, len(row)), rows.line_num + 1
            return width, csv.QUOTE_MINIMAL
        except csv.Error:
            if delimiter not in ("\t", ONE_COLUMN):
                cause = 'a quoted cell does not end properly; within one, write " as ""'
                raise file.error(line, cause) from None
    file.repaired(line, "tables whose quotation marks are read as text, a row a line")
    with file.open_text() as stream:
        return 1 + max(one.count(delimiter) for one in _valid_lines(stream, file)), csv.QUOTE_NONE


def _valid_lines(lines: Iterable[str], file: InputFile) -> Iterator[str]:
    for number, line in enumerate(lines, start=1):
        if "\0" in line or (not line.isascii() and SURROGATE.search(line)):
            raise file.error(number, "this line is not valid text; save the file as UTF-8")
        yield line


def _excel(file: InputFile) -> list[pd.DataFrame]:
    from python_calamine import CalamineError

    content = io.BytesIO(read_bytes(file.path, file.content))
    try:
        book = pd.read_excel(
            content, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError:
        raise _damaged(file) from None
    return list(book.values())


def _parquet(file: InputFile) -> Iterator[pd.DataFrame]:
    from pyarrow import ArrowException, parquet

    with file.open() as stream:
        try:
            table = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            yield pd.DataFrame([table.schema_arrow.names])
            for batch in table.iter_batches(CHUNK_ROWS, use_threads=False):
                # Without its metadata, a stored index is a column like any other.
                yield batch.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
        except (ArrowException, OSError):
            raise _damaged(file) from None


def _damaged(file: InputFile) -> CorpusError:
    return CorpusError(f"{file.path} cannot be read as {file.binary_kind}; is it damaged?")
