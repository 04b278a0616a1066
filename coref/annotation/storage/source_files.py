"""Compares a project's copy of its texts with the files that they were read from."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from coref.corpora.loading import read_corpus
from coref.corpora.unlabelled import text_of
from coref.document import Text
from coref.errors import CorpusError
from coref.formats import InputFile, RawText, list_files
from coref.formats.input_file import ReadOptions, Repairs

logger = logging.getLogger(__name__)


def changed_sources(
    source: str,
    texts: Sequence[Text],
    labelled: Collection[int],
    format: str | None = None,
    text_column: str | None = None,
) -> list[str]:
    """The ids of the `labelled` texts that differ from their files now. Warns of any others."""
    now = _contents_now(
        source, texts, ReadOptions(format=format, role="text", text_column=text_column)
    )
    changed = [n for n, text in enumerate(texts) if now.get(text.id) != _content(text)]
    others = sorted({*now} - {t.id for t in texts}) + [
        texts[n].id for n in changed if n not in labelled
    ]
    if others:
        logger.warning(
            "%d unlabelled documents were added, changed or removed, such as %s; the project "
            "keeps the texts that it started with",
            *(len(others), others[0]),
        )
    return [texts[number].id for number in changed if number in labelled]


def _contents_now(source: str, texts: Sequence[Text], options: ReadOptions) -> dict[str, str]:
    """What each document's file holds now, by id. What cannot be read is left out.

    Raw text is compared by its characters, so a new tokeniser changes nothing.
    """

    def unchanged(contents: dict[str, str]) -> int:
        return sum(contents.get(text.id) == _content(text) for text in texts)

    raw = {text.id for text in texts if isinstance(text, RawText)}
    by_file = _files_now(Path(source), texts[0].id) if raw else {}
    if unchanged(by_file) == len(texts):
        return by_file
    by_document = {}
    with suppress(CorpusError):
        for document in read_corpus(source, options).documents:
            by_document[document.id] = _content(
                text_of(document) if document.id in raw else document
            )
    return max(by_file, by_document, key=unchanged) if raw else by_document


def _files_now(root: Path, single_id: str) -> dict[str, str]:
    contents = {}
    with suppress(CorpusError):
        for file in list_files(root, Repairs()) if root.is_dir() else [root]:
            name = file.relative_to(root).as_posix() if root.is_dir() else single_id
            with suppress(CorpusError):
                contents[name] = InputFile(file).text
    return {name: content for name, content in contents.items() if content.strip()}


def _content(text: Text) -> str:
    return text.source if isinstance(text, RawText) else text.text_hash
