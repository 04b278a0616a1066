"""CoNLL-U with `Entity=` brackets, as in CorefUD and GUM.

A discontinuous mention, and one that covers only empty nodes, is not a span of words. Both are
dropped, and counted.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from coref.document import Document
from coref.formats.brackets import Bracket, BracketMatcher, brackets_by_word
from coref.formats.input_file import InputFile

_COLUMNS = 10
_ROW_ID = re.compile(r"([0-9]{1,9})(?:([-.])[0-9]+)?")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b\s*(?:id\b)?\s*=?(.*)")
_SPEAKER = re.compile(r"#\s*speaker\s*=(.*)")
_BRACKET = re.compile(r"\(([^()]++)(\)?)|([^()]++)\)")
_BRACKETS = re.compile(r"(?:\([^()]++\)?+|[^()]++\))++")
_PART = re.compile(r"\[([0-9]+)/[0-9]+\]$")


def is_conllu_row(line: str) -> bool:
    fields = _fields(line.strip(" \t"))
    return bool(_ROW_ID.fullmatch(fields[0])) and (len(fields) == _COLUMNS or "Entity=" in line)


def read_conllu(text: str, file: InputFile) -> Iterator[Document]:
    draft = None
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.strip(" \t")
        if line.startswith("#") and (header := _NEW_DOCUMENT.match(line)):
            if draft and (draft.id or draft.length):
                yield draft.finish()
            speaker = draft.next_speaker if draft else ""
            draft = _Draft(number, header[1].strip(), file)
            draft.next_speaker = speaker
        elif draft or line:
            draft = draft or _Draft(number, "", file)
            draft.add(number, line)
    if draft:
        yield draft.finish()


def write_conllu(documents: Sequence[Document]) -> Iterator[str]:
    """Lines with no syntax. As CorefUD asks, entity and sentence ids are unique in the file."""
    entities = (f"e{number}" for number in count(1))
    sentence_ids = count(1)
    for document in documents:
        brackets = iter(brackets_by_word(document, entities))
        yield f"# newdoc id = {document.id}"
        yield "# global.Entity = eid"
        for sentence, speaker in zip(document.sentences, document.speakers, strict=True):
            yield f"# sent_id = {next(sentence_ids)}"
            if speaker:
                yield f"# speaker = {speaker}"
            yield f"# text = {' '.join(sentence)}"
            for index, word in enumerate(sentence, start=1):
                mentions = "".join(next(brackets))
                miscellany = f"Entity={mentions}" if mentions else "_"
                yield "\t".join([str(index), word, *"_" * 7, miscellany])
            yield ""


def _fields(line: str) -> list[str]:
    fields = line.split("\t")
    return fields if len(fields) >= _COLUMNS else re.split(r"[ \t]+", line)


class _Draft:
    """The document being read."""

    def __init__(self, line: int, id: str, file: InputFile) -> None:
        self.id = id
        self.length = 0
        self.next_speaker = ""
        self._line = line
        self._file = file
        self._sentences: list[list[str]] = []
        self._speakers: list[str] = []
        self._matcher = BracketMatcher(file)
        self._after_blank = False
        self._last_index = 0

    def add(self, number: int, line: str) -> None:
        if not line:
            self._after_blank = True
        elif line[0] != "#":
            self._add_row(number, _fields(line))
        elif speaker := _SPEAKER.match(line):
            self.next_speaker = speaker[1].strip()

    def _add_row(self, number: int, fields: list[str]) -> None:
        if len(fields) < _COLUMNS or not (row_id := _ROW_ID.fullmatch(fields[0])):
            raise self._file.error(number, "a CoNLL-U row has an index and nine more columns")
        if row_id[2] == "-":
            return
        start = self.length
        if not row_id[2]:
            self._add_word(int(row_id[1]), fields[1].strip(" "))
        # An empty node opens mentions at the next word, and closes them at the one before.
        self._matcher.add(number, start, self.length - 1, self._brackets(number, fields))

    def _add_word(self, index: int, word: str) -> None:
        interrupted = self._after_blank and index != self._last_index + 1
        if index == 1 or interrupted or not self._sentences:
            self._sentences.append([])
            self._speakers.append(self.next_speaker)
            self.next_speaker = ""
        self._sentences[-1].append(word)
        self._after_blank, self._last_index = False, index
        self.length += 1
        self._file.check_length(self._line, self.length)

    def _brackets(self, number: int, fields: list[str]) -> Iterator[Bracket]:
        for attribute in "|".join(fields[_COLUMNS - 1 :]).split("|"):
            name, _, value = attribute.strip(" ").partition("=")
            if name != "Entity":
                continue
            if not _BRACKETS.fullmatch(value):
                raise self._file.error(number, "Entity= is not brackets, such as (1), (1 or 1)")
            for opened, closes, closed in _BRACKET.findall(value):
                entity = (opened or closed).partition("-")[0]
                yield Bracket(bool(opened), entity, bool(closes or closed))

    def finish(self) -> Document:
        clusters = []
        for entity, spans in self._matcher.finish().items():
            if part := _PART.search(entity):
                if part[1] == "1":
                    self._file.repaired(self._line, "discontinuous mentions dropped", len(spans))
                continue
            clusters.append([(start, end) for start, end in spans if start <= end])
            dropped = len(spans) - len(clusters[-1])
            self._file.repaired(self._line, "mentions of empty nodes dropped", dropped)
        return self._file.document(self._line, self.id, self._sentences, self._speakers, clusters)
