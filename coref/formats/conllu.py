"""CoNLL-U with `Entity=` brackets, as in CorefUD and GUM.

A discontinuous mention, and one that covers only empty nodes, is not a span of words. Both are
dropped, and counted.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from coref.document import Document, Span
from coref.formats.brackets import Bracket, brackets_by_word, fit_for_columns
from coref.formats.conll_rows import coreference_column
from coref.formats.conllu_rows import (
    COLUMNS,
    NEW_DOCUMENT,
    Notation,
    Original,
    are_rows,
    attributes,
    fields_of,
    read_rows,
)
from coref.formats.heads import Heads
from coref.formats.input_file import InputFile
from coref.formats.raw import raw_original

_DECLARATION = re.compile(r"#\s*global\.Entity\s*=(.*)", re.IGNORECASE)
_OUR_DECLARATION = "# global.Entity = eid-etype-head-other"
_BRACKET = re.compile(r"\(([^()]++)(\)?)|([^()]++)\)")
_BRACKETS = re.compile(r"(?:\([^()]++\)?+|[^()]++\))++")
_PART = re.compile(r"\[([0-9]+)/[0-9]+\]$")
_TYPE_FIRST = re.compile(r"[^\W\d]+-([0-9]+)(?:-|$)")
_UNKNOWN_ATTRIBUTE = re.compile(r"(?:^|\|)((?i:coref|cluster|chain|mention)\w{0,30})=")
_REPLACED = {"Entity", "coref_chains", "Bridge", "SplitAnte", "Split"}

logger = logging.getLogger(__name__)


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
        """A closing bracket may have the id alone. Early GUM has an undeclared `place-3`."""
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


def _original(document: Document) -> Original | None:
    original = document.original
    fits = isinstance(original, Original) and original.document.sentences == document.sentences
    return original if isinstance(original, Original) and fits else None


def _are_corefud(documents: Sequence[Document], originals: list[Original | None]) -> bool:
    """Whether these come unchanged from one file with heads, whose every line can then stay."""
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
            yield "\t".join(
                [str(index + 1), word, *"_" * 7, "SpaceAfter=No" if joined[index] else "_"]
            )
        yield ""


def _declared(lines: list[str]) -> list[str]:
    """With our declaration in the place of the file's, or else after `# newdoc`."""
    lines = [line for line in lines if not line.startswith("# global.columns")]
    if any(map(_DECLARATION.match, lines)):
        return [_OUR_DECLARATION if _DECLARATION.match(line) else line for line in lines]
    place = next((n + 1 for n, line in enumerate(lines) if NEW_DOCUMENT.match(line)), 0)
    return [*lines[:place], _OUR_DECLARATION, *lines[place:]]


def _with_entities(
    lines: list[str], document: Document, entities: Iterator[str], lost: Counter[str]
) -> list[str]:
    rows = {n: fields_of(line) for n, line in enumerate(lines) if line and line[0] != "#"}
    heads = Heads([fields for fields in rows.values() if "-" not in fields[0]], document)

    def details(span: Span) -> str:
        lost["mentions that cross sentences, which CorefUD's tools refuse"] += heads.crosses(span)
        position = heads.position(span)
        return f"--{position}" if position else ""

    brackets = iter(brackets_by_word(document, entities, details))
    for number, fields in rows.items():
        given = "|".join(fields[COLUMNS - 1 :]).split("|")
        names = [attribute.strip(" ").partition("=")[0] for attribute in given]
        kept = [
            one for one, name in zip(given, names, strict=True) if name not in {*_REPLACED, "_"}
        ]
        left_out = {"Bridge", "SplitAnte", "Split"}.intersection(names)
        lost["bridging and split-antecedent links left out, as entities get new ids"] += len(
            left_out
        )
        if fields[0].isdecimal() and (mentions := "".join(next(brackets))):
            place = sum(one.lower() < "entity=" for one in kept)
            kept.insert(place, f"Entity={mentions}")
        lines[number] = "\t".join([*fields[: COLUMNS - 1], "|".join(kept) or "_"])
    return lines
