"""Stanza's CoNLL-U, which has `coref_chains=start-id0,unit-repr-id1` in the last column."""

import re
from collections.abc import Iterator

from coref.document import Document
from coref.formats.annotated.brackets import Bracket
from coref.formats.annotated.conllu import Notation, are_rows, attributes, read_rows
from coref.formats.input_file import InputFile

_MARK = re.compile(r"(start|middle|end|unit)-(?:repr-)?id([0-9]+)")


def recognises(file: InputFile) -> bool:
    """Whether to read the file as Stanza's output.

    Stanza keeps a gold file's `Entity=` beside its own chains, so a file with both is read as
    Stanza's only if it is a response.
    """
    is_wanted = file.options.role == "response" or "Entity=" not in file.text
    return "coref_chains=" in file.text and is_wanted and are_rows(file)


def read(file: InputFile) -> Iterator[Document]:
    return read_rows(_Chains(file))


class _Chains(Notation):
    def brackets(self, number: int, fields: list[str]) -> Iterator[Bracket]:
        for value in attributes(fields, "coref_chains"):
            for mark in sorted(value.split(","), key=lambda mark: not mark.startswith("end")):
                if not (found := _MARK.fullmatch(mark)):
                    raise self.file.error(number, "coref_chains= is not marks such as unit-id0")
                if found[1] != "middle":
                    yield Bracket(found[1] != "end", found[2], found[1] != "start")
