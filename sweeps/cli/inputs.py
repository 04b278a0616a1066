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
_LANGUAGE = Parameter(help="A code such as `de`, whose rules divide raw text into words.")
Language = Annotated[str, _LANGUAGE]
SpecLanguage = Annotated[str | None, _LANGUAGE]
"""None leaves it to the spec."""
