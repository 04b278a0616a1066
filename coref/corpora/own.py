"""A user's own file or folder as a corpus."""

import logging
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from coref.corpora.corpus import Corpus
from coref.corpora.parts import parts_by_name
from coref.document import Document
from coref.errors import CorpusError
from coref.formats.conll import BOUNDARY
from coref.formats.files import read_path
from coref.formats.input_file import ReadOptions, Repairs, stem
from coref.formats.text import read_text

_GENRES = {"conversational": ("bc", "tc"), "text": ("bn", "mz", "nw", "pt", "wb")}
_SELECTORS = (*_GENRES, "folds")
_QBCOREF_DOCUMENTS = 400
_STRAY_SINGLETONS = 0.02
"""The share of clusters that slips leave with one mention, in a corpus that annotates none."""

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
    parts = {} if folds else parts_by_name(path, found)
    singletons = _annotates_singletons(documents, repairs.stranded)
    corpus = Corpus.of_files(name, found, parts, singletons, private=True)
    return replace(corpus, folds=folds)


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
        or not BOUNDARY.match(read_text(file, warn=lambda _: None).lstrip())
    ):
        return False
    logger.info("%s has the shape of QBCoref, so it is split into five rotating folds", file)
    return True


def _annotates_singletons(documents: list[Document], stranded: int) -> bool:
    """`stranded` clusters had more mentions in their files, so they are no evidence."""
    sizes = [len(cluster) for document in documents for cluster in document.clusters]
    return sizes.count(1) - stranded > _STRAY_SINGLETONS * len(sizes)


def _warn_of_copies(documents: list[Document], path: Path) -> None:
    if copies := len(documents) - len({document.words for document in documents}):
        logger.warning("documents that repeat another's words: %d (in %s)", copies, path)
