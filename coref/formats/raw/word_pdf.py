"""Word and PDF files, whose text Kreuzberg extracts. A file is one document, with no mentions."""

from collections.abc import Iterator

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.input_file import InputFile, UnknownFormatError, with_line_feeds
from coref.formats.raw.characters import read_raw

_MEDIA_TYPES = {
    "PDF": "application/pdf",
    "Word": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def recognises(file: InputFile) -> bool:
    return file.binary_kind in _MEDIA_TYPES


def read(file: InputFile) -> Iterator[Document]:
    """Yield the file's one document. Raises UnknownFormatError if it has no text, as in a scan."""
    if not recognises(file):
        raise CorpusError(f"{file.path} is neither a .docx nor a PDF file")
    what = f"{file.path} is a {file.binary_kind} file"
    try:
        import kreuzberg
    except ImportError:
        raise CorpusError(f"{what}, which needs `pip install 'corefsweep[documents]'`") from None
    # Its cache would leave the text on disk.
    settings = kreuzberg.ExtractionConfig(
        use_cache=False,
        enable_quality_processing=False,
        pages=kreuzberg.PageConfig(extract_pages=True),
    )
    content, media_type = file.read_bytes(), _MEDIA_TYPES[str(file.binary_kind)]
    try:
        found = kreuzberg.extract_bytes_sync(content, media_type, settings)
    except kreuzberg.KreuzbergError:
        raise CorpusError(f"{what} that cannot be read; is it damaged, or locked?") from None
    if not found.content.strip():
        raise UnknownFormatError(f"{what} with no text; if it is a scan, run OCR on it first")
    for page in found.pages or ():
        if not page["content"].strip():
            place = f"{file.path}, page {page['page_number']}"
            file.repairs.add("pages with no text, which may be scans", place)
    yield read_raw(file, 1, file.name, with_line_feeds(found.content))
