"""Batches, answers and labels as JSON lines, for other labelling tools."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from pydantic import BaseModel, ValidationError

from coref.active.annotators.bracketed import read_bracketed, write_bracketed
from coref.active.questions.kind import check_link
from coref.annotation.exchange.importing import Delivery, FileReply
from coref.annotation.hints import proposals, suggestions
from coref.annotation.model_labelling import guidelines_of
from coref.annotation.progress import PROBE, Progress
from coref.annotation.project import Project, annotator_name
from coref.annotation.storage.ledger import StoredReply
from coref.annotation.tasks import (
    PassageReply,
    Reply,
    Seconds,
    SpanAnswer,
    SpanReply,
    Task,
    TaskKind,
    is_model,
    links_of,
)
from coref.document import Cluster, Span, Text
from coref.errors import AnswerError
from coref.formats import RawText, read_text

CONTEXT_CHARACTERS = 200
EARLIER_WORDS = 5_000
"""How much earlier text goes with a task whose annotator is to read all that comes before it."""
NEARBY_WORDS = 300
"""How much goes with any other task."""

Line = dict[str, Any]


class _Place(BaseModel):
    span: Span | None = None
    characters: Span | None = None


class _Line(_Place):
    """A line of answers. Other keys are ignored, so a batch's line with an `answer` will do."""

    document: str
    task: TaskKind | None = None
    answer: Literal[SpanAnswer, "confirmed", ""] | None = None
    antecedent: _Place | None = None
    corrected: _Place | None = None
    clusters: list[list[_Place]] | None = None
    bracketed: str | None = None
    annotator: str | None = None
    seconds: Seconds | None = None


def batch_lines(project: Project, tasks: Iterable[Task], annotator: str = "") -> Iterator[Line]:
    """Yield a line for each task, with the model's hints, its text and the guidelines."""
    progress, guidelines = project.progress(), guidelines_of(project)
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
            line["to_bracket"] = write_bracketed(project.texts[task.document], task.span)
        first, last = shown_words(progress, task, hints)
        start, end = raw.characters[first - 1][1] if first else 0, raw.characters[last][1]
        line |= {"text": raw.source[start:end], "text_start": start, "guidelines": guidelines}
        yield line | ({"annotator": annotator} if annotator else {})


def shown_words(progress: Progress, task: Task, hints: Sequence[Span]) -> Span:
    """The whole sentences that go out with a task: enough to answer it, and to see its hints."""
    text: Text = progress.pool[task.document]
    reach = EARLIER_WORDS if progress.reads_up_to(task) else NEARBY_WORDS
    first = max(0, min([task.start - reach, *(start for start, _ in hints)]))
    starts = text.sentence_starts
    return starts[bisect_right(starts, first) - 1], starts[bisect_right(starts, task.end)] - 1


def label_lines(project: Project, everyone: bool = False) -> Iterator[Line]:
    """Yield a line for each reply that counts, or with `everyone` for each annotator's own."""
    progress = project.progress()
    counted = (stored for stored in progress.counted.values() if stored.annotator != PROBE)
    by_models = (x for given in progress.ledger.by_models.values() for x in given.values())
    for stored in (*progress.ledger.all_opinions(), *by_models) if everyone else counted:
        yield _label_line(project.raw(stored.reply.document), stored)


def read_lines(project: Project, path: Path, annotator: str = "") -> Delivery:
    """Read a file of answers. They are from `annotator`, unless a line names its own."""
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
            if not given.answer and given.bracketed is None:
                delivery.unanswered += 1
                continue
            document = numbers[given.document]
            name = annotator_name(given.annotator or annotator)
            if is_model(flag := annotator_name(annotator)) and name != flag:
                raise AnswerError(f"the line is under another name than {flag}")
            given.annotator = name
            reply = _reply(given, document, project.raw(document), progress)
            delivery.given.append(FileReply(number, place, reply, name))
        except AnswerError as error:
            delivery.faults.append((number, f"{place}: {error}"))
    return delivery


def json_lines(records: Iterable[Line]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def word_span(raw: RawText, first: int, last: int) -> Span:
    """The words from the character `first` up to, but without, `last`. Raises `AnswerError`."""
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


def _reply(given: _Line, document: int, raw: RawText, progress: Progress) -> Reply:
    span = _span(raw, given)
    task = Task(document, *span, given.task or _implied_kind(given, document, span, progress))
    if task.kind == "span":
        if not given.answer or given.answer == "confirmed":
            raise AnswerError("`confirmed` and `bracketed` are for a passage, and this is a span")
        meant = _span(raw, given.corrected) if given.corrected else span
        return SpanReply(
            document=document,
            span=meant,
            asked=None if meant == span else span,
            answer=given.answer,
            antecedent=_span(raw, given.antecedent) if given.antecedent else None,
            seconds=given.seconds,
        )
    if given.answer == "skip":
        return PassageReply(task=task, answer="skip", seconds=given.seconds)
    if given.bracketed is not None and given.answer in ("confirmed", "", None):
        return _of_bracketed(given, task, progress.pool[document])
    if given.answer != "confirmed" or given.clusters is None:
        raise AnswerError(
            "a passage's answer is `confirmed`, with its `clusters` or `bracketed`, or `skip`"
        )
    links = links_of(task, ([_span(raw, place) for place in own] for own in given.clusters))
    return PassageReply(task=task, answer="confirmed", links=links, seconds=given.seconds)


def _of_bracketed(given: _Line, task: Task, text: Text) -> PassageReply:
    """A model's text that cannot be used counts as its skip. A person's is a fault."""
    check_link(task.span, None, text)
    try:
        links = links_of(task, read_bracketed(given.bracketed or "", text, task.span))
    except AnswerError:
        if is_model(given.annotator or ""):
            return PassageReply(task=task, answer="skip")
        raise
    if task.kind == "mentions":
        links = tuple((span, None) for span, _ in links)
    return PassageReply(
        task=task, answer="confirmed", links=links, searched_from=task.start, seconds=given.seconds
    )


def _implied_kind(given: _Line, document: int, span: Span, progress: Progress) -> TaskKind:
    """For a line with no `task`: the kind that was asked at its place, if its answer fits that."""
    if given.answer not in ("confirmed", "skip") and given.bracketed is None:
        return "span"
    kinds: list[TaskKind] = ["span"] if given.answer == "skip" else []
    kinds += ("held-out", "mentions", "passage")
    asked = progress.ledger.listed.union(progress.reserved)
    return next((kind for kind in kinds if Task(document, *span, kind) in asked), "passage")


def _span(raw: RawText, place: _Place) -> Span:
    span = word_span(raw, *place.characters) if place.characters else place.span
    if span is None:
        raise AnswerError("a place needs `span` or `characters`")
    if place.span not in (None, span):
        raise AnswerError("`span` and `characters` name different words")
    return span


def _label_line(raw: RawText, stored: StoredReply) -> Line:
    reply = stored.reply
    line: Line = {"document": raw.id}
    if isinstance(reply, PassageReply):
        line |= {"task": reply.task.kind, **_describe(raw, reply.task.span)}
        line |= {"answer": reply.answer, "clusters": _described(raw, reply.clusters)}
    else:
        line |= {**_describe(raw, reply.task.span), "answer": reply.answer}
        line |= {"antecedent": reply.antecedent and _describe(raw, reply.antecedent)}
        line |= {"corrected": _describe(raw, reply.span)} if reply.asked else {}
    line |= {"cycle": stored.cycle, "seconds": stored.seconds}
    line |= {"model_labelled": True} if is_model(stored.annotator) else {}
    return line | ({"annotator": stored.annotator} if stored.annotator else {})


def _described(raw: RawText, clusters: Iterable[Cluster]) -> list[list[Line]]:
    return [[_describe(raw, span) for span in cluster] for cluster in clusters]


def _describe(raw: RawText, span: Span) -> Line:
    start, end = raw.stretch(span)
    return {"span": span, "characters": (start, end), "words": raw.source[start:end]}
