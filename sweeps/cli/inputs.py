"""The flags of every command that reads documents."""

from typing import Annotated

from cyclopts import Parameter

Format = Annotated[
    str | None,
    Parameter(
        help="The input's format, such as `conll`, or `text` for prose. By default each file is "
        "known by what it holds."
    ),
]
TextColumn = Annotated[
    str | None,
    Parameter(
        help="The name or the number of a table's column of text. By default `text`, or else the "
        "only column of prose."
    ),
]
Language = Annotated[
    str | None,
    Parameter(help="The text's language, as a code such as `de`. By default it is detected."),
]
