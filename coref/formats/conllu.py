"""CoNLL-U with `Entity=` brackets, as in CorefUD and GUM.

A discontinuous mention, and one that covers only empty nodes, is not a span of words. Both are
dropped, and counted.
"""

import re
from collections.abc import Iterator

from coref.document import Document
from coref.formats.brackets import Bracket, BracketMatcher
from coref.formats.source import Source

_COLUMNS = 10
_ROW_ID = re.compile(r"[0-9]+(?:([-.])[0-9]+)?")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b\s*(?:id\b)?\s*=?(.*)")
_SPEAKER = re.compile(r"#\s*speaker\s*=(.*)")
_BRACKET = re.compile(r"\(([^()]++)(\)?)|([^()]++)\)")
_BRACKETS = re.compile(r"(?:\([^()]++\)?+|[^()]++\))++")
_PART = re.compile(r"\[([0-9]+)/[0-9]+\]$")


def read_conllu(text: str, source: Source) -> Iterator[Document]:
    draft = None
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.strip(" \t")
        if line.startswith("#") and (header := _NEW_DOCUMENT.match(line)):
            if draft and (draft.id or draft.length):
                yield draft.finish()
            draft = _Draft(number, header[1].strip(), source)
        elif draft or line:
            draft = draft or _Draft(number, "", source)
            draft.add(number, line)
    if draft:
        yield draft.finish()


def split_row(line: str) -> list[str]:
    fields = line.split("\t")
    return fields if len(fields) >= _COLUMNS else re.split(r"[ \t]+", line)


class _Draft:
    """The document being read."""

    def __init__(self, line: int, id: str, source: Source) -> None:
        self.id, self.length = id, 0
        self._line, self._source = line, source
        self._sentences: list[list[str]] = [[]]
        self._speakers = [""]
        self._matcher = BracketMatcher(source)

    def add(self, number: int, line: str) -> None:
        if not line or line[0] == "#":
            if not line:
                self._end_sentence()
            elif speaker := _SPEAKER.match(line):
                self._end_sentence()
                self._speakers[-1] = speaker[1].strip()
            return
        fields = split_row(line)
        if len(fields) < _COLUMNS or not (row_id := _ROW_ID.fullmatch(fields[0])):
            raise self._source.error(number, "a CoNLL-U row has an index and nine more columns")
        if row_id[1] == "-":
            return
        start = self.length
        if not row_id[1]:
            if fields[0] == "1":
                self._end_sentence()
            self._sentences[-1].append(fields[1])
            self.length += 1
            self._source.check_length(number, self.length)
        if "Entity=" in line:
            # An empty node opens mentions at the next word, and closes them at the one before.
            self._matcher.add(number, start, self.length - 1, self._brackets(number, fields))

    def _end_sentence(self) -> None:
        if self._sentences[-1]:
            self._sentences.append([])
            self._speakers.append("")

    def _brackets(self, number: int, fields: list[str]) -> Iterator[Bracket]:
        for attribute in " ".join(fields[_COLUMNS - 1 :]).split("|"):
            name, _, value = attribute.partition("=")
            if name.split(" ")[-1] != "Entity":
                continue
            if not _BRACKETS.fullmatch(value):
                raise self._source.error(number, "Entity= is not brackets, such as (1), (1 or 1)")
            for opened, closes, closed in _BRACKET.findall(value):
                entity = (opened or closed).partition("-")[0]
                yield Bracket(bool(opened), entity, bool(closes or closed))

    def finish(self) -> Document:
        clusters = []
        for entity, spans in self._matcher.finish().items():
            if part := _PART.search(entity):
                if part[1] == "1":
                    self._source.repaired(self._line, "discontinuous mentions dropped", len(spans))
                continue
            clusters.append([(start, end) for start, end in spans if start <= end])
            dropped = len(spans) - len(clusters[-1])
            self._source.repaired(self._line, "mentions of empty nodes dropped", dropped)
        return self._source.document(self._line, self.id, self._sentences, self._speakers, clusters)
