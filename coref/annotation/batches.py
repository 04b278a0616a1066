"""Turns the loop's next query into a batch of tasks for people."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from coref.annotation.backlog import Backlog
from coref.annotation.measuring import held_out
from coref.annotation.progress import Progress
from coref.annotation.storage.events import Batch
from coref.annotation.tasks import Task
from coref.document import Text
from coref.metrics import count, f1_scores

if TYPE_CHECKING:
    from coref.active.loop import Loop
    from coref.annotation.assistant import Assistant

WATCHED_WORDS = 50_000
"""The change in predictions is measured on documents spread over the pool, of about this size."""
SAMPLED_WORDS = 5_000
"""The model estimates the density of mentions on this many."""
FEWEST_WORDS = 300
"""Once this many are confirmed, their own density replaces that estimate."""
SPARE = 3
"""A batch lists passages for this many times its size, since their mentions are only expected."""


def next_batch(assistant: Assistant, backlog: Backlog, annotator: str = "") -> Batch:
    """Learn from every answer, and make a batch with a task for the annotator, or a closing one."""
    progress, settings = backlog.progress, backlog.progress.settings
    loop = assistant.loop(progress)
    density = _expected_density(loop, progress)
    documents, reserved = held_out.reserve(progress, density)
    closing = Batch(
        size=0,
        budget=progress.spent.budget,
        seen=len(progress.events),
        labels=progress.spent_on_training.labels,
        hours=round(progress.spent_on_training.hours, 4),
        claimed=len(backlog.claims),
        density=density,
        held_out_documents=tuple(documents),
        predictions=tuple(held_out.predictions(loop, reserved)),
        change=None if reserved else _change(assistant, progress),
        source=loop.source or None,
    )

    def after(batch: Batch) -> Backlog:
        return Backlog(Progress([*progress.events, batch], progress.pool, progress.setup))

    price = progress.question.hours(settings.costs, 1, 0) if settings.hours else 1
    affordable = math.ceil(backlog.committed.left / price)
    size = min(settings.batch_size(len(progress.by_people.answers.labels)), affordable)
    # The loop is asked as things stand after `closing`, when the reserved text is closed.
    batch = closing.model_copy(update=_training_tasks(loop, after(closing), size))
    batch = batch.model_copy(update={"held_out": held_out.due(after(batch), annotator)})
    return batch if any(after(batch).open_tasks(annotator)) else closing


def _training_tasks(loop: Loop, backlog: Backlog, size: int) -> dict[str, Any]:
    """The fields of a batch that say what is asked for `size` labels."""
    progress, cycle = backlog.progress, len(backlog.progress.cycles)
    if not size or progress.by_document:
        return {"size": size}
    closed = [task[:3] for task in progress.closed]
    if progress.task_kind == "span":
        skipped = [t for t, stored in progress.counted.items() if stored.reply.answer == "skip"]
        barred = [task[:3] for task in (*skipped, *dict(backlog.claims)) if task.kind == "span"]
        spans = loop.query(size, cycle, barred, closed).rows.tolist()
        return {"size": len(spans), "queries": tuple(map(tuple, spans))}
    passages: list[Task] = []
    documents: set[int] = set()
    room = SPARE * size
    for document, start, end in loop.query(size, cycle, closed=closed).rows.tolist():
        task = Task(document, start, end, progress.task_kind)
        if backlog.is_free(task) and (document in documents or len(documents) != loop.settings.m):
            passages.append(task)
            documents.add(document)
            if (room := room - backlog.expected_labels(task)) <= 0:
                break
    return {"size": size if passages else 0, "passages": tuple(passages)}


def _expected_density(loop: Loop, progress: Progress) -> float:
    """Mentions a word: in the passages that people confirmed, or else as the model predicts."""
    mentions = sum(reply.size for reply in progress.by_people.confirmed)
    words = sum(len(reply.task.words) for reply in progress.by_people.confirmed)
    if words < FEWEST_WORDS:
        texts, least = _sample(progress.pool, SAMPLED_WORDS), 1 if progress.setup.singletons else 2
        mentions = sum(len(c) for found in loop.predict(texts) for c in found if len(c) >= least)
        words = sum(len(text.words) for text in texts)
    return round(max(mentions / max(words, 1), 0.02), 4)


def _change(assistant: Assistant, progress: Progress) -> float | None:
    """The value of `Batch.change`."""
    begun = [position for position, cycle in enumerate(progress.cycles) if cycle.answers]
    if not begun or progress.cycles[begun[-1]].is_dropped:
        return None
    before, after = assistant.loop(progress.at_batch(begun[-1])), assistant.loop(progress)
    if before.model is after.model:
        return None
    old, new = (loop.predict(_sample(progress.pool, WATCHED_WORDS)) for loop in (before, after))
    return 0.0 if old == new else 1 - float(f1_scores(sum(map(count, old, new)))["f1"])


def _sample(texts: Sequence[Text], words: int) -> Sequence[Text]:
    """Evenly spaced texts, with about so many words in all."""
    return texts[:: 1 + sum(len(text.words) for text in texts) // (words + 1)]
