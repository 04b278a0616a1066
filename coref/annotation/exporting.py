"""A project's confirmed passages, as a corpus."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from coref.annotation.entities import Entities
from coref.annotation.events import PassageReply, Task
from coref.annotation.progress import Progress
from coref.annotation.project import Project
from coref.document import Cluster, Document, Text
from coref.formats.raw import RawText

Part = Literal["all", "training", "held-out"]


def confirmed_passages(folder: Path, part: Part = "all") -> list[Document]:
    """The text in which every mention was marked and linked, in the order of the documents.

    Passages that were read one after the other make one document. Those with mentions only are
    left out, since their mentions would pass for entities of their own.
    """
    progress = Project(folder).progress()
    stretches: list[tuple[Task, tuple[Cluster, ...]]] = []
    if part != "held-out":
        stretches += ((run, Entities.around(progress, run).clusters) for run in _runs(progress))
    if part != "training":
        stretches += ((reply.task, reply.clusters) for reply in progress.held_out)
    least = 1 if progress.plan.singletons else 2
    excerpts = (
        _excerpt(progress.texts[task.document], task, clusters, least)
        for task, clusters in sorted(stretches)
    )
    return [document for document in excerpts if document]


def _runs(progress: Progress) -> Iterator[Task]:
    """Of kind `span`, so that none is taken for a passage's own task."""
    run: Task | None = None
    passages = (reply for reply in progress.confirmed if reply.task.kind == "passage")
    for reply in sorted(passages, key=lambda reply: reply.task):
        task = reply.task._replace(end=_last_word(reply), kind="span")
        follows = run and (run.document, run.end + 1) == task[:2]
        if run and follows and progress.searched_from[reply.task] <= run.start:
            run = run._replace(end=task.end)
            continue
        yield from filter(None, [run])
        run = task
    yield from filter(None, [run])


def _last_word(reply: PassageReply) -> int:
    """After a mention of several words, a shorter one might still have come."""
    start, end = reply.last or (reply.task.end, reply.task.end)
    return start - (start < end)


def _excerpt(text: Text, task: Task, clusters: tuple[Cluster, ...], least: int) -> Document | None:
    """Cut to whole sentences. Raw text keeps its characters."""
    first = bisect_left(text.sentence_starts, task.start)
    stop = bisect_right(text.sentence_starts, task.end + 1) - 1
    if first >= stop:
        return None
    start, end = text.sentence_starts[first], text.sentence_starts[stop] - 1
    id = text.id if end - start + 1 == len(text.words) else f"{text.id}@{start}-{end}"
    sentences, speakers, raw = text.sentences[first:stop], text.speakers[first:stop], None
    if isinstance(text, RawText):
        left, right = text.stretch((start, end))
        characters = tuple((a - left, b - left) for a, b in text.characters[start : end + 1])
        raw = RawText(id, sentences, speakers, text.source[left:right], characters)
    inside = (
        tuple((a - start, b - start) for a, b in cluster if start <= a and b <= end)
        for cluster in clusters
    )
    kept = tuple(cluster for cluster in inside if len(cluster) >= least)
    return Document(id, sentences, speakers, kept, original=raw)
