"""Reads GUM's parses, for each mention's entity type, head word and kind of link."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from coref.document import Span

_BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)")


@dataclass(frozen=True)
class Word:
    parent: int
    """The position in the document of the word's syntactic head. A sentence's root has -1."""
    relation: str
    tag: str
    plural: bool


@dataclass(frozen=True)
class Mention:
    type: str
    head: int
    link: str
    """The kind of link to the antecedent: `appos` for apposition, `pred` for predication, etc."""


@dataclass(frozen=True)
class Parse:
    words: list[Word]
    mentions: dict[Span, Mention]


def read_parse(path: Path) -> Parse:
    """Read the words and the mentions of one of GUM's CoNLL-U files."""
    words: list[Word] = []
    attributes: dict[Span, list[str]] = {}
    opened = defaultdict(list)
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    for index, _, _, _, tag, morphology, parent, relation, _, rest in (
        row for row in rows if len(row) == 10 and row[0].isdigit()
    ):
        position = len(words)
        above = position - int(index) + int(parent) if parent != "0" else -1
        words.append(Word(above, relation, tag, "Number=Plur" in morphology))
        entities = re.search(r"Entity=([^|]*)", rest)
        for opening, closes, closing in _BRACKET.findall(entities[1]) if entities else ():
            entity = (opening or closing).partition("-")[0]
            if opening:
                opened[entity].append((position, opening.split("-")))
            if (closes or closing) and opened[entity]:
                start, fields = opened[entity].pop()
                attributes[start, position] = fields

    def head(start: int, end: int) -> int:
        return next(i for i in range(start, end + 1) if not start <= words[i].parent <= end)

    return Parse(words, {s: Mention(f[1], head(*s), f[6]) for s, f in attributes.items()})
