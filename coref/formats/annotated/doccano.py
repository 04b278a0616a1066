"""doccano's JSONL: `entities` and `relations`, or else `label` with a triple for each span.

Its offsets count UTF-16 units, as a browser does, so that most emoji count twice.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from typing import Any

from pydantic import Field, NonNegativeInt

from coref.document import Document
from coref.formats.annotated.standoff import LabelledSpan, Relation, read_linked
from coref.formats.input_file import InputFile
from coref.formats.json_records import Record, TextRecord
from coref.formats.raw import text_records


class _Entity(Record):
    id: str
    label: str
    start_offset: NonNegativeInt
    end_offset: NonNegativeInt


class _Relation(Record):
    from_id: str
    to_id: str
    type: str


class _Document(TextRecord):
    entities: list[_Entity] = Field([])
    relations: list[_Relation] = Field([])
    label: list[tuple[NonNegativeInt, NonNegativeInt, str]] = Field([])


def recognises(value: dict[str, Any]) -> bool:
    if "text" not in value or "clusters" in value or "sentences" in value:
        return False
    match value:
        case {"entities": [{"start_offset": _}, *_]} | {"entities": [], "relations": []}:
            return True
        case {"label": [[int(), int(), str()], *_]}:
            return True
    return False


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    if file.options.role == "text":
        yield from text_records.read(value, line, file)
        return
    record = _Document.check(value | ({"label": []} if "entities" in value else {}), line, file)
    wide = (at for at, character in enumerate(record.text) if character > "\uffff")
    pairs = [at + earlier for earlier, at in enumerate(wide)]
    given: dict[Hashable, tuple[int, int, str]] = dict(enumerate(record.label))
    given |= {one.id: (one.start_offset, one.end_offset, one.label) for one in record.entities}

    def place(units: int) -> int:
        return units - bisect_left(pairs, units)

    spans = {key: LabelledSpan((place(a), place(b)), [name]) for key, (a, b, name) in given.items()}
    relations = [Relation(one.from_id, one.to_id, [one.type]) for one in record.relations]
    yield read_linked(file, line, record.id, record.text, spans, relations)
