"""What the JSON exports of annotation tools share: spans of a text, and relations between them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from coref.document import Document
from coref.formats.characters import read_raw
from coref.formats.input_file import InputFile
from coref.formats.links import clusters_of, names_cluster, names_identity, names_other_anaphora
from coref.formats.raw import Stretch
from coref.formats.standoff import check_boundaries


class Marked(NamedTuple):
    stretch: Stretch
    labels: list[str]


class Relation(NamedTuple):
    one: Hashable
    other: Hashable
    labels: list[str]

    @property
    def is_coreference(self) -> bool:
        """A relation with no label is taken for coreference."""
        return not self.labels or any(map(names_identity, self.labels))


def read_linked(
    file: InputFile,
    line: int,
    id: str | None,
    text: str,
    spans: Mapping[Hashable, Marked],
    relations: Iterable[Relation],
) -> Document:
    """Spans are joined by relations that mean identity, and by labels such as `Cluster3`.

    If no document of the whole reading has a link, `Repairs.check_links` refuses the export.
    """
    links = _links_by_label(spans)
    related: set[Hashable] = set()
    cause = "the export has spans and no links; draw relations named Coreference, and export them"
    for relation in relations:
        if not spans.keys() >= {relation.one, relation.other}:
            raise file.error(line, "a relation names a span that the document does not have")
        if relation.is_coreference:
            links.append((relation.one, relation.other))
            continue
        label = relation.labels[0][:40]
        cause = f"no relation is coreference by its name; rename {label} to Coreference"
        file.repaired(line, f"relations ignored, as {label} is not coreference")
        if names_other_anaphora(label):
            related |= {relation.one, relation.other}
    file.repairs.has_links |= bool(links)
    if spans and not file.options.format:
        file.repairs.unlinked = file.repairs.unlinked or file.error(line, cause)
    stretches = {key: span.stretch for key, span in spans.items()}
    check_boundaries(text, stretches.values(), line, file)
    return read_raw(file, line, id or "", text, clusters_of(spans, stretches, links, related))


def _links_by_label(spans: Mapping[Hashable, Marked]) -> list[tuple[Hashable, Hashable]]:
    by_label = defaultdict(list)
    for key, span in spans.items():
        for label in filter(names_cluster, span.labels):
            by_label[label].append(key)
    return [link for keys in by_label.values() for link in pairwise(keys)]
