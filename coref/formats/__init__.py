"""Reading and writing documents. `registry.py` lists the formats.

`__all__` is the public interface. The other names here are for the rest of corefsweep.
"""
# ruff: noqa: F401

from coref.formats.annotated.standoff import connected
from coref.formats.input_file import (
    InputFile,
    ReadOptions,
    Repairs,
    UnknownFormatError,
    read_text,
    stem,
)
from coref.formats.language import language_code
from coref.formats.raw.characters import read_raw
from coref.formats.raw.tokeniser import (
    RawText,
    Stretch,
    as_raw,
    raw_original,
    rules_for,
    tokenise,
    written_text,
)
from coref.formats.reading import list_files, read_documents, read_files, read_path, stream_path
from coref.formats.registry import RAW_FORMATS, find_format, format_of, read_as
from coref.formats.writing import write_documents, write_files

__all__ = ["UnknownFormatError", "read_documents", "write_documents"]
