"""RecipeRef and ChEMU-Ref: `Coreference` pairs each anaphor with an antecedent.

Each side of a pair is a list of inclusive spans, the pieces of one mention.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from coref.document import Document, Span
from coref.formats.annotated.standoff import connected
from coref.formats.input_file import InputFile
from coref.formats.json_records import DocumentRecord

Pieces = tuple[Span, ...]


class _Document(DocumentRecord):
    sentences: list[list[str]]
    coreference: list[tuple[Pieces, Pieces]]


def recognises(value: dict[str, Any]) -> bool:
    return "coreference" in value and "sentences" in value and "clusters" not in value


def read(value: dict[str, Any], line: int, file: InputFile) -> Iterator[Document]:
    record = _Document.check(value, line, file)
    pairs = [(tuple(sorted(one)), tuple(sorted(other))) for one, other in record.coreference]
    length = sum(map(len, record.sentences))
    for piece in (piece for pair in pairs for mention in pair for piece in mention):
        file.check_span(line, piece, length)
    whole = [pair for pair in pairs if all(pair)]
    file.repaired(line, "links with no mention at one end ignored", len(pairs) - len(whole))
    mentions = list(dict.fromkeys(mention for pair in whole for mention in pair))
    links, split = _identity_links(mentions, whole)
    file.repaired(line, "split antecedents ignored", split)
    spans = {
        pieces: (pieces[0][0], max(end for _, end in pieces))
        for pieces in mentions
        if all(start <= end + 1 for (_, end), (start, _) in pairwise(pieces))
    }
    file.repaired(line, "discontinuous mentions dropped", len(mentions) - len(spans))
    clusters = [[spans[m] for m in group if m in spans] for group in connected(mentions, links)]
    document = file.document(line, record.id, record.sentences, (), clusters)
    alone = sum(len(cluster) == 1 for cluster in document.clusters)
    file.repaired(line, "mentions left with no partner dropped", alone)
    yield document.without_singletons()


def _identity_links(
    mentions: list[Pieces], pairs: list[tuple[Pieces, Pieces]]
) -> tuple[list[tuple[Pieces, Pieces]], int]:
    """The links, and the number of anaphors left out for having several entities as antecedents."""
    antecedents = defaultdict(list)
    for anaphor, antecedent in pairs:
        antecedents[anaphor].append(antecedent)
    plain = [pair for pair in pairs if len(antecedents[pair[0]]) == 1]
    entity = {m: number for number, group in enumerate(connected(mentions, plain)) for m in group}
    split = {one for one, others in antecedents.items() if len({entity[m] for m in others}) > 1}
    return [pair for pair in pairs if pair[0] not in split], len(split)
