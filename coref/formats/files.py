"""Reading a file or a folder into documents that each have an id of their own."""

import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.brat import annotations_of, text_of
from coref.formats.folders import list_files
from coref.formats.input_file import InputFile, ReadOptions, Repairs, UnknownFormatError, stem
from coref.formats.recognition import format_of, read_as
from coref.formats.table import find_format

_CORPUS_EXTENSION = re.compile(r"(conllu?|jsonl(ines)?|ndjson)(\.gz)?$", re.IGNORECASE)
_UNANNOTATED = {"text", "text-records"}

logger = logging.getLogger(__name__)

Found = dict[Path, list[Document]]


def read_documents(
    path: str | os.PathLike[str],
    *,
    predicted: bool = False,
    format: str | None = None,
    language: str | None = None,
) -> list[Document]:
    """The documents of a file, or of every file below a folder.

    Formats are known by content, unless `format` names one. With `predicted`, a jsonlines
    document's `predicted_clusters` take the place of its `clusters`.
    """
    options = ReadOptions(format=format, language=language, role="response" if predicted else "key")
    return [document for found in read_path(path, options).values() for document in found]


def read_path(path: str | os.PathLike[str], options: ReadOptions) -> Found:
    """The documents of a user's file or folder, by file. It logs the formats that it read."""
    root, repairs = Path(os.path.expanduser(path)), Repairs()  # noqa: PTH111 (never raises)
    if options.format:
        find_format(options.format)
    if os.path.isdir(root):  # noqa: PTH112 (never raises)
        found, formats = _read_folder(root, repairs, options)
    else:
        found, formats = _read_file(root, repairs, options)
    found = _finish(found, root, repairs)
    if not found:
        raise UnknownFormatError(f"{root} holds no text, and no corpus such as CoNLL-2012")
    logger.info("read %s as %s", root, " and ".join(sorted({formats[file] for file in found})))
    repairs.warn()
    return found


def read_files(root: Path, files: Sequence[Path], language: str) -> Found:
    """The documents of exactly these files below `root`, by file."""
    repairs = Repairs()
    opened = (_opened(file, root, repairs, ReadOptions(language=language)) for file in files)
    found = {file.path: list(read_as(format_of(file), file)) for file in opened}
    found = _finish(found, root, repairs)
    repairs.warn()
    return found


def _opened(path: Path, folder: Path, repairs: Repairs, options: ReadOptions) -> InputFile:
    name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
    return InputFile(path, repairs, options, name)


def _read_file(path: Path, repairs: Repairs, options: ReadOptions) -> tuple[Found, dict[Path, str]]:
    as_brat = options.format == "brat" or not (options.format or options.role == "text")
    chosen = (as_brat and annotations_of(path)) or path
    file = _opened(chosen, path.parent, repairs, options)
    format = format_of(file)
    if format == "text" and not _takes_prose(options):
        raise UnknownFormatError(
            f"{path} is {'plain text, with no annotation' if file.text.strip() else 'empty'}; "
            "give a corpus such as CoNLL-2012, CoNLL-U or jsonlines, or name its --format, "
            "which for prose is text"
        )
    return {path: list(read_as(format, file))}, {path: format}


def _read_folder(
    root: Path, repairs: Repairs, options: ReadOptions
) -> tuple[Found, dict[Path, str]]:
    """Strangers are skipped, as is plain text beside a corpus. A damaged corpus is an error."""
    paths = list_files(root, repairs)
    if options.format == "text":
        paths = [path for path in paths if not text_of(path)]
    else:
        paths = [path for path in paths if not annotations_of(path)]
    found: Found = {}
    formats: dict[Path, str] = {}
    waiting: list[InputFile] = []
    refusals: list[CorpusError] = []
    for file in (_opened(path, root, repairs, options) for path in paths):
        format = _format_or_refusal(file)
        if isinstance(format, CorpusError):
            refusals.append(format)
        elif format in _UNANNOTATED:
            formats[file.path] = format
            waiting.append(file)
        else:
            formats[file.path], found[file.path] = format, list(read_as(format, file))
    # Annotators go through a brat folder a file at a time, and the rest is text of the same kind.
    if not found or (options.role == "text" and {formats[path] for path in found} == {"brat"}):
        for file in waiting:
            if formats[file.path] != "text" or _takes_prose(options):
                found[file.path] = list(read_as(formats[file.path], file))
    if not found and refusals:
        raise UnknownFormatError(f"{root} holds no corpus: {refusals[0]}")
    if not found and waiting:
        raise UnknownFormatError(f"{root} holds plain text, and no corpus such as CoNLL-2012")
    for path in (path for path in paths if path not in found):
        wanted = "corpus" if set(map(formats.get, found)) - _UNANNOTATED else "prose"
        repairs.add(f"files skipped, as they hold no {wanted}", str(path))
    return {path: found[path] for path in paths if path in found}, formats


def _takes_prose(options: ReadOptions) -> bool:
    return options.role == "text" or options.format == "text"


def _format_or_refusal(file: InputFile) -> str | CorpusError:
    """Raises the refusal of a file that is a corpus by its name or by its first lines."""
    is_named = bool(_CORPUS_EXTENSION.search(file.path.name)) and file.options.format != "text"
    try:
        if file.path.exists() and not file.path.is_file():
            raise CorpusError(f"{file.path} is not a regular file")
        is_blank = not file.text.strip()
    except CorpusError as error:
        # Among texts, one that cannot be decoded must not go missing.
        if is_named or (file.path.suffix.lower() == ".txt" and _takes_prose(file.options)):
            raise
        return error
    try:
        format = format_of(file)
    except UnknownFormatError as error:
        if is_named:
            raise
        return error
    if format == "text" and is_named and not is_blank:
        raise UnknownFormatError(f"{file.path} is in no known format; name it with --format")
    is_ann = file.path.suffix.lower() == ".ann"
    if is_ann != (format == "brat") and (format == "brat" or not file.options.format):
        return CorpusError(f"{file.path} is not one of brat's .ann files")
    return format


def _finish(found: Found, root: Path, repairs: Repairs) -> Found:
    """Drop documents with no words, and make ids unique."""
    given = {document.id for documents in found.values() for document in documents}
    uses: Counter[str] = Counter()
    finished: Found = {}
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
    return finished
