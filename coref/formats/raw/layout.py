"""How raw text is laid out: paragraphs, headings, list items, table rows, turns and messages.

No sentence runs from one block into the next. Other line breaks only wrap a long line.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from coref.formats.raw import emails

_LINE = re.compile(r"([^\r\n\f\u2028\u2029]*+)(?:\r\n|.|\n|\Z)")
_ITEM = re.compile(
    r"\s*([-*+\u2022\u00b7\u2013\u25aa\u25e6]|#{1,6}|\(?(?:\d{1,2}\.)*\d{1,3}[.)]|\(?[a-z]\)|[a-h]\.)\s+"
)
_TIME = r"[\[(]?+\d[\d/.,: -]{0,18}?:\d\d(?::\d\d)?+(?:\.\d+)?+(?:\s?[AaPp][Mm])?+[\])]?+"
_REST_OF_WORD = r"[\w\u0300-\u036f.'\u2019-]{0,24}+"
_NAME = rf"[^\W\d_]{_REST_OF_WORD}(?: (?:[^\Wa-z_]{_REST_OF_WORD}|van|von|de|der)){{0,3}}"
_LABEL = re.compile(
    rf"\s*+((?:{_TIME}\s*+(?:- )?)?+[*<]{{0,2}}({_NAME})(?: {_TIME})?\*{{0,2}}(?: ?:|>)\*{{0,2}})"
    r"(?:\s+|$|(?=[^\W\d]))"
)
_FIELD = re.compile(
    r"(?i)from|to|b?cc|re|sent|subject|date|time|title|name|age|sex|address|phone|e?-?mail|location|"
    r"status|notes?|summary|comments?|description|warning|tip|example|step.*|source|reason|"
    r"results?|plan|assessment|diagnosis|history|exam|impression|findings|medications?|"
    r"allergies|chief complaint|subjective|objective|vitals|hpi|pmh|ros|bp|hr|temp|pulse|"
    r"general|heent|neck|chest|lungs|heart|abdomen|skin|extremities|neuro|psych|cv|resp|gi|"
    r"course|outcome|procedure|indication|disposition|background|methods?|conclusions?|issue"
)
_TALK = re.compile(r"(?i)\?|\b(?:i|me|my|you|your|we|hi|hello|hey|yes|ok|okay|thanks|bye)\b")
_ABOUT_OTHERS = re.compile(r"(?i)\b(?:he|him|she|her|it|they)\b")
_BRIEF = 100
"""A turn that speaks of others counts as talk only below this length. A note's are longer."""
_UNFINISHED = re.compile(
    r"(?:\w-|\b(?:an?|the|of|to|in|on|at|by|for|with|from|and|or|that|as|is|was|his|their))$"
)
_INITIAL = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|Prof)\.$")
_HEADING = re.compile(r"\s*#{1,6} ")
_SENTENCE_END = re.compile(r"[^\W\d] ?[.!?](?:\W|$)")
_WIDEST_WRAP = 130


class Block(NamedTuple):
    """A stretch of characters that no sentence crosses, such as a paragraph or a turn."""

    start: int
    end: int
    marker: tuple[int, int] | None = None
    """The bullet, number or speaker's name that comes before `start`."""
    speaker: str = ""
    is_turn: bool = False


class _Line(NamedTuple):
    start: int
    text: str
    sender: str = ""


def blocks(source: str, keep_marks: bool = False) -> Iterator[Block]:
    """Yield a text's blocks. An email's `>` marks are left out of them, unless `keep_marks`."""
    lines = [_Line(found.start(), found[1].rstrip()) for found in _LINE.finditer(source)]
    speakers, speaker = _speakers([line.text for line in lines if line.text]), ""
    if not speakers and (senders := emails.senders([line.text for line in lines])):
        lines = [line._replace(sender=name) for line, name in zip(lines, senders, strict=True)]
        lines = lines if keep_marks else list(map(_unquoted, lines))
    for first, last in _joined(lines, speakers):
        end = last.start + len(last.text)
        label = _LABEL.match(first.text)
        is_turn = bool(label and label[2] in speakers)
        speaker = label[2] if label and is_turn else speaker if speakers else first.sender
        if marker := label if is_turn else _ITEM.match(first.text):
            stretch = (first.start + marker.start(1), first.start + marker.end(1))
            yield Block(first.start + marker.end(), end, stretch, speaker, is_turn)
        else:
            yield Block(first.start, end, None, speaker)


def _unquoted(line: _Line) -> _Line:
    skipped = marks.end() if (marks := emails.QUOTE_MARKS.match(line.text)) else 0
    return _Line(line.start + skipped, line.text[skipped:], line.sender)


def _speakers(lines: list[str]) -> set[str]:
    """The names in `Name: text` lines, if these are a conversation and not the fields of a form."""
    labels = {n: label for n, line in enumerate(lines) if (label := _LABEL.match(line))}
    turns = [
        (labels[n][2], " ".join([lines[n][labels[n].end() :], *lines[n + 1 : following]]))
        for n, following in pairwise([*labels, len(lines)])
        if not _FIELD.fullmatch(labels[n][2])
    ]
    names = Counter(name for name, _ in turns)
    if len(turns) < 2 or 2 * len(turns) <= len(labels) or 5 * len(turns) < min(len(lines), 30):
        return set()
    talk = sum(_is_talk(said) for _, said in turns) / len(turns)
    figures = sum(bool(re.search(r"\d", said)) for _, said in turns) / len(turns)
    take_turns = len(names) > 1 and len(turns) >= 1.5 * len(names)
    return set(names) if talk >= 0.5 or (take_turns and figures < 0.5) else set()


def _is_talk(said: str) -> bool:
    return bool(_TALK.search(said) or (len(said) < _BRIEF and _ABOUT_OTHERS.search(said)))


def _joined(lines: list[_Line], speakers: set[str]) -> Iterator[tuple[_Line, _Line]]:
    """The first and last line of each block."""
    paragraph: list[_Line] = []
    for line in [*lines, _Line(0, "")]:
        if line.text:
            paragraph.append(line)
        elif paragraph:
            width, first = _wrapping_width([one.text for one in paragraph]), paragraph[0]
            for above, below in pairwise(paragraph):
                label = _LABEL.match(below.text)
                is_turn = above.sender != below.sender or (label and label[2] in speakers)
                if is_turn or not _wraps(above.text, below.text, width):
                    yield first, above
                    first = below
            yield first, paragraph[-1]
            paragraph = []


def _wrapping_width(lines: list[str]) -> int | None:
    """The width at which a paragraph's lines were wrapped, or None if they seem not to be."""
    width = max(map(len, lines))
    runs_on = any(line.lstrip()[0].islower() for line in lines[1:])
    is_wrapped = width >= 50 or (runs_on and any(map(_SENTENCE_END.search, lines)))
    return width if is_wrapped and width <= _WIDEST_WRAP else None


def _wraps(above: str, below: str, width: int | None) -> bool:
    """Whether the break between two lines is only for want of room."""
    word = below.split(None, 1)[0]
    is_lower = word[0].islower()
    if _ITEM.match(below) or "\t" in above.strip() or "\t" in below.strip():
        return False
    if _HEADING.match(above) or not any(map(str.isalnum, below)):
        return False
    if _UNFINISHED.search(above[-10:]) or (is_lower and above.endswith(",")):
        return True
    label = _LABEL.match(below)
    if not is_lower and ((label and ". " not in label[2]) or above.isupper() != below.isupper()):
        return False
    if _INITIAL.search(above[-6:]):
        return True
    if width is None:
        is_indented = len(below) - len(below.lstrip()) > len(above) - len(above.lstrip())
        return is_lower and (is_indented or len(above) > 60)
    return len(above) + 1 + len(word) > width * (0.6 if is_lower else 0.85)
