"""The rows and comments of CoNLL-U, which several notations for coreference share."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from coref.document import Document, Span
from coref.formats.brackets import Bracket, BracketMatcher, without_empty_nodes
from coref.formats.input_file import InputFile

COLUMNS = 10
ROW_ID = re.compile(r"([0-9]{1,9})(?:([-.])[0-9]+)?")
NEW_DOCUMENT = re.compile(r"#\s*newdoc\b\s*(?:id\b)?\s*=?(.*)")

_SPEAKER = re.compile(r"#\s*speaker\s*=(.*)")
_SENTENCE_ID = re.compile(r"#\s*sent_id\b")


@dataclass(frozen=True)
class Original:
    """A document's lines, with its comments, and the clusters that they hold."""

    document: Document
    lines: list[str]
    notation: "Notation"


class Notation:
    """How one file writes coreference. It is shown the comments and rows in order."""

    numbers_run_on = False
    """Whether words may be numbered through the document, so that only blanks end sentences."""

    def __init__(self, file: InputFile) -> None:
        self.file = file

    def comment(self, number: int, line: str) -> None:
        """Take note of a declaration."""

    def standard(self, fields: list[str]) -> list[str]:
        """A row's ten standard columns, and any that follow."""
        return fields

    def brackets(self, number: int, fields: list[str]) -> Iterator[Bracket]:
        raise NotImplementedError

    def clusters(self, line: int, spans: dict[str, list[Span]]) -> Iterable[Iterable[Span | None]]:
        """A document's clusters, from each bracket's entity's spans. None is a dropped mention."""
        return list(spans.values())


def are_rows(file: InputFile, has_extras: Callable[[str], bool] = lambda row: False) -> bool:
    """Whether most of the first rows have an index, and ten columns or else the extras."""
    split = [(row, fields_of(row)) for row in file.first_rows[:20]]
    found = sum(
        bool(ROW_ID.fullmatch(fields[0])) and (len(fields) == COLUMNS or has_extras(row))
        for row, fields in split
    )
    return found > 0 and 2 * found >= len(split)


def fields_of(line: str) -> list[str]:
    line = line.strip(" \t")
    fields = line.split("\t")
    return fields if len(fields) >= COLUMNS else re.split(r"[ \t]+", line)


def attributes(fields: list[str], wanted: str) -> Iterator[str]:
    """The values that the MISC column gives a name."""
    for attribute in "|".join(fields[COLUMNS - 1 :]).split("|"):
        name, _, value = attribute.strip(" ").partition("=")
        if name == wanted:
            yield value


def read_rows(notation: Notation) -> Iterator[Document]:
    draft = _Draft(1, notation)
    for number, line in enumerate(notation.file.lines, start=1):
        content = line.strip(" \t")
        if content.startswith("#") and (header := NEW_DOCUMENT.match(content)):
            if draft.id or draft.length:
                ended, draft = draft, _Draft(number, notation)
                draft.next_speaker, draft.lines = ended.next_speaker, ended.take_last_comments()
                yield ended.finish()
            draft.id, draft.line = header[1].strip(), number
        draft.add(number, content)
    yield draft.finish()


class _Draft:
    """The document being read."""

    def __init__(self, line: int, notation: Notation) -> None:
        self.id = ""
        self.length = 0
        self.next_speaker = ""
        self.line = line
        self.lines: list[str] = []
        self._notation = notation
        self._file = notation.file
        self._sentences: list[list[str]] = []
        self._speakers: list[str] = []
        self._matcher = BracketMatcher(self._file)
        self._after_blank = self._after_sentence_id = False
        self._last_index = 0

    def add(self, number: int, line: str) -> None:
        self.lines.append(line)
        if not line:
            self._after_blank = True
        elif line[0] != "#":
            self._add_row(number, fields_of(line))
        elif speaker := _SPEAKER.match(line):
            self.next_speaker = speaker[1].strip()
        elif _SENTENCE_ID.match(line):
            self._after_sentence_id = True
        else:
            self._notation.comment(number, line)

    def take_last_comments(self) -> list[str]:
        """Those between the last sentence and the next `# newdoc` belong to the next document."""
        cut = len(self.lines)
        while self.length and self.lines[cut - 1].startswith("#"):
            cut -= 1
        self.lines, taken = self.lines[:cut], self.lines[cut:]
        return taken

    def _add_row(self, number: int, given: list[str]) -> None:
        fields = self._notation.standard(given)
        if len(fields) < COLUMNS or not (row_id := ROW_ID.fullmatch(fields[0])):
            raise self._file.error(number, "a CoNLL-U row has an index and nine more columns")
        if fields is not given:
            self.lines[-1] = "\t".join(fields[:COLUMNS])
        if row_id[2] == "-":
            is_marked = any(attributes(fields, "Entity"))
            self._file.repaired(number, "Entity= on multiword rows ignored", is_marked)
            return
        start = self.length
        if not row_id[2]:
            self._add_word(int(row_id[1]), fields[1].strip(" "))
        # An empty node opens mentions at the next word, and closes them at the one before.
        self._matcher.add(number, start, self.length - 1, self._notation.brackets(number, fields))

    def _add_word(self, index: int, word: str) -> None:
        is_next = index == self._last_index + 1 and not self._notation.numbers_run_on
        interrupted = self._after_sentence_id or (self._after_blank and not is_next)
        if index == 1 or interrupted or not self._sentences:
            self._sentences.append([])
            self._speakers.append(self.next_speaker)
            self.next_speaker = ""
        self._sentences[-1].append(word)
        self._after_blank = self._after_sentence_id = False
        self._last_index = index
        self.length += 1
        self._file.check_length(self.line, self.length)

    def finish(self) -> Document:
        given = self._notation.clusters(self.line, self._matcher.finish())
        clusters = without_empty_nodes(given, self.line, self._file)
        read = self._file.document(self.line, self.id, self._sentences, self._speakers, clusters)
        return replace(read, original=Original(read, self.lines, self._notation))
