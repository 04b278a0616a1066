"""Reading a file or a folder into documents that each have an id of their own."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.folders import list_files
from coref.formats.input_file import InputFile, Repairs, UnknownFormatError
from coref.formats.recognition import read_any
from coref.formats.text import read_text

_CORPUS_EXTENSION = re.compile(r"(conllu?|jsonl(ines)?|ndjson)(\.gz)?$", re.IGNORECASE)


def read_documents(path: str | os.PathLike[str], *, predicted: bool = False) -> list[Document]:
    """The documents of a file, or of every file below a folder. Formats are known by content.

    With `predicted`, a jsonlines document's `predicted_clusters` take the place of its `clusters`.
    """
    return [document for found in read_path(path, predicted).values() for document in found]


def read_path(path: str | os.PathLike[str], predicted: bool = False) -> dict[Path, list[Document]]:
    """The documents of a user's file or folder, by file."""
    root, repairs = Path(os.path.expanduser(path)), Repairs()  # noqa: PTH111 (never raises)
    if os.path.isdir(root):  # noqa: PTH112 (never raises)
        files = list_files(root, repairs)
        read = {file: _read_if_corpus(InputFile(file, repairs, predicted)) for file in files}
        found = {file: documents for file, documents in read.items() if documents is not None}
        # A folder with no corpus at all may be raw text, which the caller goes on to read.
        for file in (file for file in files if found and file not in found):
            repairs.add("files skipped, as they hold no corpus", str(file))
    else:
        found = {root: list(read_any(read_text(root), InputFile(root, repairs, predicted)))}
    found = _finish(found, root, repairs)
    if not found:
        raise UnknownFormatError(
            f"{root} holds no documents in CoNLL-2012, CoNLL-U, jsonlines, PreCo or Friends JSON"
        )
    return found


def read_files(root: Path, files: Sequence[Path]) -> dict[Path, list[Document]]:
    """The documents of exactly these files below `root`, by file."""
    repairs = Repairs()
    found = {file: list(read_any(read_text(file), InputFile(file, repairs))) for file in files}
    return _finish(found, root, repairs)


def stem(path: Path) -> str:
    """A file's name without its extension, or its two if it is gzipped."""
    name = (Path(path.stem) if path.suffix.lower() == ".gz" else path).stem
    return name.encode(errors="replace").decode()


def _read_if_corpus(file: InputFile) -> list[Document] | None:
    """A stranger in a folder is skipped, but a damaged corpus file is an error."""
    text = None
    try:
        if file.path.exists() and not file.path.is_file():
            raise UnknownFormatError(f"{file.path} is not a regular file")
        text = read_text(file.path)
        return list(read_any(text, file))
    except CorpusError as error:
        blank = text is not None and not text.strip()
        recognised = text is not None and not isinstance(error, UnknownFormatError)
        if recognised or (_CORPUS_EXTENSION.search(file.path.name) and not blank):
            raise
    return None


def _finish(
    found: dict[Path, list[Document]], root: Path, repairs: Repairs
) -> dict[Path, list[Document]]:
    """Drop documents with no words, make ids unique, and report every repair."""
    given = {document.id for documents in found.values() for document in documents}
    uses: Counter[str] = Counter()
    finished: dict[Path, list[Document]] = {}
    for file, documents in found.items():
        for position, document in enumerate(documents, start=1):
            place = f"{file}, document {position}"
            if not document.sentences:
                repairs.add("documents skipped, as they have no words", place)
                continue
            id = wanted = document.id or f"{'document' if file == root else stem(file)}-{position}"
            if uses[wanted] and document.id:
                repairs.add("repeated document ids, given a suffix", place)
            while uses[id] or (id != document.id and id in given):
                uses[wanted] += 1
                id = f"{wanted}~{uses[wanted]}"
            uses[id] += 1
            named = document if id == document.id else replace(document, id=id)
            finished.setdefault(file, []).append(named)
    repairs.warn()
    return finished
