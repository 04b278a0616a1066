"""Batches, answers and labels as JSON lines, for other labelling tools."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from coref.annotation.events import Reply, ReplyKind
from coref.annotation.project import Project
from coref.document import Span, Text
from coref.errors import AnswerError
from coref.formats.raw import as_raw
from coref.formats.text import read_text

CONTEXT_CHARACTERS = 200


class _Place(BaseModel):
    span: Span | None = None
    characters: Span | None = None


class _Line(_Place):
    """Other keys are ignored, so a line of a batch with its answer added will do."""

    document: str
    answer: ReplyKind
    antecedent: _Place | None = None
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)


def batch_lines(project: Project) -> Iterator[dict[str, Any]]:
    """What is still open. If nothing is, the model learns first."""
    progress = project.advance()
    for query in progress.open_queries():
        text = project.texts[query.document]
        source = as_raw(text).source
        if query.span is None:
            after = query.after and _describe(text, query.after)
            yield {
                "document": text.id,
                "text": source,
                "after": after,
                "left": progress.left_in_batch,
            }
            continue
        place = _describe(text, query.span)
        start, end = place["characters"]
        suggestions = project.assistant.suggestions(progress, query.document, query.span)
        yield {
            "document": text.id,
            **place,
            "context": [
                source[max(0, start - CONTEXT_CHARACTERS) : start],
                source[end : end + CONTEXT_CHARACTERS],
            ],
            "suggestions": [_describe(text, span) for span in suggestions],
        }


def label_lines(project: Project) -> Iterator[dict[str, Any]]:
    for number, cycle in enumerate(project.progress().cycles, 1):
        for reply in cycle.replies:
            text = project.texts[reply.document]
            yield {
                "document": text.id,
                **(_describe(text, reply.span) if reply.span else {}),
                "answer": reply.answer,
                "antecedent": reply.antecedent and _describe(text, reply.antecedent),
                "cycle": number,
                "seconds": reply.seconds,
            }


def import_answers(project: Project, path: Path) -> tuple[int, int]:
    """Store all of a file's answers, or none. Returns how many were new, and how many known."""
    progress = project.progress()
    numbers = {text.id: number for number, text in enumerate(project.texts)}
    given = {(r.document, r.span): (r.answer, r.antecedent) for r in progress.replies}
    new, known = [], 0
    for number, line in enumerate(read_text(path, error=AnswerError).split("\n"), 1):
        if not line.strip():
            continue
        try:
            reply = _reply(line, numbers, project)
            key, said = (reply.document, reply.span), (reply.answer, reply.antecedent)
            if given.get(key, said) != said:
                raise AnswerError(f"that span was already answered otherwise ({given[key][0]})")
            if key in given:
                known += 1
            else:
                progress.accept(reply)
                new.append(reply)
                given[key] = said
        except AnswerError as error:
            raise AnswerError(f"{path}, line {number}: {error}. No answer was stored") from None
    if not new and not known:
        raise AnswerError(f"{path} holds no answers")
    if new:
        project.answer(new, progress.revision)
    return len(new), known


def json_lines(records: Iterator[dict[str, Any]]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def _reply(line: str, numbers: dict[str, int], project: Project) -> Reply:
    try:
        given = _Line.model_validate_json(line, strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        raise AnswerError(": ".join([*map(str, problem["loc"]), problem["msg"]])) from None
    if given.document not in numbers:
        raise AnswerError(f"the project has no document {given.document!r}")
    text = project.texts[numbers[given.document]]
    return Reply(
        document=numbers[given.document],
        span=_span(text, given),
        answer=given.answer,
        antecedent=given.antecedent and _span(text, given.antecedent),
        seconds=given.seconds,
    )


def _span(text: Text, place: _Place) -> Span | None:
    if place.characters is None:
        return place.span
    starts, ends = zip(*as_raw(text).characters, strict=True)
    first, last = place.characters
    if first not in starts or last not in ends:
        raise AnswerError(f"the characters {first} to {last} do not start and end with whole words")
    span = starts.index(first), ends.index(last)
    if place.span not in (None, span):
        raise AnswerError("`span` and `characters` name different words")
    return span


def _describe(text: Text, span: Span) -> dict[str, Any]:
    raw = as_raw(text)
    start, end = raw.characters[span[0]][0], raw.characters[span[1]][1]
    return {"span": span, "characters": (start, end), "words": raw.source[start:end]}
