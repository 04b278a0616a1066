"""A project's confirmed passages, as a corpus."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from coref.annotation.entities import Entities
from coref.annotation.progress import Progress
from coref.annotation.project import Project
from coref.annotation.tasks import Task
from coref.document import Cluster, Document, Text, clusters_within
from coref.formats import RawText

Part = Literal["all", "training", "held-out"]


def confirmed_passages(
    folder: Path, part: Part = "all", with_models: bool = False
) -> list[Document]:
    """The text in which every mention was marked and linked, in the order of the documents.

    Adjacent passages that train make one document, and each held-out passage makes its own. Those
    with mentions only are left out, since their mentions would pass for entities of their own. So
    are model-labelled ones, unless `with_models`, since a corpus is what models are scored against.
    """
    progress = Project(folder).progress()
    progress = progress if with_models else progress.by_people
    least = 1 if progress.setup.singletons else 2
    return [
        _excerpt(progress.texts[task.document], task, clusters, least)
        for task, clusters in _stretches(progress, part)
    ]


def links_left_out(progress: Progress, part: Part = "all") -> int:
    """How many of the passages' links have two ends that no one exported document holds."""
    exported = defaultdict(list)
    for task, _ in _stretches(progress, part):
        exported[task.document, task.kind == "held-out"].append(task)
    return sum(
        not any(
            task.start <= antecedent[0] and max(span[1], antecedent[1]) <= task.end
            for task in exported[reply.document, reply.task.kind == "held-out"]
        )
        for reply in progress.confirmed
        if part in ("all", "held-out" if reply.task.kind == "held-out" else "training")
        for span, antecedent in reply.links
        if antecedent
    )


def _stretches(progress: Progress, part: Part) -> Iterator[tuple[Task, tuple[Cluster, ...]]]:
    """The words of each exported document, cut to whole sentences, and the clusters around them."""
    stretches: list[tuple[Task, tuple[Cluster, ...]]] = []
    if part != "held-out":
        stretches += ((run, Entities.around(progress, run).clusters) for run in _runs(progress))
    if part != "training":
        stretches += ((reply.task, reply.clusters) for reply in progress.held_out)
    for task, clusters in sorted(stretches):
        starts = progress.texts[task.document].sentence_starts
        first, stop = bisect_left(starts, task.start), bisect_right(starts, task.end + 1) - 1
        if first < stop:
            yield task._replace(start=starts[first], end=starts[stop] - 1), clusters


def _runs(progress: Progress) -> Iterator[Task]:
    """Yield each run of adjacent passages that train.

    Its kind is `span`, so that `Entities.around` does not take it for a passage's own task.
    """
    run: Task | None = None
    passages = (reply for reply in progress.confirmed if reply.task.kind == "passage")
    for reply in sorted(passages, key=lambda reply: reply.task):
        task = reply.task._replace(kind="span")
        if run and (run.document, run.end + 1) == task[:2]:
            run = run._replace(end=task.end)
            continue
        yield from filter(None, [run])
        run = task
    yield from filter(None, [run])


def _excerpt(text: Text, task: Task, clusters: tuple[Cluster, ...], least: int) -> Document:
    """The task's sentences as a document. Raw text keeps its characters."""
    start, end = task.span
    raw = text if isinstance(text, RawText) else None
    whole = Document(text.id, text.sentences, text.speakers, original=raw)
    words = range(start, end + 1)
    id = text.id if len(words) == len(text.words) else f"{text.id}@{start}-{end}"
    kept = tuple(cluster for cluster in clusters_within(clusters, words) if len(cluster) >= least)
    return replace(whole.excerpt(words), id=id, clusters=kept)
