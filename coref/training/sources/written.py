"""Reads the model-written, model-labelled training texts. `data/written/README.md` has the format.

python -m coref.training.sources.written PATH [--clusters]    checks and counts a file or folder
"""

import re
from argparse import ArgumentParser
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

from coref.document import Document
from coref.errors import CorpusError
from coref.formats import InputFile, ReadOptions, Repairs, Stretch, read_raw

_DIVIDER = "\n=====\n"
_PIECE = re.compile(r"\[(?:(?P<entity>[a-z][a-z0-9-]*): )?|\]|[^\[\]]+")


def read_written(path: Path) -> list[Document]:
    """The documents of one file. Raises CorpusError for a fault in its marks.

    A file's only document is named `kind/title`, and each of several `kind/title/number`.
    """
    file = InputFile(path, Repairs(), ReadOptions(language="en"))
    name, parts = f"{path.parent.name}/{path.stem}", file.text.split(_DIVIDER)
    lines = accumulate(((part + _DIVIDER).count("\n") for part in parts), initial=1)
    return [
        _document(file, line, f"{name}/{number}" if parts[1:] else name, part)
        for number, (line, part) in enumerate(zip(lines, parts, strict=False), 1)
    ]


def read_folder(folder: Path) -> tuple[list[Document], list[Document]]:
    """The documents to train on, and those that `dev.txt` sets aside."""
    aside = (folder / "dev.txt").read_text().split()
    training: list[Document] = []
    dev: list[Document] = []
    for path in sorted(folder.glob("*/*.txt")):
        is_aside = f"{path.parent.name}/{path.stem}" in aside
        (dev if is_aside else training).extend(read_written(path))
    return training, dev


def _document(file: InputFile, first_line: int, name: str, marked: str) -> Document:
    source, line = "", first_line
    opened: list[tuple[str | None, int, int]] = []
    mentions: dict[str | None, list[Stretch]] = defaultdict(list)
    for piece in _PIECE.finditer(marked):
        if piece[0].startswith("["):
            opened.append((piece["entity"], len(source), line))
        elif piece[0] != "]":
            source, line = source + piece[0], line + piece[0].count("\n")
            if opened and "\n\n" in piece[0]:
                break
        elif not opened:
            raise file.error(line, "a ] closes nothing")
        else:
            entity, start, _ = opened.pop()
            if any((start, len(source)) in others for others in mentions.values()):
                raise file.error(line, "these words are marked twice")
            mentions[entity].append((start, len(source)))
    if opened:
        raise file.error(opened[-1][2], "a [ is not closed within its paragraph")
    singletons = [[stretch] for stretch in mentions.pop(None, [])]
    if lone := [str(entity) for entity, stretches in mentions.items() if len(stretches) == 1]:
        raise file.error(first_line, f"the text uses these names only once: {', '.join(lone)}")
    return read_raw(file, first_line, name, source, [*mentions.values(), *singletons])


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("path", type=Path)
    parser.add_argument("--clusters", action="store_true", help="print each entity's mentions")
    given = parser.parse_args()
    paths = [given.path] if given.path.is_file() else sorted(given.path.rglob("*.txt"))
    words = 0
    for path in (path for path in paths if path.name != "dev.txt"):
        try:
            documents = read_written(path)
        except CorpusError as error:
            print(error)
            continue
        for document in documents:
            words += len(document.words)
            print(f"{document.id}: {len(document.words)} words", *sorted({*document.speakers}))
            for cluster in document.without_singletons().clusters if given.clusters else ():
                print("   ", " | ".join(" ".join(document.words[a : b + 1]) for a, b in cluster))
    print(f"{words:,} words")


if __name__ == "__main__":
    main()
