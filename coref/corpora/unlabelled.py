"""Texts to run a model on: a corpus, annotated or not, or else raw text files."""

from coref.corpora.loading import read_corpus
from coref.document import Document, Text
from coref.formats.input_file import ReadOptions
from coref.formats.raw import raw_original


def load_texts(
    name_or_path: str, format: str | None = None, language: str | None = None
) -> list[Text]:
    """Each raw file is one document, named by its path below the folder or by its own name."""
    return list(map(text_of, load_unlabelled(name_or_path, format, language)))


def load_unlabelled(
    name_or_path: str, format: str | None = None, language: str | None = None
) -> tuple[Document, ...]:
    """The same as documents, which remember their files. Their clusters are not to be relied on."""
    options = ReadOptions(format=format, language=language, role="text")
    return read_corpus(name_or_path, options).documents


def text_of(document: Document) -> Text:
    return raw_original(document) or document.text
