"""The files of a folder that may hold documents."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NoReturn

from coref.errors import CorpusError
from coref.formats.input_file import Repairs

_CLUTTER = re.compile(r"\..*|.*~|__MACOSX|thumbs\.db|desktop\.ini", re.IGNORECASE)
# In lower case, `notice.txt` may well be one of the documents.
_NOTES = re.compile(r"((?i:readme)|LICEN[CS]E|NOTICE|CHANGELOG)(?i:\.md|\.txt|\.rst)?")
_BRAT_SETTINGS = re.compile(r"(annotation|visual|tools|kb_shortcuts)\.conf")
_ONTONOTES_FILE = re.compile(r"(.+)\.v\d+_(gold|auto)(_\w+)?_(conll|skel)(\.gz)?")
_ONTONOTES_LANGUAGES = {"arabic", "chinese"}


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
