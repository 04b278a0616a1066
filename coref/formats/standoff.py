"""Mentions that are given by their characters in a text, and checked against it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from coref.formats.input_file import InputFile
from coref.formats.raw import Stretch


class Mention(NamedTuple):
    line: int
    label: str
    fragments: list[Stretch]
    quoted: str


def stretches_of(
    mentions: Mapping[str, Mention], source: str, file: InputFile
) -> dict[str, Stretch]:
    """Where each mention is in the text. Discontinuous ones are dropped, and counted."""
    place = _places(source, list(mentions.values()), file)
    stretches: dict[str, Stretch] = {}
    for name, mention in mentions.items():
        fragments = sorted((place(start), place(end)) for start, end in mention.fragments)
        # brat itself breaks a mention where a line ends.
        if any(source[end:start].strip() for (_, end), (start, _) in pairwise(fragments)):
            file.repaired(mention.line, "discontinuous mentions dropped")
        else:
            stretches[name] = (fragments[0][0], fragments[-1][1])
    return stretches


def check_boundaries(text: str, mentions: Iterable[Stretch], line: int, file: InputFile) -> None:
    """Offsets that count words, or whose ends are inclusive, cut most mentions inside a word."""

    def is_inside(offset: int) -> bool:
        pair = text[max(offset - 1, 0) : offset + 1]
        return len(pair) == 2 and pair.isascii() and pair.isalpha()

    cut = [is_inside(start) or is_inside(end) for start, end in mentions]
    if sum(cut) > max(1, len(cut) / 2):
        file.unread_annotation(
            line,
            'most mentions start or end inside a word; with "text", offsets count characters, '
            "and the end is exclusive",
        )


def _places(source: str, mentions: list[Mention], file: InputFile) -> Callable[[int], int]:
    """From the file's offsets to ours. The quoted words show how its tool counted.

    It may have counted a byte-order mark, two characters for a line's end, or two for an emoji.
    """
    fewest: list[Mention] | None = None
    for mark, newline, emoji in ((m, n, e) for m in (0, 1) for n in (1, 2) for e in (1, 2)):
        sizes = (newline if c == "\n" else emoji if c > "\uffff" else 1 for c in source)
        offsets = list(accumulate(sizes, initial=mark))

        def place(offset: int, offsets: list[int] = offsets) -> int:
            return bisect_left(offsets, offset)

        wrong = [mention for mention in mentions if not _is_quoted(mention, source, place)]
        if not wrong:
            return place
        fewest = min(fewest or wrong, wrong, key=len)
    raise file.error(
        fewest[0].line if fewest else 1,
        "the text at these offsets is not what the line quotes; was the text edited?",
    )


def _is_quoted(mention: Mention, source: str, place: Callable[[int], int]) -> bool:
    pieces = [source[place(start) : place(end)] for start, end in mention.fragments]
    return not mention.quoted or "".join("".join(pieces).split()) == "".join(mention.quoted.split())
