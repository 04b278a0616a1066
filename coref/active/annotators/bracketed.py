"""A passage with its mentions as text: `[[Her]1 son]2 rang [Ann]1`. A number names an entity.

Each sentence has a line, after its speaker's name if it has one. The text's own square brackets
are written as round ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby

from coref.document import Cluster, Span, Text, reading_key
from coref.errors import AnswerError

_MARK = re.compile(r"\[|\]([0-9]*)")
_ROUND = str.maketrans("[]", "()")

_Piece = tuple[str, int | None]
"""A word with its offset in the document, or a speaker's name with None."""


def write_bracketed(text: Text, passage: Span, clusters: Iterable[Cluster] = ()) -> str:
    """The words of `passage`, with the mentions that lie in it.

    Brackets cannot cross, so of two mentions that do, the later is left unmarked.

    >>> text = Text("d", [["Her", "son", "rang", "Ann"]], ["Jo"])
    >>> write_bracketed(text, (0, 3), [((0, 0), (3, 3)), ((0, 1),)])
    'Jo: [[Her]1 son]2 rang [Ann]1'
    """
    inside = ([s for s in own if passage[0] <= s[0] <= s[1] <= passage[1]] for own in clusters)
    entity = {span: n for n, own in enumerate(filter(None, inside), 1) for span in own}
    opened: dict[int | None, str] = defaultdict(str)
    closed: dict[int | None, str] = defaultdict(str)
    ends: list[int] = []
    for start, end in sorted(entity, key=reading_key):
        if not any(start <= other < end for other in ends):
            ends.append(end)
            opened[start] += "["
            closed[end] = f"]{entity[start, end]}{closed[end]}"
    return "\n".join(
        " ".join(opened[word] + shown + closed[word] for shown, word in line)
        for line in _lines(text, passage)
    )


def read_bracketed(answer: str, text: Text, passage: Span) -> tuple[Cluster, ...]:
    """The clusters that `answer` marks in a passage, with offsets in the whole document.

    Blanks may differ, and the speakers' names may be left out. A mark on such a name is no mention.
    Raises `AnswerError`, which quotes no word, if the text was changed or a bracket is amiss.

    >>> read_bracketed("[Ann]7's [car]2", Text("d", [["Hi"], ["Ann", "'s", "car"]]), (1, 3))
    (((1, 1),), ((3, 3),))
    """
    pieces = [piece for line in _lines(text, passage) for piece in line]
    given = _dense(_MARK.sub("", answer))
    if given != "".join(_dense(shown) for shown, _ in pieces):
        pieces = [piece for piece in pieces if piece[1] is not None]
    if given != "".join(_dense(shown) for shown, _ in pieces):
        raise AnswerError("the bracketed text differs from the passage's words")
    lengths = [len(_dense(shown)) for shown, _ in pieces]
    word_at = [
        word for (_, word), length in zip(pieces, lengths, strict=True) for _ in range(length)
    ]
    bounds = set(accumulate(lengths, initial=0))
    entity_of: dict[Span, str] = {}
    for start, stop, entity in _marks(answer):
        words = [word for word in word_at[start:stop] if word is not None]
        if start < stop and not words:
            continue
        if not words or not {start, stop} <= bounds:
            raise AnswerError("a pair of brackets is empty, or divides a word")
        if entity_of.setdefault((words[0], words[-1]), entity) != entity:
            raise AnswerError("a mention is marked as two entities")
    clusters = defaultdict(list)
    for span in sorted(entity_of):
        clusters[entity_of[span]].append(span)
    return tuple(map(tuple, clusters.values()))


def _marks(answer: str) -> Iterator[tuple[int, int, str]]:
    """Yield each pair of brackets: its range among the non-blank characters, and its entity."""
    opened: list[int] = []
    position = read = 0
    for mark in _MARK.finditer(answer):
        position, read = position + len(_dense(answer[read : mark.start()])), mark.end()
        if mark[0] == "[":
            opened.append(position)
        elif not opened or not mark[1]:
            raise AnswerError("a closing bracket lacks its opening one, or its entity's number")
        else:
            yield opened.pop(), position, mark[1].lstrip("0")
    if opened:
        raise AnswerError("a bracket is never closed")


def _lines(text: Text, passage: Span) -> Iterator[list[_Piece]]:
    for sentence, words in groupby(range(passage[0], passage[1] + 1), text.sentence_of):
        speaker = text.speakers[sentence]
        name: list[_Piece] = [(f"{_shown(speaker)}:", None)] if speaker else []
        yield [*name, *((_shown(text.words[word]), word) for word in words)]


def _shown(word: str) -> str:
    return " ".join(word.translate(_ROUND).split()) or "_"


def _dense(characters: str) -> str:
    return "".join(characters.split())
