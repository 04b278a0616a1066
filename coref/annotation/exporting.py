"""A project's confirmed passages, as a corpus."""

from bisect import bisect_right
from pathlib import Path

from coref.annotation.project import Project
from coref.document import Document
from coref.formats.links import connected


def confirmed_passages(folder: Path) -> list[Document]:
    """The whole sentences in which every mention was marked and linked."""
    project = Project(folder)
    progress, documents = project.progress(), []
    for passage in progress.passages():
        text = project.texts[passage.document]
        sentences = bisect_right(text.sentence_starts, passage.last[0] + 1) - 1
        labels = [x for x in progress.labels() if x.document == passage.document]
        links = [(x.span, x.antecedent) for x in labels if x.antecedent]
        entities = connected([*(x.span for x in labels), *(a for _, a in links)], links)
        stop = text.sentence_starts[sentences]
        clusters = tuple(tuple(span for span in spans if span[1] < stop) for spans in entities)
        if sentences:
            kept = text.sentences[:sentences], text.speakers[:sentences]
            documents.append(Document(text.id, *kept, clusters))
    return documents
