"""Tables for a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_NEVER_WRAP = 1_000_000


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
