"""brat standoff: NAME.ann gives mentions by their characters in NAME.txt, and links them."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count, pairwise
from pathlib import Path
from typing import Literal

from coref.document import Document
from coref.formats.annotated.standoff import (
    QuotedMention,
    clusters_of,
    links_by_label,
    names_cluster,
    names_identity,
    names_other_anaphora,
    stretches_of,
)
from coref.formats.input_file import InputFile, Repairs
from coref.formats.raw.characters import read_raw, read_tokenised
from coref.formats.raw.tokeniser import RawText, Stretch, written_text

_MENTION = re.compile(r"(T\S*)\s+(\S+) +(\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")
_LINK = re.compile(r"^[ \t]*(?:R\S*|\*)[ \t]+(\S+)((?: +\S+){2,})", re.MULTILINE)
_IGNORED = re.compile(r"[EAMN]\d\S*\s|#")
_ANNOTATION = re.compile(r"[RAEMN#*]\S*\t|\S+ +\S+ +(?:\w+:)?T\d")
_ENTITY_TYPE = re.compile(
    r"(?i)mention|markable|entity|span|np|coref(?:erence)?|referent|anaphor|antecedent|"
    r"pron(?:oun)?|nom(?:inal)?|prop|name|per(?:s|son)?|people|character|org(?:ani[sz]ation)?|"
    r"loc(?:ation)?|place|gpe|fac(?:ility)?|veh(?:icle)?|misc|other|date|time|event|object|thing|"
    r"abstract|animal|product|problem|test|treatment|disease|drug|chemical|gene|protein"
)
_ATTACHED_MARK = re.compile(r"\w(?:[,;:?!](?!\S)|\.$|[\u3002\uff0c])", re.MULTILINE)
_SPACED_MARK = re.compile(r"(?<!\S)[,.](?!\S)")
_CONFIGURATION = """\
[entities]
Mention
[relations]
Coreference\tArg1:Mention, Arg2:Mention
<OVERLAP>\tArg1:Mention, Arg2:Mention, <OVL-TYPE>:<ANY>
[events]
[attributes]
"""


def recognises(file: InputFile) -> bool:
    first = [row.strip() for row in file.first_rows[:1]]
    fits = all(_MENTION.fullmatch(row) or _LINK.match(row) or _IGNORED.match(row) for row in first)
    return file.path.suffix.lower() == ".ann" and fits


def text_of(path: Path) -> Path | None:
    """The .txt file beside an .ann file, if there is one."""
    return _beside(path, ".ann", ".txt")


def annotations_of(path: Path) -> Path | None:
    """The brat .ann file beside a .txt file, if there is one."""
    found = _beside(path, ".txt", ".ann")
    return found if found and recognises(InputFile(found)) else None


def read(file: InputFile) -> Iterator[Document]:
    if not (path := text_of(file.path)):
        raise file.error(1, "brat needs NAME.ann and its text, NAME.txt, in one folder")
    source = InputFile(path, file.repairs).text
    mentions, links, related = _annotations(file)
    stretches = stretches_of(mentions, source, file)
    clusters = clusters_of(mentions, stretches, links or _links_by_label(mentions, file), related)
    id = file.name[: -len(".ann")]
    if _is_tokenised(source):
        yield read_tokenised(file, 1, _split_at_blanks(id, source), clusters)
    else:
        yield read_raw(file, 1, id, source, clusters)


def write_folder(documents: Mapping[str, Document]) -> Iterator[tuple[str, str]]:
    yield "annotation.conf", _CONFIGURATION
    for name, document in documents.items():
        raw = written_text(document)
        # Programs disagree on whether a carriage return counts, so a space takes its place.
        source = raw.source.replace("\r\n", " \n").replace("\r", "\n")
        spans = sorted(span for cluster in document.clusters for span in cluster)
        names = {span: f"T{number}" for number, span in enumerate(spans, start=1)}
        lines = [
            f"{names[span]}\tMention {_fragments(source, raw.stretch(span))}" for span in spans
        ]
        pairs = (pair for cluster in document.clusters for pair in pairwise(cluster))
        for number, (antecedent, anaphor) in zip(count(1), pairs):
            lines.append(f"R{number}\tCoreference Arg1:{names[anaphor]} Arg2:{names[antecedent]}")
        yield f"{name}.txt", source if source.endswith("\n") else f"{source}\n"
        yield f"{name}.ann", "".join(f"{line}\n" for line in lines)


def _fragments(source: str, stretch: Stretch) -> str:
    found = list(re.compile(r"\S(?:.*\S)?").finditer(source, *stretch))
    offsets = ";".join(f"{one.start()} {one.end()}" for one in found)
    return f"{offsets or '{} {}'.format(*stretch)}\t{' '.join(one[0] for one in found)}"


def _beside(path: Path, own: str, other: str) -> Path | None:
    if path.suffix.lower() != own:
        return None
    candidates = (path.with_suffix(suffix) for suffix in (other, other.upper()))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _annotations(
    file: InputFile,
) -> tuple[dict[str, QuotedMention], list[tuple[str, str]], set[str]]:
    """The mentions, their links, and the mentions that other kinds of anaphora relate."""
    mentions: dict[str, QuotedMention] = {}
    relations: list[tuple[int, str, list[str]]] = []
    last = ""
    for number, line in enumerate(map(str.strip, file.text.split("\n")), start=1):
        if found := _MENTION.fullmatch(line):
            if found[1] in mentions:
                raise file.error(number, "this mention's id is used twice")
            offsets = list(map(int, re.split("[ ;]", found[3])))
            fragments = list(zip(offsets[::2], offsets[1::2], strict=True))
            mentions[found[1]] = QuotedMention(number, found[2], fragments, found[4] or "")
            last = found[1]
        elif last and line and _goes_on(mentions[last], line):
            mentions[last] = mentions[last]._replace(quoted=f"{mentions[last].quoted} {line}")
        elif found := _LINK.match(line):
            relations.append((number, found[1], [a.rpartition(":")[2] for a in found[2].split()]))
        elif line and not _IGNORED.match(line):
            raise file.error(number, "this is no brat line, such as T1<tab>Mention 0 3<tab>Ann")
    links: list[tuple[str, str]] = []
    related: set[str] = set()
    for number, label, names in relations:
        if any(name.startswith("E") for name in names):
            file.repaired(number, "relations of events ignored")
        elif not names_identity(label):
            if names_other_anaphora(label):
                related.update(names)
            elif _way_of_linking(file.path.parent, file.repairs) != "relations":
                cause = (
                    f"no relation is coreference by its name; rename {label[:40]} to Coreference"
                )
                file.unread_annotation(number, cause)
            file.repaired(number, f"relations ignored, as {label[:40]} is not coreference")
        elif not mentions.keys() >= set(names):
            raise file.error(number, "this relation names a mention that the file does not have")
        else:
            links += pairwise(names)
    return mentions, links, related


def _goes_on(mention: QuotedMention, line: str) -> bool:
    """Whether a line is more of a mention's quoted words, which ran over a line break."""
    length = sum(end - start + 1 for start, end in mention.fragments) - 1
    return len(f"{mention.quoted} {line}".strip()) <= length and not _ANNOTATION.match(line)


def _links_by_label(mentions: dict[str, QuotedMention], file: InputFile) -> list[tuple[str, str]]:
    """Where a folder has no relations, a label that is no entity type names a cluster."""
    if not mentions or (way := _way_of_linking(file.path.parent, file.repairs)) == "relations":
        return []
    labels = {
        name: mention.label
        for name, mention in mentions.items()
        if not all(map(_ENTITY_TYPE.fullmatch, re.split("[-_]", mention.label)))
    }
    if way != "numbered labels" or not all(map(names_cluster, labels.values())):
        meaning = "each label is taken for a cluster" if labels else "each mention stands alone"
        file.repaired(1, f"files with no coreference relations, in which {meaning}")
    return links_by_label(labels.items())


@lru_cache(maxsize=4)
def _way_of_linking(folder: Path, reading: Repairs) -> Literal["relations", "numbered labels", ""]:
    """How any file of the folder marks coreference. `reading` limits the cache to one reading."""
    is_numbered = False
    for path in filter(Path.is_file, sorted(folder.glob("[!.]*.[aA][nN][nN]"))):
        text = InputFile(path).text
        if any(names_identity(link[1]) for link in _LINK.finditer(text)):
            return "relations"
        is_numbered |= any(names_cluster(mention[2]) for mention in _MENTION.finditer(text))
    return "numbered labels" if is_numbered else ""


def _is_tokenised(source: str) -> bool:
    """Whether punctuation already stands apart from words, as in LitBank's texts."""
    return 4 * len(_ATTACHED_MARK.findall(source)) <= len(_SPACED_MARK.findall(source))


def _split_at_blanks(id: str, source: str) -> RawText:
    word = re.compile(r"\S+")
    lines = (word.finditer(source, *line.span()) for line in re.finditer(r"\S.*", source))
    sentences = [[one.span() for one in words] for words in lines]
    return RawText.of_stretches(id, source, sentences, [])
