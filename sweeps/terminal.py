"""What a terminal shows: tables, users' text made safe, and progress on standard error."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_PACKAGES = ("coref", "analysis", "ray_jobs", "sweeps")
_NEVER_WRAP = 1_000_000
_CONTROLS = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u202a-\\u202e\\u2066-\\u2069\\ud800-\\udfff]")


def printable(text: str, keep: str = "") -> str:
    r"""`text` with control characters, but for those in `keep`, written as escapes.

    >>> print(printable("a\x1b[2J\tb"))
    a\x1b[2J\tb
    """
    return _CONTROLS.sub(lambda one: one[0] if one[0] in keep else ascii(one[0])[1:-1], text)


def columns(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Align the first `left` columns to the left and the rest to the right. Values are plain text.

    >>> print(columns([("name", "n"), ("[b]", 100)]))
    name    n
    [b]   100
    """

    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    count = max(map(len, rows), default=0)
    sides = (Column(justify="left" if index < left else "right") for index in range(count))
    table = Table.grid(*sides, padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(str(value)) for value in row))
    lines = Console(width=_NEVER_WRAP).render_lines(table, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr, flush=True)


@contextmanager
def progress_shown(always: bool = False) -> Iterator[None]:
    """Send the packages' log messages to standard error while the block runs.

    Unless `always` is set, a program that has set up its own logging keeps it.
    """
    loggers = [
        each for each in map(logging.getLogger, _PACKAGES) if always or not each.hasHandlers()
    ]
    before = [(logger.handlers, logger.level, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [_StandardError()], False
        logger.setLevel(logger.level or logging.INFO)
    try:
        yield
    finally:
        for logger, (handlers, level, propagate) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)
