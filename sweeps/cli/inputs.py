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
Language = Annotated[
    str, Parameter(help="A code such as `de`, whose rules divide raw text into words.")
]
