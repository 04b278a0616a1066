"""Reads the model-written, model-labelled training texts. `data/written/README.md` has the format.

python -m coref.training.sources.written PATH [--clusters]    checks and counts a file or folder
"""

import re
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path

from coref.document import Document
from coref.errors import CorpusError
from coref.formats.characters import read_raw
from coref.formats.input_file import InputFile, ReadOptions, Repairs
from coref.formats.raw import Stretch

_PIECE = re.compile(r"\[(?:(?P<entity>[a-z][a-z0-9-]*): )?|\]|[^\[\]]+")


def read_written(path: Path) -> Document:
    """The document of one file, named `kind/title`. Raises CorpusError for a fault in its marks."""
    file = InputFile(path, Repairs(), ReadOptions(language="en"))
    source, line = "", 1
    opened: list[tuple[str | None, int, int]] = []
    mentions: dict[str | None, list[Stretch]] = defaultdict(list)
    for piece in _PIECE.finditer(file.text):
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
        raise CorpusError(f"{path} uses these names only once: {', '.join(lone)}")
    name = f"{path.parent.name}/{path.stem}"
    return read_raw(file, 1, name, source, [*mentions.values(), *singletons])


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("path", type=Path)
    parser.add_argument("--clusters", action="store_true", help="print each entity's mentions")
    given = parser.parse_args()
    paths = [given.path] if given.path.is_file() else sorted(given.path.rglob("*.txt"))
    words = 0
    for path in (path for path in paths if path.name != "dev.txt"):
        try:
            document = read_written(path)
        except CorpusError as error:
            print(error)
            continue
        words += len(document.words)
        mentions, speakers = sum(map(len, document.clusters)), sorted({*document.speakers} - {""})
        print(f"{document.id}: {len(document.words)} words, {mentions} mentions", *speakers)
        for cluster in document.without_singletons().clusters if given.clusters else ():
            print("   ", " | ".join(" ".join(document.words[a : b + 1]) for a, b in cluster))
    print(f"{words:,} words")


if __name__ == "__main__":
    main()
