"""Texts to run a model on: a corpus, annotated or not, or else raw text files and tables."""

from collections.abc import Iterator
from pathlib import Path

from coref.corpora.catalogue import CATALOGUE
from coref.corpora.loading import read_corpus
from coref.corpora.own import locate
from coref.document import Document, Text
from coref.formats import ReadOptions, raw_original, stream_path


def load_texts(
    name_or_path: str,
    format: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
) -> list[Text]:
    """Read the texts of a file, a folder or a catalogue corpus, all at once."""
    options = ReadOptions(format=format, language=language, role="text", text_column=text_column)
    return list(map(text_of, read_corpus(name_or_path, options).documents))


def stream_unlabelled(
    source: str | bytes,
    format: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
) -> Iterator[Document]:
    """Yield the documents of a path, a catalogue corpus, or the bytes of standard input.

    A raw file is one document, named by its path below the folder or else `stdin`, and so is a
    table's row. Their clusters are not to be relied on. Only one file or row is held at a time, so
    CorpusError may be raised after some documents, and warnings are logged after the last.
    """
    options = ReadOptions(format=format, language=language, role="text", text_column=text_column)
    if isinstance(source, bytes):
        yield from stream_path(Path("stdin"), options, source)
    elif source not in CATALOGUE and (located := locate(source)) and not located[1]:
        yield from stream_path(located[0], options)
    else:
        yield from read_corpus(source, options).documents


def text_of(document: Document) -> Text:
    """A document without its clusters: its raw text if it has one, or else its words."""
    return raw_original(document) or document.text
