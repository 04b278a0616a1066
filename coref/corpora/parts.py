"""Which of train, dev and test a file belongs to, by its name or its folder's."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

from coref.corpora.corpus import Part

_NAMES: dict[Part, tuple[str, ...]] = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "valid", "validation", "val", "eval"),
    "test": ("test", "testing", "tst"),
}

logger = logging.getLogger(__name__)


def parts_by_name(root: Path, files: Collection[Path]) -> dict[Path, Part]:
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
        logger.warning(
            "files not named train, dev or test, taken as train: %d (first is %s)",
            len(unnamed),
            unnamed[0],
        )
    return {file: part or "train" for file, part in named.items()}


def _part(path: Path) -> Part | None:
    """The outermost name that speaks of exactly one part decides."""
    for name in path.parts:
        words = set(re.findall(r"[^\W\d_]+", name.lower()))
        parts = [part for part, names in _NAMES.items() if words.intersection(names)]
        if len(parts) == 1:
            return parts[0]
    return None
