"""Label Studio's JSON: tasks with their text in `data`, and regions and relations in `result`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, Field, NonNegativeInt

from coref.document import Document
from coref.formats.annotated.standoff import (
    LabelledSpan,
    LabelledSpans,
    QuotedMention,
    Relation,
    read_linked,
    stretches_of,
)
from coref.formats.input_file import InputFile
from coref.formats.json_records import Record, TextRecord
from coref.formats.raw.characters import read_raw


class _Value(Record):
    start: NonNegativeInt | None = None
    end: NonNegativeInt | None = None
    text: str | list[str] | None = None
    labels: list[str] = Field([])


class _Result(Record):
    type: str = ""
    id: str | None = None
    value: _Value = Field(default_factory=_Value)
    from_id: str | None = None
    to_id: str | None = None
    labels: list[str] | None = None


class _Annotation(Record):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Record):
    annotations: list[_Annotation] = Field(
        [], validation_alias=AliasChoices("annotations", "completions")
    )


def recognises(value: dict[str, Any]) -> bool:
    data = value.get("data")
    is_task = bool(value.keys() & {"annotations", "completions", "predictions"})
    return "text" not in value and isinstance(data, dict) and (is_task or "text" in data)


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    plain = _text(value, line, file)
    if file.options.role == "text":
        yield read_raw(file, line, plain.id, plain.text)
        return
    if file.options.role == "response" and value.get("predictions"):
        value = value | {"annotations": value.get("annotations") or value["predictions"]}
    done = [one for one in _Task.check(value, line, file).annotations if not one.was_cancelled]
    if not done:
        file.repaired(line, "tasks skipped, as nobody has annotated them")
        return
    file.repaired(line, "tasks with several annotations, of which one is read", len(done) > 1)
    results = max(done, key=lambda one: one.ground_truth).result
    relations = [
        Relation(one.from_id, one.to_id, one.labels or [])
        for one in results
        if one.type == "relation"
    ]
    spans = _spans(results, plain.text, line, file)
    yield read_linked(file, line, plain.id, plain.text, spans, relations)


def _text(value: dict[str, Any], line: int, file: InputFile) -> TextRecord:
    """A task's text, from the field `text` of its data or else its only string, and its id."""
    data = value.get("data")
    fields = {key.lower(): data[key] for key in data} if isinstance(data, dict) else {}
    strings = [key for key, held in fields.items() if isinstance(held, str)]
    wanted = file.options.text_column or (strings[0] if len(strings) == 1 else "text")
    if wanted.lower() not in strings:
        raise file.error(
            line, 'name the field of "data" that has the text with --text-column, or call it "text"'
        )
    record = {"id": value.get("id")} | fields | {"text": fields[wanted.lower()]}
    return TextRecord.check(record, line, file)


def _spans(results: list[_Result], text: str, line: int, file: InputFile) -> LabelledSpans:
    """The labelled regions. One has a result for each control that labels it, all with its id."""
    regions: dict[str, QuotedMention] = {}
    labels: dict[str, list[str]] = defaultdict(list)
    for position, result in enumerate(results):
        if result.type.endswith("labels") and result.type != "labels":
            raise file.error(line, f"regions of the type {result.type[:40]} are not understood")
        name, found = result.id or str(position), result.value
        if found.start is not None and found.end is not None:
            quoted = found.text if isinstance(found.text, str) else ""
            # It quotes a line break as a backslash and an n.
            quoted = quoted if quoted in text else quoted.replace("\\n", " ")
            regions.setdefault(name, QuotedMention(line, "", [(found.start, found.end)], quoted))
            labels[name] += found.labels
    stretches = stretches_of(regions, text, file)
    return {name: LabelledSpan(stretch, labels[name]) for name, stretch in stretches.items()}
