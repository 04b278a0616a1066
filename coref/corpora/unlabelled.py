"""Texts to run a model on: a corpus, annotated or not, or else raw text files and tables."""

from collections.abc import Iterator

from coref.corpora.catalogue import CATALOGUE
from coref.corpora.loading import read_corpus
from coref.corpora.own import locate
from coref.document import Document, Text
from coref.formats.files import stream_bytes, stream_path
from coref.formats.input_file import ReadOptions
from coref.formats.raw import raw_original


def load_texts(
    name_or_path: str,
    format: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
) -> list[Text]:
    """The texts of `stream_unlabelled`, all at once."""
    options = ReadOptions(format=format, language=language, role="text", text_column=text_column)
    return list(map(text_of, read_corpus(name_or_path, options).documents))


def stream_unlabelled(
    name_or_path: str,
    format: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
) -> Iterator[Document]:
    """The documents of a file, a folder or a catalogue corpus, one at a time.

    A raw file is one document, named by its path below the folder, and a table's row is one. Each
    is tokenised when its turn comes, and its clusters are not to be relied on. Only one file is
    held at a time, and of a CSV, TSV or Parquet file only a chunk. So CorpusError may be raised
    after some documents, and warnings are logged after the last.
    """
    options = ReadOptions(format=format, language=language, role="text", text_column=text_column)
    located = None if name_or_path in CATALOGUE else locate(name_or_path)
    if located and not located[1]:
        yield from stream_path(located[0], options)
    else:
        yield from read_corpus(name_or_path, options).documents


def stream_piped(
    content: bytes,
    format: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
) -> Iterator[Document]:
    """The same for the bytes of standard input, in any format that needs no second file.

    Messages call it `stdin`, which is also the id of a plain text.
    """
    options = ReadOptions(format=format, language=language, role="text", text_column=text_column)
    return stream_bytes(content, "stdin", options)


def text_of(document: Document) -> Text:
    return raw_original(document) or document.text
