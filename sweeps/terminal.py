"""Tables and users' text for a terminal."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_NEVER_WRAP = 1_000_000
_CONTROLS = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u202a-\\u202e\\u2066-\\u2069\\ud800-\\udfff]")


def printable(text: str, keep: str = "") -> str:
    r"""Spell out what a terminal would obey, or could not encode.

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
    count = max(map(len, rows), default=0)
    sides = (Column(justify="left" if index < left else "right") for index in range(count))
    table = Table.grid(*sides, padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(str(value)) for value in row))
    lines = Console(width=_NEVER_WRAP).render_lines(table, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)
