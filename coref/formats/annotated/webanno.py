"""WebAnno TSV 3, as INCEpTION exports it: a chain layer, or spans and their relations."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate, count, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from coref.document import Document
from coref.formats.annotated.standoff import clusters_of, names_identity, names_other_anaphora
from coref.formats.input_file import InputFile
from coref.formats.raw.characters import Clusters, read_tokenised
from coref.formats.raw.tokeniser import RawText, Stretch, written_text

_FORMAT = re.compile(r"^[ \t\"]*#FORMAT=WebAnno TSV 3", re.MULTILINE)
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)(.*)")
_VALUE = re.compile(r"(?:\\.|[^|\\])+")
_NUMBERED = re.compile(r"(.*?)(?:(?<!\\)\[(\d+)\])?")
_CHAIN_LINK = re.compile(r".*->(\d+)-(\d+)")
_ARC = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")
_ESCAPED = re.compile(r"\\([\\\[\]|_;*]|->)")
_CLUSTER_FEATURE = re.compile(r"(?i)cluster|chain|coref|entity_?id")
_BUILT_IN = "de.tudarmstadt."
_CHAIN_LAYER = f"{_BUILT_IN}ukp.dkpro.core.api.coref.type.CoreferenceLink"


class _Layer(NamedTuple):
    kind: str
    name: str
    columns: dict[str, int]
    """Each feature's column, counted from the first after the word."""


class _Row(NamedTuple):
    line: int
    address: str
    stretch: Stretch
    cells: list[str]

    def values(self, column: int) -> list[str]:
        return [] if self.cells[column] == "_" else _VALUE.findall(self.cells[column])


def recognises(file: InputFile) -> bool:
    return bool(_FORMAT.search(file.text, 0, 2000))


def read(file: InputFile) -> Iterator[Document]:
    """Yield the file's document, or one for each of several files that were joined."""
    lines = list(enumerate(file.lines, start=1))
    starts = [index for index, (_, line) in enumerate(lines) if _FORMAT.match(line)]
    if not starts:
        raise file.error(1, "WebAnno TSV starts with #FORMAT=WebAnno TSV 3")
    id = str(PurePosixPath(file.name.removesuffix(".gz") or "_").with_suffix(""))
    for first, last in pairwise([*starts, len(lines)]):
        layers = _layers([line for _, line in lines[first:last]])
        width = sum(len(layer.columns) for layer in layers)
        raw, rows = _text_and_rows(id, lines[first:last], width, file)
        yield read_tokenised(file, first + 1, raw, _clusters(layers, rows, first + 1, file))


def write(documents: Sequence[Document]) -> Iterator[str]:
    """Yield lines in INCEpTION's coreference layer. Offsets count UTF-16 units, as Java does.

    INCEpTION builds its text from the `#Text=` lines, in which only a backslash is escaped.
    """
    for document in documents:
        raw = written_text(document)
        source = re.sub(r"\s", " ", raw.source)
        units = list(accumulate((1 + (c > "\uffff") for c in source), initial=0))
        links = defaultdict(list)
        for chain, cluster in enumerate(document.clusters, start=1):
            for link, (first, last) in enumerate(cluster, start=1):
                for word in range(first, last + 1):
                    links[word].append((f"*->{chain}-{link}", f"*[{chain}]"))
        yield "#FORMAT=WebAnno TSV 3.3"
        yield from (f"#T_CH={_CHAIN_LAYER}|referenceRelation|referenceType", "")
        for sentence, (first, last) in enumerate(pairwise(raw.sentence_starts), start=1):
            text = source[slice(*raw.stretch((first, last - 1)))]
            yield from ("", "#Text=" + text.replace("\\", "\\\\"))
            for index, word in zip(count(1), range(first, last)):
                start, end = raw.characters[word]
                cells = map("|".join, zip(*links[word] or [("_", "_")], strict=True))
                place = [f"{sentence}-{index}", f"{units[start]}-{units[end]}"]
                yield "\t".join([*place, source[start:end], *cells, ""])


def write_folder(documents: Mapping[str, Document]) -> Iterator[tuple[str, str]]:
    for name, document in documents.items():
        yield f"{name}.tsv", "".join(f"{line}\n" for line in write([document]))


def _layers(lines: list[str]) -> list[_Layer]:
    layers, columns = [], count()
    for found in filter(None, (_LAYER.match(line.strip()) for line in lines if "#T_" in line)):
        name, *features = found[2].split("|")
        named = [feature for feature in features if feature] or [""]
        # Two slot features may share the name of their link's type.
        unique = [one + "'" * named[:n].count(one) for n, one in enumerate(named)]
        layers.append(_Layer(found[1], name, {one: next(columns) for one in unique}))
    return layers


def _text_and_rows(
    id: str, lines: list[tuple[int, str]], width: int, file: InputFile
) -> tuple[RawText, list[_Row]]:
    """The words, with a space where the offsets leave a gap. A row may be part of a word."""
    pieces: list[str] = []
    sentences: list[list[Stretch]] = []
    rows: list[_Row] = []
    length, sentence, word, given = 0, "", "", (0, 0)
    for number, line in lines:
        line = line.strip(" ")
        if not line.strip() or line.lstrip('"').startswith("#"):
            continue
        if not (row := _ROW.fullmatch(line)) or row[6].count("\t") < width:
            raise file.error(
                number, f"a row has a place, offsets, a word and {width} more columns, between tabs"
            )
        start, end = int(row[3]), int(row[4])
        if row[2]:
            if not (sentences and given[0] <= start <= end <= given[1]):
                raise file.error(number, "this part of a word is not within the word above it")
            first, last = (
                length - len(word) + _characters(word, n - given[0]) for n in (start, end)
            )
        else:
            gap = "" if not sentences else "\n" if row[1] != sentence else " " * (start != given[1])
            # Some writers escape the word. Its offsets show whether this one did.
            is_plain = len(row[5].encode("utf-16-le")) == 2 * (end - start)
            word = (row[5] if is_plain else _ESCAPED.sub(r"\1", row[5])).strip() or "_"
            first, last = length + len(gap), length + len(gap) + len(word)
            if row[1] != sentence:
                sentences.append([])
            sentences[-1].append((first, last))
            pieces += (gap, word)
            length, sentence, given = last, row[1], (start, end)
        cells = [cell.strip() for cell in row[6].split("\t")[1:]]
        rows.append(_Row(number, line.partition("\t")[0], (first, last), cells))
    return RawText.of_stretches(id, "".join(pieces), sentences, []), rows


def _characters(word: str, units: int) -> int:
    return len(word.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))


def _clusters(layers: list[_Layer], rows: list[_Row], line: int, file: InputFile) -> Clusters:
    def is_coreference(layer: _Layer) -> bool:
        return names_identity(layer.name.rpartition(".")[2])

    own = [layer for layer in layers if layer.kind == "CH" or not layer.name.startswith(_BUILT_IN)]
    chains, arcs, spans = (
        sorted((layer for layer in own if layer.kind == kind), key=is_coreference, reverse=True)
        for kind in ("CH", "RL", "SP")
    )
    if chains and (is_coreference(chains[0]) or not any(map(is_coreference, arcs))):
        file.repaired(line, "chain layers ignored, as only one is read", len(chains) - 1)
        return _chains(chains[0], rows, file)
    for layer in arcs:
        *labels, base = layer.columns
        named = {
            value for one in labels for row in rows for value in row.values(layer.columns[one])
        }
        if is_coreference(layer) or any(map(names_identity, named)) or named <= {"*"}:
            for span_layer in (one for one in layers if f"BT_{one.name}" == base):
                return _linked_spans(span_layer, layer, is_coreference(layer), rows, file)
    for layer in spans:
        for feature in filter(_CLUSTER_FEATURE.search, layer.columns):
            return _labelled_spans(layer.columns[feature], rows)
    if arcs:
        cause = "no relation layer is coreference by its name or its labels; rename it Coreference"
        file.unread_annotation(line, cause)
    elif spans:
        file.repaired(line, "documents with no links, in which each mention stands alone")
        return [[stretch] for stretch in _spans(spans[0], rows).values()]
    elif layers and file.options.role != "text":
        file.repaired(line, "documents with no coreference layer")
    return []


def _extend(stretches: dict[Hashable, Stretch], key: Hashable, row: _Row) -> None:
    start, end = stretches.get(key, row.stretch)
    stretches[key] = (min(start, row.stretch[0]), max(end, row.stretch[1]))


def _chains(layer: _Layer, rows: list[_Row], file: InputFile) -> list[list[Stretch]]:
    column = layer.columns.get("referenceRelation", max(layer.columns.values()))
    chains: dict[str, dict[Hashable, Stretch]] = defaultdict(dict)
    for row in rows:
        for value in row.values(column):
            if not (link := _CHAIN_LINK.fullmatch(value)):
                raise file.error(row.line, "a chain's link is written as *->1-2")
            _extend(chains[link[1]], link[2], row)
    return [list(links.values()) for links in chains.values()]


def _marks(column: int, row: _Row) -> Iterator[tuple[str, str]]:
    """Each span's key and label. A span of one word that is alone on it has no number."""
    for found in filter(None, map(_NUMBERED.fullmatch, row.values(column))):
        yield found[2] or row.address, found[1]


def _spans(layer: _Layer, rows: list[_Row]) -> dict[Hashable, Stretch]:
    """Where each of a layer's spans is. All columns count, as one with no value may omit a span."""
    slots = {column for name, column in layer.columns.items() if name.startswith("ROLE_")}
    columns = [n for n in layer.columns.values() if n not in slots and n - 1 not in slots]
    stretches: dict[Hashable, Stretch] = {}
    for row in rows:
        keys = dict.fromkeys(key for column in columns for key, _ in _marks(column, row))
        for key in keys:
            if key != row.address or len(keys) == 1:
                _extend(stretches, key, row)
    return stretches


def _labelled_spans(column: int, rows: list[_Row]) -> list[list[Stretch]]:
    clusters: dict[Hashable, dict[Hashable, Stretch]] = defaultdict(dict)
    for row in rows:
        for key, label in _marks(column, row):
            _extend(clusters[(key,) if label == "*" else label], key, row)
    return [list(spans.values()) for spans in clusters.values()]


def _linked_spans(
    span_layer: _Layer, layer: _Layer, is_coreference: bool, rows: list[_Row], file: InputFile
) -> Clusters:
    """An arc stands on the row of one end, and gives the other's place and both their numbers."""
    stretches = _spans(span_layer, rows)
    *label_columns, arc_column = layer.columns.values()
    links: list[tuple[Hashable, Hashable]] = []
    related: set[Hashable] = set()
    for row in rows:
        for index, value in enumerate(row.values(arc_column)):
            labels = [one for column in label_columns for one in row.values(column)[index:][:1]]
            plain = is_coreference or set(labels) <= {"*"}
            is_other = any(map(names_other_anaphora, labels))
            ends = _ends(value, row)
            if is_other or not (plain or any(map(names_identity, labels))):
                file.repaired(row.line, "relations ignored, as they are not coreference")
                related.update(ends if ends and is_other else ())
            elif not ends:
                raise file.error(row.line, "a relation is written as 3-4 or 3-4[8_1]")
            elif not stretches.keys() >= set(ends):
                raise file.error(row.line, "this relation names a span that the file does not have")
            else:
                links.append(ends)
    return clusters_of(stretches, stretches, links, related)


def _ends(value: str, row: _Row) -> tuple[str, str] | None:
    if not (arc := _ARC.fullmatch(value)):
        return None
    one = arc[1] if arc[2] in (None, "0") else arc[2]
    return one, row.address if arc[3] in (None, "0") else arc[3]
