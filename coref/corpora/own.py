"""A user's own file or folder as a corpus, with any split that its files' names give."""

import logging
import os
import re
from collections.abc import Collection
from pathlib import Path

from coref.corpora.corpus import Corpus, Part, part_of_each
from coref.document import Document
from coref.errors import CorpusError
from coref.formats import InputFile, ReadOptions, Repairs, read_path, stem
from coref.formats.annotated.conll import BOUNDARY

_GENRES = {"conversational": ("bc", "tc"), "text": ("bn", "mz", "nw", "pt", "wb")}
_SELECTORS = (*_GENRES, "folds")
_QBCOREF_DOCUMENTS = 400
_STRAY_SINGLETONS = 0.02
"""The share of clusters that slips leave with one mention, in a corpus that annotates none."""
_PART_NAMES: dict[Part, tuple[str, ...]] = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "valid", "validation", "val", "eval"),
    "test": ("test", "testing", "tst"),
}

logger = logging.getLogger(__name__)


def locate(reference: str) -> tuple[Path, str] | None:
    """The path and the selector of `PATH` or `PATH#selector`, if there is such a path."""
    whole = os.path.expanduser(reference)  # noqa: PTH111 (never raises)
    head, _, tail = whole.rpartition("#")
    for path, selector in ((whole, ""), (head, tail)):
        if os.path.exists(path):  # noqa: PTH110 (never raises)
            if selector and selector not in _SELECTORS:
                known = ", ".join(f"#{name}" for name in _SELECTORS)
                raise CorpusError(f"{reference}: a path may end in {known}, but not #{selector}")
            return Path(path), selector
    return None


def read_own(path: Path, selector: str, options: ReadOptions) -> Corpus:
    """Read what `locate` found, and work out its split and whether its singletons count."""
    repairs = Repairs()
    found = read_path(path, options, repairs)
    named = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
    name = named.name if path.is_dir() else stem(named)
    if selector in _GENRES:
        found, name = _of_genres(found, _GENRES[selector], path), f"{name}-{selector}"
    documents = [document for documents in found.values() for document in documents]
    if options.role == "text":
        return Corpus(name, tuple(documents), singletons=True, private=True)
    _warn_of_copies(documents, path)
    folds = selector == "folds" or _is_qbcoref(found)
    parts = {} if folds else _parts_by_name(path, found)
    singletons = _annotates_singletons(documents, repairs.stranded)
    given = part_of_each(found, parts)
    return Corpus(name, tuple(documents), singletons, private=True, parts=given, folds=folds)


def _of_genres(
    found: dict[Path, list[Document]], genres: Collection[str], path: Path
) -> dict[Path, list[Document]]:
    prefixes = tuple(f"{genre}/" for genre in genres)
    chosen = {
        file: kept
        for file, documents in found.items()
        if (kept := [document for document in documents if document.id.startswith(prefixes)])
    }
    if not chosen:
        raise CorpusError(
            f"{path}: no document id starts with {' or '.join(prefixes)}, as in OntoNotes"
        )
    return chosen


def _is_qbcoref(found: dict[Path, list[Document]]) -> bool:
    (file, documents), *others = found.items()
    if (
        others
        or len(documents) != _QBCOREF_DOCUMENTS
        or not any(document.clusters for document in documents)
        or not BOUNDARY.match(InputFile(file).text.lstrip())
    ):
        return False
    logger.info("%s has the shape of QBCoref, so it is split into five rotating folds", file)
    return True


def _annotates_singletons(documents: list[Document], stranded: int) -> bool:
    """Whether singletons are common, not counting the `stranded` ones that reading made."""
    sizes = [len(cluster) for document in documents for cluster in document.clusters]
    return sizes.count(1) - stranded > _STRAY_SINGLETONS * len(sizes)


def _warn_of_copies(documents: list[Document], path: Path) -> None:
    if copies := len(documents) - len({document.words for document in documents}):
        logger.warning("documents that repeat another's words: %d (in %s)", copies, path)


def _parts_by_name(root: Path, files: Collection[Path]) -> dict[Path, Part]:
    """Each file's part, or nothing if the names below `root` give no split."""
    named = {file: _part(file.relative_to(root)) for file in files}
    parts = set(named.values()) - {None}
    unnamed = [file for file, part in named.items() if part is None]
    # One story about a train and one about a test do not divide a folder of stories.
    if len(parts) < 2 or 2 * len(unnamed) > len(files):
        if parts and unnamed:
            logger.warning(
                "%s: few files are named train, dev or test, so the seed splits it", root
            )
        return {}
    if unnamed:
        kind = "files not named train, dev or test, taken as train"
        logger.warning("%s: %d (first is %s)", kind, len(unnamed), unnamed[0])
    return {file: part or "train" for file, part in named.items()}


def _part(path: Path) -> Part | None:
    """The part that a path names. The outermost name that has exactly one decides."""
    for name in path.parts:
        words = set(re.findall(r"[^\W\d_]+", name.lower()))
        parts = [part for part, names in _PART_NAMES.items() if words.intersection(names)]
        if len(parts) == 1:
            return parts[0]
    return None
