"""Knowtator 2 XML, as CRAFT is published: mentions by their characters in a text file.

A graph's vertices stand for annotations, and its triples link them.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from coref.document import Document
from coref.formats.annotated.standoff import QuotedMention, connected, names_identity, stretches_of
from coref.formats.input_file import InputFile, stem
from coref.formats.raw.characters import read_raw

_ROOT = re.compile(r"\s*+(?:<\?xml[^>]*+>\s*+|<!--(?s:.*?)-->\s*+)*+<knowtator-project\b")
_TEXT_FOLDERS = (".", "../Articles", "../../articles/txt")
"""Beside the annotations, where a Knowtator project keeps its texts, and where CRAFT does."""
_CHAIN = "IDENTITY chain"
"""In CRAFT, an annotation that stands for a cluster, and is no mention itself."""


def recognises(file: InputFile) -> bool:
    return bool(_ROOT.match(file.text))


def read(file: InputFile) -> Iterator[Document]:
    try:
        project = ElementTree.fromstring(file.text.lstrip())
    except ElementTree.ParseError as error:
        raise file.error(error.position[0], "this is not well-formed XML") from None
    if project.tag != "knowtator-project":
        raise file.error(1, "Knowtator 2 XML starts with <knowtator-project>")
    for document in project.iter("document"):
        id = document.get("id") or stem(file.path)
        source = InputFile(_text_file(file, document.get("text-file") or f"{id}.txt"), file.repairs)
        annotations = {one.get("id", ""): one for one in document.iter("annotation")}
        links = _links(document, annotations, file)
        groups = connected(dict.fromkeys(name for link in links for name in link), links)
        lines = _lines(file.text)
        mentions = {
            name: _mention(annotations[name], lines.get(name, 1), file)
            for group in groups
            for name in group
            if annotations[name].find(f"class[@id='{_CHAIN}']") is None
        }
        stretches = stretches_of(mentions, source.text, file)
        clusters = [[stretches.get(name) for name in group if name in mentions] for group in groups]
        yield read_raw(file, 1, id, source.text, clusters)


def _text_file(file: InputFile, given: str) -> Path:
    name = PurePosixPath(given.replace("\\", "/")).name
    for folder in _TEXT_FOLDERS:
        if (path := file.path.parent / folder / name).is_file():
            return path
    raise file.error(1, f"its text, {name}, is not beside it, nor in {_TEXT_FOLDERS[1]}")


def _links(
    document: ElementTree.Element, annotations: dict[str, ElementTree.Element], file: InputFile
) -> list[tuple[str, str]]:
    links, ignored = [], []
    for graph in document.iter("graph-space"):
        names = {one.get("id"): one.get("annotation", "") for one in graph.iter("vertex")}
        for triple in graph.iter("triple"):
            if not names_identity(label := triple.get("property", "")):
                ignored.append(label[:40])
                continue
            one, other = (names.get(triple.get(end), "") for end in ("subject", "object"))
            if one not in annotations or other not in annotations:
                raise file.error(1, "a triple names an annotation that the file does not have")
            links.append((one, other))
    if annotations and not links:
        file.repaired(1, "documents with annotations, but no relation named as coreference")
    for label in ignored:
        file.repaired(1, f"relations ignored, as {label} is not coreference")
    return links


def _lines(text: str) -> dict[str, int]:
    """The line of each annotation, which ElementTree does not keep."""
    opening = re.compile(r'<annotation\b[^>]*?\sid="([^"]*)"')
    numbered = enumerate(text.split("\n"), start=1)
    return {name: number for number, line in numbered for name in opening.findall(line)}


def _mention(annotation: ElementTree.Element, line: int, file: InputFile) -> QuotedMention:
    try:
        spans = sorted(
            (int(span.attrib["start"]), int(span.attrib["end"]), span.text or "")
            for span in annotation.iter("span")
        )
    except (KeyError, ValueError):
        spans = []
    if not spans:
        raise file.error(line, "this annotation needs a span with a numeric start and end")
    return QuotedMention(
        line, "", [span[:2] for span in spans], " ".join(span[2] for span in spans)
    )
