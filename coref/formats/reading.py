"""Reading a file, a folder or bytes into documents that each have an id of their own."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, NoReturn

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.annotated.brat import annotations_of, text_of
from coref.formats.input_file import InputFile, ReadOptions, Repairs, UnknownFormatError, stem
from coref.formats.registry import RAW_FORMATS, find_format, format_of, read_as

Found = dict[Path, list[Document]]

_CORPUS_EXTENSION = re.compile(r"(conllu?|jsonl(ines)?|ndjson)(\.gz)?$", re.IGNORECASE)
_UNANNOTATED = {*RAW_FORMATS, "text-records"}
_CLUTTER = re.compile(r"\..*|.*~|__MACOSX|thumbs\.db|desktop\.ini", re.IGNORECASE)
# In lower case, `notice.txt` may well be one of the documents.
_NOTES = re.compile(r"((?i:readme)|LICEN[CS]E|NOTICE|CHANGELOG)(?i:\.md|\.txt|\.rst)?")
_BRAT_SETTINGS = re.compile(r"(annotation|visual|tools|kb_shortcuts)\.conf")
_ONTONOTES_FILE = re.compile(r"(.+)\.v\d+_(gold|auto)(_\w+)?_(conll|skel)(\.gz)?")
_ONTONOTES_LANGUAGES = {"arabic", "chinese"}

logger = logging.getLogger(__name__)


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
    """Read a user's file or folder into documents, by file. Logs the formats and the repairs."""
    root = Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)
    named = _all_named(_read_root(root, repairs, options), root, repairs)
    return _by_file(_reported(named, root, repairs))


def stream_path(
    path: Path, options: ReadOptions, content: bytes | None = None
) -> Iterator[Document]:
    """Yield the documents of `read_path`, holding one file, or one row of a table, at a time.

    If `content` is given, those bytes are read, and `path` only names them.
    """
    repairs = Repairs()
    named = _named(_read_root(path, repairs, options, content), path, repairs)
    yield from (one.document for one in _reported(named, path, repairs))


def read_files(root: Path, files: Sequence[Path], language: str | None = None) -> Found:
    """Read exactly these files below `root` into documents, by file."""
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


def _read_root(
    root: Path, repairs: Repairs, options: ReadOptions, content: bytes | None = None
) -> Iterator[_Read]:
    if options.format:
        find_format(options.format)
    if content is None and os.path.isdir(root):  # noqa: PTH112 (never raises)
        return _read_folder(root, repairs, options)
    if content is None and not os.path.isfile(root):  # noqa: PTH113 (never raises)
        content = InputFile(root).read_bytes()  # A pipe can be read only once.
    as_brat = options.format == "brat" or not (options.format or options.role == "text")
    path = (as_brat and annotations_of(root)) or root
    file = replace(_opened(path, root.parent, repairs, options), content=content)
    format = format_of(file)
    if format in RAW_FORMATS and not _takes_prose(options):
        is_empty = format == "text" and not file.text.strip()
        kind = "empty" if is_empty else f"{RAW_FORMATS[format]}, with no annotation"
        raise UnknownFormatError(
            f"{file.path} is {kind}; give a corpus such as CoNLL-2012, CoNLL-U or jsonlines, or "
            f"name its --format, which for raw text like this is {format}"
        )
    return _read_as(format, file)


def _read_folder(root: Path, repairs: Repairs, options: ReadOptions) -> Iterator[_Read]:
    """Skip files of no known format, and plain text beside a corpus. A damaged corpus raises."""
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
    """A file's format, or why it has none. Raises that error if the file must not be skipped."""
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
    """Like `_named`, but it reads everything first, so that a new id avoids later ones too."""
    read = list(read)
    return _named(read, root, repairs, {one.document.id for one in read})


def _reported(read: Iterable[_Read], root: Path, repairs: Repairs) -> Iterator[_Read]:
    """Yield the documents. After the last, log how they were read, or raise if there were none."""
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


def list_files(folder: Path, repairs: Repairs) -> list[Path]:
    """Every file below `folder` but hidden ones and notes, in one order on every system."""
    files, visited = [], set()
    for parent, children, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            children.clear()
            continue
        visited.add(real)
        children[:] = sorted(name for name in children if not _CLUTTER.fullmatch(name))
        files += [Path(parent, name) for name in sorted(names) if not is_passed_over(name)]
    return _one_version_of_ontonotes(files, folder, repairs)


def is_passed_over(name: str) -> bool:
    """Whether a file of this name is a hidden one, a README or the like, and so no document."""
    return bool(
        _CLUTTER.fullmatch(name) or _NOTES.fullmatch(name) or _BRAT_SETTINGS.fullmatch(name)
    )


def _refuse(error: OSError) -> NoReturn:
    raise CorpusError(f"{error.filename} cannot be read: {error.strerror}")


def _one_version_of_ontonotes(files: list[Path], folder: Path, repairs: Repairs) -> list[Path]:
    """CoNLL-2012 ships three languages, and each document as gold, automatic and skeleton files."""
    versions = defaultdict(list)
    for file in files:
        if match := _ONTONOTES_FILE.fullmatch(file.name):
            rank = (match[4] == "skel", match[2] != "gold", bool(match[3]))
            versions[file.parent, match[1]].append((rank, file))
    has_english = any("english" in parent.relative_to(folder).parts for parent, _ in versions)
    unwanted = set()
    for (parent, _), ranked in versions.items():
        best, *others = (file for _, file in sorted(ranked))
        unwanted.update(others)
        if has_english and _ONTONOTES_LANGUAGES.intersection(parent.relative_to(folder).parts):
            repairs.add("OntoNotes files skipped as not English", str(best))
            unwanted.add(best)
        elif "_skel" in best.suffixes[-1]:
            repairs.add("OntoNotes skeletons skipped, as they have no words", str(best))
            unwanted.add(best)
    return [file for file in files if file not in unwanted]
