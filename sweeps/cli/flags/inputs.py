"""Flags that several commands have, for reading documents and choosing a model by them."""

from pathlib import Path
from typing import Annotated, Literal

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
Entities = Annotated[
    Literal["all", "some", "people"] | None,
    Parameter(
        help="Whether your guidelines mark all entities, some types, or only people. It decides "
        "which shipped model fits."
    ),
]
ProjectFolder = Annotated[Path, Parameter(help="The folder of a labelling project.")]
