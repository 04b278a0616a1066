"""fastcoref's output: `text`, and `clusters` of character offsets whose ends are exclusive.

Where it was given words, `text` is their list and the offsets count words.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from coref.document import Document
from coref.formats.annotated.standoff import check_boundaries
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord
from coref.formats.raw.characters import read_raw


class _Document(DocumentRecord):
    text: str | list[str]
    clusters: list[list[tuple[int, int] | None]]


def recognises(value: dict[str, Any]) -> bool:
    return "text" in value and value.get("clusters") is not None


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    if file.options.role == "response" and "predicted_clusters" in value:
        value = value | {"clusters": value["predicted_clusters"]}
    if _holds_strings(value.get("clusters")):
        raise file.error(line, "the mentions are strings; save get_clusters(as_strings=False)")
    record = _Document.check(value, line, file)
    clusters = record.clusters
    lost = sum(cluster.count(None) for cluster in clusters)
    file.repaired(line, "mentions with no offsets dropped", lost)
    if isinstance(record.text, str):
        check_boundaries(record.text, filter(None, chain(*clusters)), line, file)
        yield read_raw(file, line, record.id, record.text, clusters)
    else:
        spans = [[one and (one[0], one[1] - 1) for one in cluster] for cluster in clusters]
        yield file.document(line, record.id, [record.text], (), spans)


def _holds_strings(clusters: Any) -> bool:
    lists = [one for one in clusters if isinstance(one, list)] if isinstance(clusters, list) else []
    return any(isinstance(mention, str) for cluster in lists for mention in cluster)
