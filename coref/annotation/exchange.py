"""Batches, answers and labels as JSON lines, for other labelling tools."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from pydantic import BaseModel, ValidationError

from coref.annotation.events import (
    AnyReply,
    Kind,
    PassageReply,
    Reply,
    ReplyKind,
    Seconds,
    Task,
    links_of,
)
from coref.annotation.hints import proposals, suggestions
from coref.annotation.importing import Delivery, Given
from coref.annotation.ledger import Entry
from coref.annotation.marking import marks_left, open_documents
from coref.annotation.progress import PROBE, Progress
from coref.annotation.project import Project, annotator_name
from coref.annotation.sharing import Work
from coref.document import Cluster, Span, Text
from coref.errors import AnswerError
from coref.formats import RawText, read_text

CONTEXT_CHARACTERS = 200
EARLIER_WORDS = 5_000
"""The text that goes with a task whose annotator is to read all that comes before it."""
NEARBY_WORDS = 300
"""And with any other."""

Line = dict[str, Any]


class _Place(BaseModel):
    span: Span | None = None
    characters: Span | None = None


class _Line(_Place):
    """Other keys are ignored, so a line of a batch with its answer added will do."""

    document: str
    task: Kind | None = None
    answer: Literal[ReplyKind, "confirmed", ""] | None = None
    antecedent: _Place | None = None
    corrected: _Place | None = None
    clusters: list[list[_Place]] | None = None
    annotator: str | None = None
    seconds: Seconds | None = None


def batch_lines(project: Project, tasks: Iterable[Task], annotator: str = "") -> Iterator[Line]:
    progress = project.progress()
    for task in tasks:
        raw = project.raw(task.document)
        line = {"document": raw.id, "task": task.kind, **_describe(raw, task.span)}
        if task.kind == "span":
            start, end = line["characters"]
            hints = suggestions(project.assistant, progress, task, task.span)
            before = raw.source[max(0, start - CONTEXT_CHARACTERS) : start]
            line["context"] = [before, raw.source[end : end + CONTEXT_CHARACTERS]]
            line["suggestions"] = [_describe(raw, span) for span in hints]
        else:
            clusters = proposals(project.assistant, progress, task)
            hints = [cluster[0] for cluster in clusters]
            line["clusters"] = _described(raw, clusters)
        first, last = shown_words(progress, task, hints)
        start, end = raw.characters[first - 1][1] if first else 0, raw.characters[last][1]
        line |= {"text": raw.source[start:end], "text_start": start}
        yield line | ({"annotator": annotator} if annotator else {})


def document_lines(project: Project) -> Iterator[Line]:
    """For a tool that marks mentions in reading order."""
    work = Work(project.progress())
    for document, after in open_documents(work):
        raw = project.raw(document)
        place = after and _describe(raw, after)
        yield {"document": raw.id, "text": raw.source, "after": place, "left": marks_left(work)}


def shown_words(progress: Progress, task: Task, hints: Sequence[Span]) -> Span:
    """Enough whole sentences to answer a task by, with whatever the model points to."""
    text: Text = progress.pool[task.document]
    reach = EARLIER_WORDS if progress.reads_up_to(task) else NEARBY_WORDS
    first = max(0, min([task.start - reach, *(start for start, _ in hints)]))
    starts = text.sentence_starts
    return starts[bisect_right(starts, first) - 1], starts[bisect_right(starts, task.end)] - 1


def label_lines(project: Project, everyone: bool = False) -> Iterator[Line]:
    """The answers that count, or else each annotator's own."""
    progress = project.progress()
    ledger = progress.ledger
    counted = [entry for entry in progress.entries.values() if entry.annotator != PROBE]
    marked = [entry.reply.task for entry in counted if entry.is_mark]

    def still_counts(mark: Task) -> bool:
        return mark.start < 0 or any(t.document == mark[0] and t.holds(mark.span) for t in marked)

    entries = [entry for entry in ledger.marks if still_counts(entry.reply.task)]
    if everyone:
        entries += (entry for given in ledger.opinions.values() for entry in given.values())
    else:
        entries += (entry for entry in counted if not entry.is_mark)
    return (_label_line(project.raw(entry.reply.document), entry) for entry in entries)


def read_lines(project: Project, path: Path, annotator: str = "") -> Delivery:
    """A line's own `annotator` comes first."""
    progress, delivery = project.progress(), Delivery()
    # macOS stores a file name's accents apart, and another tool may join them, or the reverse.
    numbers = {text.id: number for number, text in enumerate(project.texts)}
    numbers = {normalize(f, id): n for id, n in numbers.items() for f in ("NFC", "NFD")} | numbers
    for number, line in enumerate(read_text(path, error=AnswerError).split("\n"), 1):
        place = f"{path}, line {number}"
        try:
            if not line.strip():
                continue
            given = _parsed(line)
            if given.document not in numbers:
                raise AnswerError(f"the project has no document {given.document!r}")
            if not given.answer:
                delivery.unanswered += 1
                continue
            document = numbers[given.document]
            reply = _reply(given, document, project.raw(document), progress)
            name = annotator_name(given.annotator or annotator)
            delivery.given.append(Given(number, place, reply, name))
        except AnswerError as error:
            delivery.faults.append((number, f"{place}: {error}"))
    return delivery


def json_lines(records: Iterable[Line]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def word_span(raw: RawText, first: int, last: int) -> Span:
    """From characters, with the end excluded."""
    start = bisect_left(raw.characters, first, key=lambda word: word[0])
    end = bisect_left(raw.characters, last, key=lambda word: word[1])
    if not start <= end < len(raw.characters) or raw.stretch((start, end)) != (first, last):
        raise AnswerError(f"the characters {first} to {last} do not start and end with whole words")
    return start, end


def _parsed(line: str) -> _Line:
    try:
        return _Line.model_validate_json(line, strict=True)
    except ValidationError as error:
        problems = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
        raise AnswerError("; ".join(problems)) from None


def _reply(given: _Line, document: int, raw: RawText, progress: Progress) -> AnyReply:
    span, kind = _span(raw, given), given.task
    if span and not kind and given.answer in ("confirmed", "skip"):
        kinds: tuple[Kind, ...] = ("span", "held-out", "mentions", "passage")
        fitting = kinds[given.answer == "confirmed" :]
        listed = (k for k in fitting if Task(document, *span, k) in progress.ledger.listed)
        kind = next(listed, "passage" if given.answer == "confirmed" else "span")
    if kind in (None, "span"):
        if given.answer == "confirmed":
            raise AnswerError("`confirmed` is for a passage, and needs its place")
        corrected = given.corrected and _needed(raw, given.corrected)
        return Reply.model_validate(
            {
                "document": document,
                "span": corrected or span,
                "asked": span if corrected and corrected != span else None,
                "answer": given.answer,
                "antecedent": given.antecedent and _span(raw, given.antecedent),
                "seconds": given.seconds,
            }
        )
    task = Task(document, *_needed(raw, given), kind)
    if given.answer == "skip":
        return PassageReply(task=task, answer="skip", seconds=given.seconds)
    if given.answer != "confirmed" or given.clusters is None:
        raise AnswerError("a passage's answer is `confirmed`, with all its `clusters`, or `skip`")
    links = links_of(task, ([_needed(raw, place) for place in own] for own in given.clusters))
    return PassageReply(task=task, answer="confirmed", links=links, seconds=given.seconds)


def _needed(raw: RawText, place: _Place) -> Span:
    if not (span := _span(raw, place)):
        raise AnswerError("a place needs `span` or `characters`")
    return span


def _span(raw: RawText, place: _Place) -> Span | None:
    if place.characters is None:
        return place.span
    span = word_span(raw, *place.characters)
    if place.span not in (None, span):
        raise AnswerError("`span` and `characters` name different words")
    return span


def _label_line(raw: RawText, entry: Entry) -> Line:
    reply = entry.reply
    line: Line = {"document": raw.id}
    if isinstance(reply, PassageReply):
        line |= {"task": reply.task.kind, **_describe(raw, reply.task.span)}
        line |= {"answer": reply.answer, "clusters": _described(raw, reply.clusters)}
    else:
        line |= _describe(raw, reply.task.span) if reply.span else {}
        line |= {"answer": reply.answer}
        line |= {"antecedent": reply.antecedent and _describe(raw, reply.antecedent)}
        line |= {"corrected": _describe(raw, reply.span)} if reply.span and reply.asked else {}
    line |= {"cycle": entry.cycle, "seconds": entry.seconds}
    return line | ({"annotator": entry.annotator} if entry.annotator else {})


def _described(raw: RawText, clusters: Iterable[Cluster]) -> list[list[Line]]:
    return [[_describe(raw, span) for span in cluster] for cluster in clusters]


def _describe(raw: RawText, span: Span) -> Line:
    start, end = raw.stretch(span)
    return {"span": span, "characters": (start, end), "words": raw.source[start:end]}
