"""The binary files that hold text, known by their first bytes."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

BinaryKind = Literal["Excel", "Parquet", "PDF", "Word"]

_MEMBERS: dict[str, BinaryKind] = {"xl/workbook": "Excel", "word/document": "Word"}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def binary_kind(stream: IO[bytes], path: Path) -> BinaryKind | None:
    """None for text, and for any other binary file."""
    start = stream.read(8)
    if start.startswith(b"%PDF-"):
        return "PDF"
    if start.startswith(b"PAR1\x15"):
        return "Parquet"
    if start.startswith(_OLD_OFFICE) and path.suffix.lower() == ".xls":
        return "Excel"
    if start.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(stream) as archive:
            for name in archive.namelist():
                if kind := _MEMBERS.get(name.partition(".")[0]):
                    return kind
    return None
