"""Documents as the text of a file, or of a folder's files."""

import logging
import re
from collections.abc import Iterable
from itertools import chain, count

from coref.document import Document
from coref.errors import SettingsError
from coref.formats.annotated.conll import PART_ENDING
from coref.formats.reading import is_passed_over
from coref.formats.registry import find_format

_UNSAFE = re.compile(r"[^\w .,()+=@#-]|^[. ]|[. ]$")

logger = logging.getLogger(__name__)


def write_documents(documents: Iterable[Document], format: str) -> str:
    """The text of one file that holds the documents. Raises SettingsError for an unfit format."""
    found, documents = find_format(format, to_write=True), list(documents)
    if not found.writes_file or (found.writes_folder and len(documents) > 1):
        raise SettingsError(f"{format} has files for each document; give a folder as --output")
    return "".join(f"{line}\n" for line in found.module.write(documents))


def write_files(documents: Iterable[Document], format: str) -> dict[str, str]:
    """For a format with files for each document: each file's text, by its path below a folder."""
    found = find_format(format, to_write=True)
    if not found.writes_folder:
        raise SettingsError(f"{format} is written as one file")
    named: dict[str, Document] = {}
    taken: set[str] = set()
    for document in documents:
        wanted = _safe_name(document.id)
        names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        named[name] = document
    if lost := sum(any(document.speakers) for document in named.values()):
        logger.warning("documents with speakers, for which %s has no field: %d", format, lost)
    return dict(found.module.write_folder(named))


def _safe_name(id: str) -> str:
    """A file name for an id. Its slashes make sub-folders, and nothing leads out of the folder.

    A long name is cut short, but keeps the ending that makes it part of a work.
    """
    whole = PART_ENDING.sub("", id)
    names = whole.removesuffix(".txt").split("/")[-8:]
    parts = [_UNSAFE.sub("_", part[:60]) for part in names if part]
    name = "/".join(f"_{part}_" if is_passed_over(part) else part for part in parts) or "_"
    return name + id[len(whole) :][:40]
