"""Reading and writing annotated documents."""

from coref.formats.files import read_documents
from coref.formats.input_file import UnknownFormatError
from coref.formats.writing import write_documents

__all__ = ["UnknownFormatError", "read_documents", "write_documents"]
