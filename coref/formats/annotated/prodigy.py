"""Prodigy's JSONL: `spans`, and `relations` whose `head_span` and `child_span` are mentions too."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from coref.document import Document
from coref.formats.annotated.standoff import LabelledSpan, LabelledSpans, Relation, read_linked
from coref.formats.input_file import InputFile
from coref.formats.json_records import Record, TextRecord
from coref.formats.raw import text_records

_CANDIDATE = "NP"
"""The label of the noun phrases that the recipe `coref.manual` marks before anyone looks."""


class _Span(Record):
    start: int
    end: int
    label: str | None = None

    @property
    def stretch(self) -> tuple[int, int]:
        return self.start, self.end


class _Relation(Record):
    head_span: _Span
    child_span: _Span
    label: str | None = None


class _Task(TextRecord):
    spans: list[_Span] = Field([])
    relations: list[_Relation] = Field([])
    answer: str = "accept"


def recognises(value: dict[str, Any]) -> bool:
    if "text" not in value or "clusters" in value or "sentences" in value:
        return False
    match value:
        case {"relations": [{"head_span": _}, *_]} | {"tokens": [{"start": _}, *_]}:
            return True
    return "_input_hash" in value or "_view_id" in value or {"spans", "answer"} <= value.keys()


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    if file.options.role == "text":
        yield from text_records.read(value, line, file)
        return
    task = _Task.check(value, line, file)
    if task.answer != "accept":
        file.repaired(line, "tasks skipped, as they were rejected or ignored")
        return
    ends = [span for one in task.relations for span in (one.head_span, one.child_span)]
    linked = {span.stretch for span in ends}
    spans: LabelledSpans = {}
    for span in ends + task.spans:
        if span.label == _CANDIDATE and span.stretch not in linked:
            file.repaired(line, f"suggested {_CANDIDATE} spans dropped, as they have no relation")
        else:
            spans.setdefault(span.stretch, LabelledSpan(span.stretch, [])).labels.append(
                span.label or ""
            )
    relations = [
        Relation(one.head_span.stretch, one.child_span.stretch, [one.label] if one.label else [])
        for one in task.relations
    ]
    yield read_linked(file, line, task.id, task.text, spans, relations)
