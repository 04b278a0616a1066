"""Labels that were made before the project: another project's, or an annotated corpus."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

from coref.annotation.project import Project
from coref.annotation.storage.events import EVENTS, ProbeLabels
from coref.annotation.storage.folder import is_project
from coref.annotation.tasks import PassageReply, Reply, SpanReply, Task, links_of
from coref.corpora import load_corpus
from coref.document import Text
from coref.errors import CorpusError

logger = logging.getLogger(__name__)

SHORTEST_REPEAT = 40
"""Fewer characters than this may be the same by chance, unless they are a whole document."""


def read_probe(reference: str, pool: Sequence[Text], language: str | None = None) -> ProbeLabels:
    """Read the labels of a project or a corpus, for a project of the texts `pool`.

    Held-out passages become ones that train. Raises `CorpusError` if there are no labels.
    """
    numbers = {text.text_hash: number for number, text in reversed(list(enumerate(pool)))}
    others: list[Text] = []
    replies, excerpts = [], []
    for text, reply in _labelled(reference, language):
        if text.text_hash not in numbers:
            numbers[text.text_hash] = len(pool) + len(others)
            others.append(Text(text.id, text.sentences, text.speakers))
        number = numbers[text.text_hash]
        if isinstance(reply, SpanReply):
            replies.append(reply.model_copy(update={"document": number, "seconds": None}))
            continue
        kind = "passage" if reply.task.kind == "held-out" else reply.task.kind
        task = reply.task._replace(document=number, kind=kind)
        replies.append(reply.model_copy(update={"task": task, "seconds": None}))  # type: ignore[arg-type]
        if number >= len(pool):
            excerpts.append(text.words[task.start : task.end + 1])
    if not any(reply.size for reply in replies):
        raise CorpusError(f"the probe {reference} has no labels yet")
    repeated = tuple(_repeats(excerpts, pool))
    probe = ProbeLabels(texts=tuple(map(asdict, others)), replies=tuple(replies), repeated=repeated)
    # As it will be read back, so that giving the same probe again is seen to change nothing.
    return EVENTS.validate_json(probe.model_dump_json())  # type: ignore[return-value]


def _labelled(reference: str, language: str | None) -> Iterator[tuple[Text, Reply]]:
    folder = Path(reference).expanduser()
    if is_project(folder):
        progress = Project(folder).progress()
        if left_out := len(progress.model_labelled):
            logger.warning("model-labelled passages, which a probe leaves out: %d", left_out)
        for task, stored in progress.by_people.counted.items():
            if stored.reply.answer != "skip":
                yield progress.texts[task.document], stored.reply
        return
    for document in load_corpus(reference, language=language).documents:
        task = Task(0, 0, len(document.words) - 1, "passage")
        links = links_of(task, document.clusters)
        yield document.text, PassageReply(task=task, answer="confirmed", links=links)


def _repeats(excerpts: Sequence[Sequence[str]], pool: Sequence[Text]) -> Iterator[Task]:
    """Yield where the pool has an excerpt's characters, however they are divided into words."""
    wanted = ["".join("".join(words).split()) for words in excerpts]
    for number, text in enumerate(pool) if wanted else ():
        words = ["".join(word.split()) for word in text.words]
        joined, ends = "".join(words), list(accumulate(map(len, words)))
        for excerpt in wanted:
            if joined == excerpt or (len(joined) >= SHORTEST_REPEAT and joined in excerpt):
                yield Task(number, 0, len(words) - 1, "passage")
            elif len(excerpt) >= SHORTEST_REPEAT and (place := joined.find(excerpt)) >= 0:
                start, end = bisect_right(ends, place), bisect_left(ends, place + len(excerpt))
                yield Task(number, start, end, "passage")
