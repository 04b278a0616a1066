"""Tables for a terminal."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Align the first `left` columns to the left and the rest to the right, and never wrap.

    >>> print(columns([("name", "n"), ("ab", 100)]))
    name    n
    ab    100
    """
    widths = [max(len(str(value)) for value in column) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            str(value).ljust(width) if index < left else str(value).rjust(width)
            for index, (value, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
