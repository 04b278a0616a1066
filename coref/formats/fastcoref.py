"""fastcoref's output: `text`, and `clusters` of character offsets whose ends are exclusive.

Where it was given words, `text` is their list and the offsets count words.
"""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from coref.document import Document
from coref.formats.characters import read_raw
from coref.formats.input_file import InputFile
from coref.formats.json_records import ID_KEYS, Record

_Offsets = tuple[int, int]


class _Document(Record):
    id: str | None = Field(None, validation_alias=ID_KEYS)
    text: str | list[str]
    clusters: list[list[_Offsets | None]]


def recognises(value: dict[str, Any]) -> bool:
    return "text" in value and value.get("clusters") is not None


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    if file.options.role == "response" and "predicted_clusters" in value:
        value = value | {"clusters": value["predicted_clusters"]}
    if _holds_strings(value.get("clusters")):
        raise file.error(line, "the mentions are strings; save get_clusters(as_strings=False)")
    record = _Document.check(value, line, file)
    clusters = [[mention for mention in cluster if mention] for cluster in record.clusters]
    lost = sum(cluster.count(None) for cluster in record.clusters)
    file.repaired(line, "mentions with no offsets dropped", lost)
    if isinstance(record.text, str):
        _check_boundaries(record.text, clusters, line, file)
        yield read_raw(file, line, record.id or "", record.text, clusters)
    else:
        spans = [[(start, end - 1) for start, end in cluster] for cluster in clusters]
        yield file.document(line, record.id or "", [record.text], [""], spans)


def _holds_strings(clusters: Any) -> bool:
    lists = [one for one in clusters if isinstance(one, list)] if isinstance(clusters, list) else []
    return any(isinstance(mention, str) for cluster in lists for mention in cluster)


def _check_boundaries(
    text: str, clusters: list[list[_Offsets]], line: int, file: InputFile
) -> None:
    """Offsets that count words, or whose ends are inclusive, cut most mentions inside a word."""

    def is_inside(offset: int) -> bool:
        pair = text[max(offset - 1, 0) : offset + 1]
        return len(pair) == 2 and pair.isascii() and pair.isalpha()

    cut = [is_inside(start) or is_inside(end) for cluster in clusters for start, end in cluster]
    if sum(cut) > max(1, len(cut) / 2):
        file.unread_annotation(
            line,
            'most mentions start or end inside a word; with "text", offsets count characters, '
            "and the end is exclusive",
        )
