"""A file that the page sends, read as the commands read files, but never from or to a disk."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.recommender.messages import Message
from analysis.recommender.sampling import word_count
from coref.document import Document
from coref.errors import CorpusError
from coref.formats.input_file import InputFile, ReadOptions, Repairs
from coref.formats.raw import as_raw, raw_original
from coref.formats.recognition import format_of, read_as
from coref.formats.text import decoded

Role = Literal["text", "probe"]

_CONVERSIONS = {
    b"%PDF-": "is a PDF. Convert it to text first, for instance with `pdftotext`",
    b"{\\rtf": "is RTF. Save it as plain text first, or convert it with `pandoc -t plain`",
    b"PK\x03\x04": "is a Word file or an archive. Save it as plain text first, or unpack it",
    b"\xd0\xcf\x11\xe0": "is a Word file. Save it as plain text first",
}
_IN_TWO_FILES = ("brat", "knowtator")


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
    format: str
    words: int
    texts: list[str] = Field([])
    """For a request's `texts`."""
    passages: list[Passage] = Field([])
    """For a request's `probe`."""


@dataclass(frozen=True)
class _Upload(InputFile):
    content: bytes = b""

    @cached_property
    def text(self) -> str:
        return decoded(self.content, self.path, warn=lambda _: None)  # The name is not logged.


def read_upload(name: str, content: bytes, role: Role) -> ReadFile:
    name = PurePosixPath(name).name or "the file"
    for start, advice in _CONVERSIONS.items():
        if content.startswith(start):
            raise CorpusError(f"{name} {advice}")
    options = ReadOptions(role="text" if role == "text" else "key")
    file = _Upload(Path(name), Repairs(), options, name, content)
    if not file.text.strip():
        raise CorpusError(f"{name} is empty")
    if (format := format_of(file)) in _IN_TWO_FILES:
        raise CorpusError(
            f"{name} is {format} annotation, whose text is in another file. Join them with "
            "`corefsweep corpus convert FOLDER --to jsonlines`"
        )
    if format == "text" and role == "text":
        return ReadFile(format=format, words=word_count(file.text), texts=[file.text])
    documents = [] if format == "text" else [d for d in read_as(format, file) if d.words]
    words = sum(len(document.words) for document in documents)
    if role == "text" and documents:
        texts = [(raw_original(each) or as_raw(each.text)).source for each in documents]
        return ReadFile(format=format, words=words, texts=texts)
    if not any(document.clusters for document in documents):
        raise CorpusError(f"{name} has no {'words' if role == 'text' else 'labelled mention'}")
    fields = ("sentences", "speakers", "clusters")
    passages = [Passage(**{key: getattr(each, key) for key in fields}) for each in documents]
    return ReadFile(format=format, words=words, passages=passages)
