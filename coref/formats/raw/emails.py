"""Who wrote each line of an English email or letter, and of the messages that it quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from coref.english import GREETING, TITLES

QUOTE_MARKS = re.compile(r"(?m)^(?:[ \t]*+>)++ ?")

_HEADER = re.compile(r"(?i)(from|to|cc|bcc|subject|sent|date|reply-to) ?:\s*(.*)")
_CAPITALISED = r"[^\W\da-z_][\w'\u2019-]*\.?"
_NAME = rf"{_CAPITALISED}(?: (?:{_CAPITALISED}|van|von|de|der|da|del|bin)){{0,4}}"
_ADDRESS = r"[\w.+-]+@[\w.-]+"
_WROTE = re.compile(r"(.{1,200}?),? (?:wrote|writes)(?: ?:| ?-{2,})\W*")
_TIME = re.compile(r".*(?:\d(?: ?[AaPp][Mm]\b)?|,)")
_GREETING = re.compile(rf"(?i:{GREETING}),?(?: [^\s.!?]+\.?){{0,5}}[,:!.]?|{_NAME},")
_CLOSING = (
    r"(?i:(?:(?:with|many|all|my|very|the|kind|kindest|best|warm|warmest|much|lots of|yours) ){0,3}"
    r"(?:thanks(?: again| so much| in advance)?|thank you|thx|regards|wishes|best|love|cheers|"
    r"yours|sincerely(?: yours)?|faithfully|truly|respectfully|warmly|cordially|take care|"
    r"(?:talk|speak) soon))"
)
_SIGNED_OFF = re.compile(rf"(?:{_CLOSING}|--)[,.!]?")
_SIGNATURE = re.compile(rf"(?:{_CLOSING}[,.!] |[-\u2013\u2014]+ ?)?({_NAME})(?: x+|(?:,| \|) .*)?")
_SIGNATURE_LINES = 6


@dataclass
class _Message:
    sender: str = ""
    headers: set[str] = field(default_factory=set)
    body: list[str] = field(default_factory=list)


def senders(lines: Sequence[str]) -> list[str] | None:
    """The writer of each line, `""` where nothing names one. None for text that is no email.

    >>> senders(["Hi Jo,", "I can come.", "Al", "On Monday, Jo Ray wrote:", "> Can you?"])
    ['Al', 'Al', 'Al', 'Al', 'Jo Ray']
    """
    owners = _messages(lines)
    messages = list({id(message): message for message in owners}.values())
    if not any(map(_is_marked, messages)):
        return None
    names = [message.sender or _signer(message.body) for message in messages]
    known = {
        id(message): _in_full(name, names) or (f"Sender {number}" if number > 1 else "")
        for number, (message, name) in enumerate(zip(messages, names, strict=True), 1)
    }
    return [known[id(message)] for message in owners]


def without_quote_marks(source: str) -> str:
    """Replace the `>` marks before an email's quoted lines by spaces. Other text is unchanged."""
    if not (QUOTE_MARKS.search(source) and senders(source.splitlines())):
        return source
    return QUOTE_MARKS.sub(lambda marks: " " * len(marks[0]), source)


def _messages(lines: Sequence[str]) -> list[_Message]:
    """The message of each line. A reply and what it quotes can alternate, at different depths."""
    by_depth: dict[int, _Message] = {}
    owners: list[_Message] = []
    announced = ""
    for line in lines:
        marks = QUOTE_MARKS.match(line)
        depth, text = (marks[0].count(">"), line[marks.end() :]) if marks else (0, line)
        if not (text := text.strip()):
            owners.append(owners[-1] if owners else by_depth.setdefault(0, _Message()))
            continue
        message = by_depth.setdefault(depth, _Message())
        header = _HEADER.fullmatch(text)
        kind = header[1].lower() if header else ""
        if announced or (kind == "from" and (message.body or kind in message.headers)):
            message = by_depth[depth] = _Message(announced)
        announced = ""
        if header and (message.headers or not message.body):
            message.headers.add(kind)
            message.sender = _person(header[2]) if kind == "from" else message.sender
        elif (wrote := _WROTE.fullmatch(text)) and (writer := _announced(wrote[1])):
            announced = writer
        else:
            message.body.append(text)
        owners.append(message)
    return owners


def _announced(introduction: str) -> str:
    """The name in "On Monday at 9:15, Ann Roe <ann@example.org>", which comes before "wrote:"."""
    name = _person(_TIME.sub("", introduction.partition("<")[0], 1) or introduction)
    is_dated = re.match(r"\W*On ", introduction) and re.fullmatch(_NAME, name)
    return name if is_dated or "@" in introduction else ""


def _is_marked(message: _Message) -> bool:
    """Whether a message has headers, a named writer, or a letter's opening or close."""
    body = message.body
    if message.sender and (message.headers - {"from"} or not message.headers):
        return True
    is_greeted = bool(body and _GREETING.fullmatch(body[0]))
    is_closed = any(re.match(_CLOSING + "(?:[,!]|$)", line) for line in body[-_SIGNATURE_LINES:])
    return (is_greeted or is_closed or "subject" in message.headers) and bool(_signer(body))


def _signer(body: Sequence[str]) -> str:
    """The name after a closing such as "Regards,", or else the first of the last short lines."""
    tail = list(body[1:][-_SIGNATURE_LINES:])
    closings = [at for at, line in enumerate(tail) if _SIGNED_OFF.fullmatch(line)]
    prose = [at for at, line in enumerate(tail) if _is_prose(line)]
    for line in tail[max([-1, *(closings or prose)]) + 1 :][:2]:
        if (signed := _SIGNATURE.fullmatch(line)) and not _SIGNED_OFF.fullmatch(line):
            return _without_title(signed[1])
    return ""


def _is_prose(line: str) -> bool:
    is_signed = re.match(rf"{_CLOSING}, {_NAME}$|P\.?S\b|Sent from ", line)
    return not is_signed and (line[-1] in ".?!" or len(line.split()) > 10)


def _person(sender: str) -> str:
    """The name of a sender, with the first name first and no title.

    >>> [_person(one) for one in ('"Roe, Ann" <a@b.org>', "Dr. Li Wu", "jo.ray@b.org")]
    ['Ann Roe', 'Li Wu', 'Jo Ray']
    """
    name = re.sub(rf"<.*|\(.*|\[.*|{_ADDRESS}|^\W*On \w+", "", sender).strip(" \"'")
    if not name and (address := re.search(_ADDRESS, sender)):
        name = re.sub(r"[\W\d_]+", " ", address[0].partition("@")[0]).strip().title()
    if swapped := re.fullmatch(rf"({_CAPITALISED}), ({_NAME})", name):
        name = name if swapped[2].isupper() else f"{swapped[2]} {swapped[1]}"
    return _without_title(name.partition(",")[0])


def _without_title(name: str) -> str:
    first, _, rest = name.partition(" ")
    return rest if rest and first.lower().rstrip(".") in TITLES else name.rstrip(".")


def _in_full(name: str, names: Sequence[str]) -> str:
    """Expand a first name, if exactly one of `names` starts with it."""
    longer = {other for other in names if other.startswith(f"{name} ")}
    return longer.pop() if len(longer) == 1 else name
