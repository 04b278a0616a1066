"""Tracebacks that are safe to store: an exception's message may quote a user's text."""

import linecache
import re
import traceback
from collections.abc import Collection, Iterator

from coref.document import Text
from ray_jobs.errors import CycleTimeout

_WORD = re.compile(r"\w+")
_HIDDEN = "***"
_HEADLINE_LENGTH = 300


def format_traceback(error: BaseException, private: Collection[Text] = ()) -> str:
    """The usual traceback, with every word of the `private` texts taken out of the messages.

    A word stays if the statement that raised has it too: the programmer wrote that one.
    """
    words = {word for text in private for word in _words(text)}
    sections = []
    for link in _chain(error):
        frames = traceback.extract_tb(link.__traceback__)
        code = _statement(frames[-1]) if frames else ""
        if isinstance(link, OSError):
            code += f" {link.strerror}"
        if isinstance(link, CycleTimeout):
            code += f" {link}"
        message = _hide(str(link), words - set(_WORD.findall(code.casefold())))
        sections.append(
            f"Traceback (most recent call last):\n{''.join(frames.format())}"
            f"{type(link).__name__}: {message}\n"
        )
    return "\nThe above exception led to this one:\n\n".join(reversed(sections))


def headline(formatted: str) -> str:
    """The first line of the last exception's message, after its type."""
    last = formatted.rpartition("Traceback (most recent call last):\n")[2]
    line = next((line for line in last.splitlines() if not line.startswith(" ")), "")
    return line if len(line) <= _HEADLINE_LENGTH else f"{line[:_HEADLINE_LENGTH]}..."


def _statement(frame: traceback.FrameSummary) -> str:
    first = frame.lineno or 1
    return "".join(linecache.getlines(frame.filename)[first - 1 : frame.end_lineno or first])


def _words(text: Text) -> list[str]:
    return _WORD.findall(" ".join((text.id, *text.speakers, *text.words)).casefold())


def _hide(message: str, words: Collection[str]) -> str:
    return _WORD.sub(lambda word: _HIDDEN if word[0].casefold() in words else word[0], message)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
