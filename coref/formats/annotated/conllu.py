"""CoNLL-U with `Entity=` brackets, as in CorefUD and GUM. Its relatives reuse `read_rows`.

A discontinuous mention, and one that covers only empty nodes, is not a span of words. Both are
dropped, and counted.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise

from coref.document import Document, Span
from coref.formats.annotated.brackets import (
    Bracket,
    BracketMatcher,
    brackets_by_word,
    fit_for_columns,
    without_empty_nodes,
)
from coref.formats.annotated.conll import coreference_column
from coref.formats.input_file import InputFile
from coref.formats.raw.tokeniser import raw_original

COLUMNS = 10
ROW_ID = re.compile(r"([0-9]{1,9})(?:([-.])[0-9]+)?")
NEW_DOCUMENT = re.compile(r"#\s*newdoc\b\s*(?:id\b)?\s*=?(.*)")

_ID, _UPOS, _HEAD = 0, 3, 6
_SPEAKER = re.compile(r"#\s*speaker\s*=(.*)")
_SENTENCE_ID = re.compile(r"#\s*sent_id\b")
_DECLARATION = re.compile(r"#\s*global\.Entity\s*=(.*)", re.IGNORECASE)
_OUR_DECLARATION = "# global.Entity = eid-etype-head-other"
_BRACKET = re.compile(r"\(([^()]++)(\)?)|([^()]++)\)")
_BRACKETS = re.compile(r"(?:\([^()]++\)?+|[^()]++\))++")
_PART = re.compile(r"\[([0-9]+)/[0-9]+\]$")
_TYPE_FIRST = re.compile(r"[^\W\d]+-([0-9]+)(?:-|$)")
_UNKNOWN_ATTRIBUTE = re.compile(r"(?:^|\|)((?i:coref|cluster|chain|mention)\w{0,30})=")
_OTHER_LINKS = {"Bridge", "SplitAnte", "Split"}
_REPLACED = {"Entity", "coref_chains", "_", *_OTHER_LINKS}
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Original:
    """A document's lines, with its comments, and the clusters that they hold."""

    document: Document
    lines: list[str]
    notation: "Notation"


class Notation:
    """How a relative of CoNLL-U writes coreference. It is given a file's lines in order."""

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
        """Yield the brackets in the row at line `number`."""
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
    """A row's columns, divided at tabs, or else at any blanks."""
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
    """Yield the documents of the notation's file."""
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
        """Remove and return the comments after the last sentence: they are the next document's."""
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
        return replace(read, original=_Original(read, self.lines, self._notation))


def recognises(file: InputFile) -> bool:
    if not are_rows(file, lambda row: "Entity=" in row):
        return False
    if "Entity=" in file.text:
        return True
    # Lines of ten words that start with a number are prose, unless empty columns say otherwise.
    has_columns = any("\t" in row or " _ " in row for row in file.first_rows)
    return has_columns and all(coreference_column(row) in (None, "_") for row in file.rows())


def read(file: InputFile) -> Iterator[Document]:
    return read_rows(_Entities(file))


def write(documents: Sequence[Document]) -> Iterator[str]:
    """The lines that a document was read from, or else lines with no syntax.

    As CorefUD asks, entity ids are unique in the file, and a mention with a parse has a head.
    """
    originals = [_original(document) for document in documents]
    if _are_corefud(documents, originals):
        for unchanged in filter(None, originals):
            yield from _ended(unchanged.lines)
        return
    entities, sentence_ids = (f"e{number}" for number in count(1)), count(1)
    lost: Counter[str] = Counter()
    for document, original in zip(fit_for_columns(documents), originals, strict=True):
        lines = original.lines if original else list(_plain_lines(document, sentence_ids))
        if len(documents) > 1 and not any(map(NEW_DOCUMENT.match, lines)):
            lines = [f"# newdoc id = {document.id}", *lines]
        yield from _ended(_with_entities(_declared(lines), document, entities, lost))
    for kind, number in (+lost).items():
        logger.warning("%s: %s", kind, f"{number:,}")


class _Entities(Notation):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self.declared: list[str] = []
        self._id_field: int | None = None
        self._has_entities = "Entity=" in file.text

    def comment(self, number: int, line: str) -> None:
        if declaration := _DECLARATION.match(line):
            self.declared = declaration[1].strip().split("-")
            ids = (n for n, name in enumerate(self.declared) if name.lower() in ("eid", "grp"))
            self._id_field = next(ids, None)
            if self._id_field is None:
                self.file.unread_annotation(number, "global.Entity has no eid or GRP field")

    def brackets(self, number: int, fields: list[str]) -> Iterator[Bracket]:
        if not self._has_entities and (unknown := _UNKNOWN_ATTRIBUTE.search(fields[COLUMNS - 1])):
            cause = f"{unknown[1]}= is not understood; coreference is written as Entity=(e1)"
            self.file.unread_annotation(number, cause)
        for value in attributes(fields, "Entity"):
            if not _BRACKETS.fullmatch(value):
                raise self.file.error(number, "Entity= is not brackets, such as (1), (1 or 1)")
            for opened, closes, closed in _BRACKET.findall(value):
                entity = self._id(opened or closed)
                yield Bracket(bool(opened), entity, bool(closes or closed))

    def _id(self, bracket: str) -> str:
        """The entity's id in a bracket. A closing one may have no more; some GUM has `place-3`."""
        if self._id_field is None and (typed := _TYPE_FIRST.match(bracket)):
            return typed[1]
        values = bracket.split("-")
        return values[min(self._id_field or 0, len(values) - 1)]

    def clusters(self, line: int, spans: dict[str, list[Span]]) -> list[list[Span | None]]:
        clusters: dict[str, list[Span | None]] = {
            entity: [*own] for entity, own in spans.items() if not _PART.search(entity)
        }
        for entity, own in spans.items():
            if (part := _PART.search(entity)) and part[1] == "1":
                self.file.repaired(line, "discontinuous mentions dropped", len(own))
                clusters.setdefault(entity[: part.start()], []).append(None)
        return list(clusters.values())


def _original(document: Document) -> _Original | None:
    original = document.original
    if isinstance(original, _Original) and original.document.sentences == document.sentences:
        return original
    return None


def _are_corefud(documents: Sequence[Document], originals: list[_Original | None]) -> bool:
    """Whether the documents come unchanged from one file with heads, so its lines can stay."""
    notation = originals[0].notation if originals and originals[0] else None
    return (
        isinstance(notation, _Entities)
        and {"eid", "head"} <= set(notation.declared)
        and all(
            one and one.notation is notation and one.document.clusters == document.clusters
            for document, one in zip(documents, originals, strict=True)
        )
        and any(_DECLARATION.match(line) for line in (originals[0].lines if originals[0] else []))
    )


def _ended(lines: list[str]) -> list[str]:
    return [*lines, ""] if lines and lines[-1] else lines


def _plain_lines(document: Document, sentence_ids: Iterator[int]) -> Iterator[str]:
    raw = raw_original(document)
    touching = [end == start for (_, end), (start, _) in pairwise(raw.characters)] if raw else []
    is_joined = iter(touching)
    yield f"# newdoc id = {document.id}"
    for sentence, speaker in zip(document.sentences, document.speakers, strict=True):
        joined = [next(is_joined, False) for _ in sentence]
        text = "".join(word + " " * (not j) for word, j in zip(sentence, joined, strict=True))
        yield f"# sent_id = {next(sentence_ids)}"
        if speaker:
            yield f"# speaker = {speaker}"
        yield f"# text = {text.rstrip(' ')}"
        for index, word in enumerate(sentence):
            misc = "SpaceAfter=No" if joined[index] else "_"
            yield "\t".join([str(index + 1), word, *"_" * 7, misc])
        yield ""


def _declared(lines: list[str]) -> list[str]:
    """The lines with our declaration in the place of the file's, or else after `# newdoc`."""
    lines = [line for line in lines if not line.startswith("# global.columns")]
    if any(map(_DECLARATION.match, lines)):
        return [_OUR_DECLARATION if _DECLARATION.match(line) else line for line in lines]
    place = next((n + 1 for n, line in enumerate(lines) if NEW_DOCUMENT.match(line)), 0)
    return [*lines[:place], _OUR_DECLARATION, *lines[place:]]


def _with_entities(
    lines: list[str], document: Document, entities: Iterator[str], lost: Counter[str]
) -> list[str]:
    rows = {n: fields_of(line) for n, line in enumerate(lines) if line and line[0] != "#"}
    nodes = [fields for fields in rows.values() if "-" not in fields[_ID]]
    node_of = [node for node, fields in enumerate(nodes) if fields[_ID].isdecimal()]

    def details(span: Span) -> str:
        sentence = document.sentence_of(span[0])
        first, stop = document.sentence_starts[sentence : sentence + 2]
        lost["mentions that cross sentences, which CorefUD's tools refuse"] += span[1] >= stop
        position = _head_position(nodes[node_of[first] : node_of[stop - 1] + 1], span, first)
        return f"--{position}" if position else ""

    brackets = iter(brackets_by_word(document, entities, details))
    for number, fields in rows.items():
        given = "|".join(fields[COLUMNS - 1 :]).split("|")
        names = [attribute.strip(" ").partition("=")[0] for attribute in given]
        kept = [one for one, name in zip(given, names, strict=True) if name not in _REPLACED]
        left_out = len(_OTHER_LINKS.intersection(names))
        lost["bridging and split-antecedent links left out, as entities get new ids"] += left_out
        if fields[0].isdecimal() and (mentions := "".join(next(brackets))):
            place = sum(one.lower() < "entity=" for one in kept)
            kept.insert(place, f"Entity={mentions}")
        lines[number] = "\t".join([*fields[: COLUMNS - 1], "|".join(kept) or "_"])
    return lines


def _head_position(rows: list[list[str]], span: Span, first: int) -> int | None:
    """The place of a mention's head among its nodes, from 1, or None if there is no parse.

    `rows` are the sentence's words and empty nodes, and `first` is the offset of its first word.
    The head is the word that governs all the others, or else the first whose governor is outside.
    """
    nodes = [node for node, row in enumerate(rows) if row[_ID].isdecimal()]
    node_of = {rows[node][_ID]: node for node in nodes}
    governor = {node: node_of.get(rows[node][_HEAD]) for node in nodes}
    words = nodes[span[0] - first : span[1] - first + 1]
    if not all(rows[word][_HEAD].isdecimal() for word in words):
        return None

    def ancestors(word: int | None) -> set[int]:
        found: set[int] = set()
        while word is not None and word not in found:
            found.add(word)
            word = governor[word]
        return found

    tops = [word for word in words if governor[word] not in words]
    common = set.intersection(*map(ancestors, tops)) if len(tops) > 1 else set()
    head = min(tops or words, key=lambda word: (word not in common, rows[word][_UPOS] == "PUNCT"))
    return head - words[0] + 1
