"""A file that the page sends, read as the commands read files, but never from or to a disk."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.recommender.messages import Message
from analysis.recommender.sampling import word_count
from coref.document import Document
from coref.errors import CorpusError
from coref.formats import (
    RAW_FORMATS,
    InputFile,
    ReadOptions,
    Repairs,
    as_raw,
    format_of,
    read_as,
)

Role = Literal["text", "probe"]

_GZIP = b"\x1f\x8b"
_CONVERSIONS = {
    _GZIP: "is gzipped. Unpack it first",
    b"{\\rtf": "is RTF. Save it as plain text first, or convert it with `pandoc -t plain`",
    b"PK\x03\x04": "is an archive, or a damaged Office file. Unpack it, or save it again",
    b"\xd0\xcf\x11\xe0": "is an old or a locked Office file. Save it as .docx or .xlsx first",
}
_IN_TWO_FILES = ("brat", "knowtator")
_MOST_UNPACKED_BYTES = 50 * 2**20
_MOST_CHARACTERS = 4 * 2**20
"""A small file of a packed format can hold far more text than a request may."""


class Passage(Message):
    """A labelled passage. Offsets count words from 0, and the end is inclusive."""

    sentences: list[list[Annotated[str, Field(min_length=1)]]]
    speakers: list[str] = Field([])
    """One for each sentence, if there are any."""
    clusters: list[list[tuple[int, int]]]

    @model_validator(mode="after")
    def _is_a_document(self) -> Self:
        try:
            self.document()
        except CorpusError as error:
            raise ValueError(str(error).removeprefix("document ''").lstrip(": ")) from None
        return self

    def document(self) -> Document:
        sentences, clusters = map(tuple, self.sentences), map(tuple, self.clusters)
        return Document("", (*sentences,), (*self.speakers,), (*clusters,))


class ReadFile(Message):
    """What an uploaded file holds."""

    format: str
    words: int
    texts: list[str] = Field([])
    """For a request's `texts`."""
    passages: list[Passage] = Field([])
    """For a request's `probe`."""


def read_upload(name: str, content: bytes, role: Role, text_column: str = "") -> ReadFile:
    """The texts or the probe in a file's bytes. Raises `CorpusError` if they cannot be used."""
    name = PurePosixPath(name).name or "the file"
    options = ReadOptions(role="text" if role == "text" else "key", text_column=text_column or None)
    file = InputFile(Path(name), Repairs(), options, name, content)  # Its repairs are not logged.
    for start, advice in _CONVERSIONS.items():
        if content.startswith(start) and (start == _GZIP or not file.binary_kind):
            raise CorpusError(f"{name} {advice}")
    if file.binary_kind and zipfile.is_zipfile(io.BytesIO(content)):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(member.file_size for member in members) > _MOST_UNPACKED_BYTES:
            raise _too_large(name)
    if not file.binary_kind and not file.text.strip():
        raise CorpusError(f"{name} is empty")
    if (format := format_of(file)) in _IN_TWO_FILES:
        raise CorpusError(
            f"{name} is {format} annotation, whose text is in another file. Join them with "
            "`corefsweep corpus convert FOLDER --to jsonlines`"
        )
    if format == "text" and role == "text":
        return ReadFile(format=format, words=word_count(file.text), texts=[file.text])
    is_useless = format in RAW_FORMATS and role == "probe"
    documents = [] if is_useless else _within_limit(read_as(format, file), name)
    file.repairs.check_links()
    words = sum(len(document.words) for document in documents)
    if role == "text" and documents:
        texts = [as_raw(each).source for each in documents]
        return ReadFile(format=format, words=words, texts=texts)
    if not any(document.clusters for document in documents):
        raise CorpusError(f"{name} has no {'words' if role == 'text' else 'labelled mention'}")
    fields = ("sentences", "speakers", "clusters")
    passages = [Passage(**{key: getattr(each, key) for key in fields}) for each in documents]
    return ReadFile(format=format, words=words, passages=passages)


def _within_limit(documents: Iterable[Document], name: str) -> list[Document]:
    """The documents that have words. Raises `CorpusError` if they hold too much text."""
    kept, characters = [], 0
    for document in documents:
        characters += 1 + sum(map(len, document.words))
        if characters > _MOST_CHARACTERS:
            raise _too_large(name)
        kept += [document] * bool(document.words)
    return kept


def _too_large(name: str) -> CorpusError:
    return CorpusError(f"{name} holds too much text. Upload a part, or use `corefsweep recommend`")
