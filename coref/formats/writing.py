"""Documents as text, in the formats that can be written."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, get_args

from coref.document import Document
from coref.errors import SettingsError
from coref.formats.conll import write_conll
from coref.formats.conllu import write_conllu

Format = Literal["jsonlines", "conll", "conllu"]

_UNFIT_FOR_A_COLUMN = re.compile(r"[\t\n\r\0]|^ | \Z")

logger = logging.getLogger(__name__)


def write_documents(documents: Iterable[Document], format: Format) -> str:
    """The whole file, which reads back as the same documents."""
    if format not in get_args(Format):
        raise SettingsError(f"the format is one of {', '.join(get_args(Format))}, not {format!r}")
    if format == "jsonlines":
        from coref.formats.jsonlines import write_jsonlines

        lines = write_jsonlines(list(documents))
    else:
        write = write_conll if format == "conll" else write_conllu
        lines = write(_fit_for_columns(documents))
    return "".join(f"{line}\n" for line in lines)


def _fit_for_columns(documents: Iterable[Document]) -> list[Document]:
    changed = 0

    def fit(value: str, empty: str = "") -> str:
        nonlocal changed
        fitted = _UNFIT_FOR_A_COLUMN.sub("_", value) or empty
        changed += fitted != value
        return fitted

    fitted = [
        replace(
            document,
            id=fit(document.id),
            sentences=tuple(
                tuple(fit(word, "_") for word in words) for words in document.sentences
            ),
            speakers=tuple(map(fit, document.speakers)),
        )
        for document in documents
    ]
    if changed:
        logger.warning(
            "words and names whose blanks a column cannot hold, written as _: %d", changed
        )
    return fitted
