"""Universal Anaphora's "exploded" CoNLL-U: `(EntityID=3|MarkableID=m1` in a column of its own.

A closing bracket ends the mention that it names, or else the last one opened.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from coref.document import Document, Span
from coref.formats.annotated.brackets import Bracket
from coref.formats.annotated.conllu import COLUMNS, ROW_ID, Notation, fields_of, read_rows
from coref.formats.input_file import InputFile

_STANDARD = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_DECLARATION = re.compile(r"^#\s*global\.columns\s*=(.*)", re.MULTILINE)
_BRACKET = re.compile(r"\(([^()]++)(\)?)|([^()]*+)\)")
_BRACKETS = re.compile(r"(?:\([^()]++\)?+|[^()]*+\))++")


def recognises(file: InputFile) -> bool:
    declared = _DECLARATION.search(file.text, 0, 2000)
    if declared and "IDENTITY" in declared[1].split():
        return True
    first = [fields_of(row) for row in file.first_rows[:1]]
    has_columns = any(len(row) > COLUMNS and ROW_ID.fullmatch(row[0]) for row in first)
    return has_columns and "EntityID=" in file.text


def read(file: InputFile) -> Iterator[Document]:
    return read_rows(_Markables(file))


class _Markables(Notation):
    numbers_run_on = True

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        declared = _DECLARATION.search(file.text, 0, 2000)
        self._columns = declared[1].split() if declared else [*_STANDARD, "IDENTITY"]
        self._open: list[str] = []
        self._entity_of: dict[str, str] = {}

    def standard(self, fields: list[str]) -> list[str]:
        fields = fields if len(fields) >= len(self._columns) else " ".join(fields).split()
        named = dict(zip(self._columns, fields, strict=False))
        return [named.get(name, "_") for name in (*_STANDARD, "IDENTITY")] * ("IDENTITY" in named)

    def brackets(self, number: int, fields: list[str]) -> Iterator[Bracket]:
        if (cell := fields[COLUMNS].strip()) == "_":
            return
        if not _BRACKETS.fullmatch(cell):
            raise self.file.error(
                number, "the identity column is not brackets, such as (EntityID=1)"
            )
        for opened, closes, named in _BRACKET.findall(cell):
            if opened:
                given = dict(one.partition("=")[::2] for one in opened.split("|"))
                if "EntityID" not in given:
                    raise self.file.error(number, "a mention has no EntityID")
                markable = given.get("MarkableID") or f"#{len(self._entity_of)}"
                self._entity_of[markable] = given["EntityID"]
                self._open += [markable] * (not closes)
            else:
                markable = named or (self._open[-1] if self._open else "")
                if markable in self._open:
                    self._open.remove(markable)
            yield Bracket(bool(opened), markable, bool(closes) or not opened)

    def clusters(self, line: int, spans: dict[str, list[Span]]) -> list[list[Span | None]]:
        clusters: dict[str, list[Span | None]] = defaultdict(list)
        dropped = []
        for markable, own in spans.items():
            if self._entity_of[markable].endswith("-Pseudo"):
                self.file.repaired(line, "non-referring expressions dropped")
            elif len(own) > 1:
                self.file.repaired(line, "discontinuous mentions dropped")
                dropped.append(self._entity_of[markable])
            else:
                clusters[self._entity_of[markable]] += own
        for entity in dropped:
            clusters[entity].append(None)
        return list(clusters.values())
