"""Reading a file, a folder or bytes into documents that each have an id of their own."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.brat import annotations_of, text_of
from coref.formats.folders import list_files
from coref.formats.input_file import InputFile, ReadOptions, Repairs, UnknownFormatError, stem
from coref.formats.recognition import format_of, read_as
from coref.formats.table import RAW_FORMATS, find_format
from coref.formats.text import read_bytes

_CORPUS_EXTENSION = re.compile(r"(conllu?|jsonl(ines)?|ndjson)(\.gz)?$", re.IGNORECASE)
_UNANNOTATED = {*RAW_FORMATS, "text-records"}

logger = logging.getLogger(__name__)

Found = dict[Path, list[Document]]


class _Read(NamedTuple):
    path: Path
    format: str
    document: Document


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
    return [one for found in read_path(Path(path), options, Repairs()).values() for one in found]


def read_path(path: Path, options: ReadOptions, repairs: Repairs) -> Found:
    """The documents of a user's file or folder, by file. It logs the formats and the repairs."""
    root = Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)
    named = _all_named(_read_root(root, repairs, options), root, repairs)
    return _by_file(_reported(named, root, repairs))


def stream_path(path: Path, options: ReadOptions) -> Iterator[Document]:
    """The same documents one at a time. It holds one file, or one chunk of a table, and the ids."""
    repairs = Repairs()
    named = _named(_read_root(path, repairs, options), path, repairs)
    yield from (one.document for one in _reported(named, path, repairs))


def stream_bytes(content: bytes, name: str, options: ReadOptions) -> Iterator[Document]:
    """The same for a file that is not on disk. `name` stands for its path."""
    file = InputFile(Path(name), Repairs(), options, name, content)
    named = _named(_read_file(file), file.path, file.repairs)
    yield from (one.document for one in _reported(named, file.path, file.repairs))


def read_files(root: Path, files: Sequence[Path], language: str | None = None) -> Found:
    """The documents of exactly these files below `root`, by file."""
    repairs = Repairs()
    opened = (_opened(file, root, repairs, ReadOptions(language=language)) for file in files)
    read = (one for file in opened for one in _read_as(format_of(file), file))
    found = _by_file(_all_named(read, root, repairs))
    repairs.check_links()
    repairs.warn()
    return found


def _opened(path: Path, folder: Path, repairs: Repairs, options: ReadOptions) -> InputFile:
    name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
    return InputFile(path, repairs, options, name)


def _read_as(format: str, file: InputFile) -> Iterator[_Read]:
    return (_Read(file.path, format, document) for document in read_as(format, file))


def _read_root(root: Path, repairs: Repairs, options: ReadOptions) -> Iterator[_Read]:
    if options.format:
        find_format(options.format)
    if os.path.isdir(root):  # noqa: PTH112 (never raises)
        return _read_folder(root, repairs, options)
    as_brat = options.format == "brat" or not (options.format or options.role == "text")
    file = _opened((as_brat and annotations_of(root)) or root, root.parent, repairs, options)
    if not os.path.isfile(root):  # noqa: PTH113 (never raises)
        file = replace(file, content=read_bytes(root))  # A pipe can be read only once.
    return _read_file(file)


def _read_file(file: InputFile) -> Iterator[_Read]:
    format = format_of(file)
    if format in RAW_FORMATS and not _takes_prose(file.options):
        is_empty = format == "text" and not file.text.strip()
        kind = "empty" if is_empty else f"{RAW_FORMATS[format]}, with no annotation"
        raise UnknownFormatError(
            f"{file.path} is {kind}; give a corpus such as CoNLL-2012, CoNLL-U or jsonlines, or "
            f"name its --format, which for raw text like this is {format}"
        )
    return _read_as(format, file)


def _read_folder(root: Path, repairs: Repairs, options: ReadOptions) -> Iterator[_Read]:
    """Strangers are skipped, as is plain text beside a corpus. A damaged corpus is an error."""
    partner = text_of if options.format == "text" else annotations_of
    paths = [path for path in list_files(root, repairs) if not partner(path)]
    formats = {path: _format_or_refusal(_opened(path, root, Repairs(), options)) for path in paths}
    refusals = [one for one in formats.values() if not isinstance(one, str)]
    known = {one for one in formats.values() if isinstance(one, str)}
    wanted = annotated = known - _UNANNOTATED
    # Annotators go through a brat folder a file at a time, and the rest is text of the same kind.
    if not annotated or (options.role == "text" and annotated == {"brat"}):
        wanted = known if _takes_prose(options) else known - RAW_FORMATS.keys()
    skipped = [path for path in paths if formats[path] not in wanted]
    for path, format in formats.items():
        if isinstance(format, str) and format in wanted:
            try:
                yield from _read_as(format, _opened(path, root, repairs, options))
            except UnknownFormatError as error:
                refusals.append(error)
                skipped.append(path)
    if len(skipped) == len(paths) and refusals:
        raise UnknownFormatError(f"{root} holds no corpus: {refusals[0]}")
    if len(skipped) == len(paths) and known:
        raise UnknownFormatError(f"{root} holds plain text, and no corpus such as CoNLL-2012")
    for path in skipped:
        repairs.add(
            f"files skipped, as they hold no {'corpus' if annotated else 'prose'}", str(path)
        )


def _takes_prose(options: ReadOptions) -> bool:
    return options.role == "text" or options.format in RAW_FORMATS or bool(options.text_column)


def _format_or_refusal(file: InputFile) -> str | CorpusError:
    """Raises the refusal of a file that is a corpus by its name or by its first lines."""
    is_named = bool(_CORPUS_EXTENSION.search(file.path.name)) and file.options.format != "text"
    try:
        if file.path.exists() and not file.path.is_file():
            raise CorpusError(f"{file.path} is not a regular file")
        is_binary = file.binary_kind and file.options.format != "text"
        is_blank = not is_binary and not file.beginning.text.strip()
    except CorpusError as error:
        # Among texts, one that cannot be decoded must not go missing.
        is_text = file.path.suffix.lower() in (".txt", ".csv", ".tsv")
        if is_named or (is_text and _takes_prose(file.options)):
            raise
        return error.with_traceback(None)
    try:
        format = format_of(file)
    except UnknownFormatError as error:
        if is_named:
            raise
        return error.with_traceback(None)
    if format == "text" and is_named and not is_blank:
        raise UnknownFormatError(f"{file.path} is in no known format; name it with --format")
    is_ann = file.path.suffix.lower() == ".ann"
    if is_ann != (format == "brat") and (format == "brat" or not file.options.format):
        return CorpusError(f"{file.path} is not one of brat's .ann files")
    return format


def _named(
    read: Iterable[_Read], root: Path, repairs: Repairs, reserved: Collection[str] = ()
) -> Iterator[_Read]:
    """Drop documents with no words, and make ids unique. No new id is among the `reserved`."""
    uses: Counter[str] = Counter()
    for file, own in groupby(read, lambda one: one.path):
        for position, (_, format, document) in enumerate(own, start=1):
            place = f"{file}, document {position}"
            if not document.sentences:
                repairs.add("documents skipped, as they have no words", place)
                continue
            id = wanted = document.id or f"{'document' if file == root else stem(file)}-{position}"
            if uses[wanted] and document.id:
                repairs.add("repeated document ids, given a suffix", place)
            while uses[id] or (id != document.id and id in reserved):
                uses[wanted] += 1
                id = f"{wanted}~{uses[wanted]}"
            uses[id] += 1
            yield _Read(file, format, document if id == document.id else replace(document, id=id))


def _all_named(read: Iterable[_Read], root: Path, repairs: Repairs) -> Iterator[_Read]:
    """With every document in hand, a new id can avoid those of later documents too."""
    read = list(read)
    return _named(read, root, repairs, {one.document.id for one in read})


def _reported(read: Iterable[_Read], root: Path, repairs: Repairs) -> Iterator[_Read]:
    """Passes the documents on. After the last, it logs how they were read, or raises."""
    formats = set()
    for one in read:
        formats.add(one.format)
        yield one
    repairs.check_links()
    if formats:
        logger.info("read %s as %s", root, " and ".join(sorted(formats)))
    repairs.warn()
    if not formats:
        raise UnknownFormatError(f"{root} holds no text, and no corpus such as CoNLL-2012")


def _by_file(read: Iterable[_Read]) -> Found:
    by_path = groupby(read, lambda one: one.path)
    return {path: [one.document for one in own] for path, own in by_path}
