"""A model as one of a project's annotators, and the order in which people review its passages.

It is outside the cycles and the budget, which are people's. It answers the passages that the
strategy ranks first, and also the held-out ones, by which it is scored.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from coref.active.annotators.chat import Chat
from coref.active.annotators.guidance import guidance
from coref.annotation.backlog import Backlog
from coref.annotation.measuring.accuracy import within
from coref.annotation.progress import Progress
from coref.annotation.storage.events import Undo
from coref.annotation.storage.folder import read_notes
from coref.annotation.tasks import PassageReply, Task, links_of
from coref.document import Document
from coref.errors import AnswerError
from coref.metrics import count, f1_scores

if TYPE_CHECKING:
    from coref.annotation.project import Project

logger = logging.getLogger(__name__)

PASSAGES = 50
"""How many passages a model labels by default, besides the held-out ones."""
EXAMPLES = 3
LONGEST_EXAMPLE = 300
"""In words. A probe's passage may be a whole document."""


def guidelines_of(project: Project) -> str:
    """What the page's guide says of mentions, and the team's notes, as text."""
    setup = project.manifest
    return guidance(setup.entities, setup.singletons).as_text(read_notes(project.folder))


def examples(progress: Progress) -> list[Document]:
    """The first few passages that people confirmed. None is held out, since those score a model."""
    usable = (
        reply
        for reply in progress.by_people.confirmed
        if reply.task.kind == "passage" and reply.links and len(reply.task.words) <= LONGEST_EXAMPLE
    )
    found = []
    for reply in islice(usable, EXAMPLES):
        text = progress.texts[reply.document]
        whole = Document(text.id, text.sentences, text.speakers, reply.clusters)
        found.append(whole.excerpt(range(reply.task.start, reply.task.end + 1)))
    return found


def open_to_model(project: Project, name: str, passages: int = PASSAGES) -> list[Task]:
    """What a model has yet to answer: the held-out passages, and others up to `passages` in all."""
    progress = project.progress()
    if name in progress.ledger.discarded:
        raise AnswerError(f"{name}'s answers are discarded; see `project discard --restore`")
    backlog, done = Backlog(progress), progress.ledger.by_models.get(name, {})
    skipped = {task for task, stored in progress.counted.items() if stored.reply.answer == "skip"}
    held_out = [task for task in progress.reserved if task not in done and task not in skipped]
    wanted = passages - sum(task.kind != "held-out" for task in done)
    if wanted <= 0:
        return held_out
    ranked = project.assistant.ranked_passages(progress, wanted)
    free = (task for task in ranked if backlog.is_free(task) and task not in done)
    return [*held_out, *islice(free, wanted)]


def label(project: Project, chat: Chat, name: str, tasks: list[Task]) -> Iterator[str]:
    """Store the model's answer to each task in turn. Yields why it is of no use, or else "".

    Such a reply is stored as a skip, so it is counted, never trains, and is not asked for again.
    """
    for task in tasks:
        marked = chat.mark(project.texts[task.document], task.span)
        reply = PassageReply(
            task=task,
            answer="skip" if marked.problem else "confirmed",
            links=links_of(task, marked.clusters),
            searched_from=task.start,
        )
        try:
            project.answer(reply, name)
        except AnswerError as error:
            logger.warning("an answer was not stored: %s", error)
            continue
        yield marked.problem


def discard(project: Project, name: str, restore: bool = False) -> None:
    """Stop training on a model's answers, or with `restore` train on them again."""
    if name not in (models := project.progress().ledger.by_models):
        known = ", ".join(models) or "it has none"
        raise AnswerError(f"{name} is not among the project's model annotators: {known}")
    project.record(lambda _: Undo(event="redo" if restore else "undo", annotator=name))


def to_review(project: Project) -> list[Task]:
    """The model-labelled passages that nobody has answered, from the most disputed down.

    They are compared with a model that has learned from people alone, since the adapted one has
    learned to agree.
    """
    progress = project.progress()

    def likeness(task: Task) -> float:
        unaided = project.assistant.unaided_clusters(progress, task.document)
        reply = progress.model_labelled[task]
        one, other = (within(task, clusters)[0] for clusters in (reply.clusters, unaided))
        counts = count(one, other, progress.setup.singletons)
        return float(f1_scores(counts)["f1"]) if one != other and counts.any() else 1.0

    return sorted(progress.model_labelled, key=likeness)
