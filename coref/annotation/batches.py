"""The turn from one cycle to the next: what to ask, and what to hold out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from coref.active.strategies import question_of
from coref.annotation.budget import Meter
from coref.annotation.events import Batch, Prediction, Task
from coref.annotation.measuring import FEWEST_PASSAGES, can_measure, within
from coref.annotation.progress import Progress
from coref.annotation.sharing import Work
from coref.metrics import count, f1_scores

if TYPE_CHECKING:
    from coref.annotation.assistant import Assistant

WATCHED_WORDS = 50_000
"""The change in predictions is measured on documents spread over the pool, of about this size."""
SAMPLED_WORDS = 5_000
SPARE = 3
"""A batch lists passages for this many times its size, since their mentions are only expected."""
RESERVE = 1.25
"""Likewise for the passages that are set aside, which must stay a random sample to the end."""


def next_batch(assistant: Assistant, work: Work, annotator: str = "") -> Batch:
    """Either it has a task for the annotator, or it closes the project."""
    progress, density = work.progress, expected_density(assistant, work.progress)
    settings, left = progress.settings, work.committed.left
    size = settings.batch_size(len(progress.answers.labels))
    price = question_of(settings.strategy).hours(settings.costs, 1, 0) if settings.hours else 1
    size = min(size, math.ceil(left / price))
    reserved = [*progress.reserved, *_more_reserved(progress, density)]
    fields: dict[str, Any] = {
        "budget": progress.spent.budget,
        "seen": len(progress.events),
        "labels": progress.spent_on_training.labels,
        "hours": round(progress.spent_on_training.hours, 4),
        "claimed": len(work.claims),
        "density": density,
        "predictions": tuple(_predictions(assistant, progress, reserved)),
        "change": None if reserved else _change(assistant, progress),
        "source": assistant.learned(progress)[0] or None,
    }
    closing = Batch(size=0, **fields)

    def with_batch(batch: Batch) -> Work:
        return Work(Progress([*progress.events, batch], progress.pool, progress.plan))

    ahead = with_batch(closing)  # In which the reserved passages are closed.
    batch = Batch(**fields, **_questions(assistant, ahead, size))
    batch = batch.model_copy(update={"held_out": _held_out(with_batch(batch), annotator)})
    return batch if any(with_batch(batch).open_tasks(annotator)) else closing


def expected_density(assistant: Assistant, progress: Progress) -> float:
    """Mentions a word: in the confirmed passages, or else as the model predicts them."""
    confirmed = [reply for reply in progress.confirmed if not reply.last]
    mentions, words = sum(r.size for r in confirmed), sum(r.task.words for r in confirmed)
    if words < 300:
        documents = _spread(progress, SAMPLED_WORDS)
        found = assistant.predict(assistant.learned(progress), documents)
        least = 1 if progress.plan.singletons else 2
        mentions = sum(len(c) for clusters in found for c in clusters if len(c) >= least)
        words = sum(len(progress.pool[document].words) for document in documents)
    return round(max(mentions / max(words, 1), 0.02), 4)


def _questions(assistant: Assistant, work: Work, size: int) -> dict[str, Any]:
    progress = work.progress
    if not size or progress.by_document:
        return {"size": size}
    cycle = len(progress.cycles)
    if progress.kind == "span":
        asked = assistant.choose(progress, size, cycle, _barred_spans(assistant, work)).tolist()
        return {"size": len(asked), "queries": tuple(map(tuple, asked))}
    passages: list[Task] = []
    documents: set[int] = set()
    room = SPARE * size
    for document, start, end in assistant.choose(progress, size, cycle, np.zeros((0, 3))).tolist():
        task = Task(document, start, end, progress.kind)
        if work.is_free(task) and (document in documents or len(documents) != progress.settings.m):
            passages.append(task)
            documents.add(document)
            if (room := room - work.expected_labels(task)) <= 0:
                break
    return {"size": size * bool(passages), "passages": tuple(passages)}


def _barred_spans(assistant: Assistant, work: Work) -> np.ndarray:
    """Those skipped or in someone's hands, and all that touch labelled or held-out text."""
    progress = work.progress
    skipped = [task for task, entry in progress.entries.items() if entry.reply.answer == "skip"]
    single = [task[:3] for task in (*skipped, *dict(work.claims)) if task.kind == "span"]
    parts = [np.array(single, dtype=int).reshape(-1, 3)]
    widths = np.arange(assistant.learned(progress)[1].settings.max_span_width)
    for task in progress.closed:
        if task.document < len(progress.pool):
            starts = np.repeat(np.arange(task.start, task.end + 1), len(widths))
            ends = starts + np.tile(widths, task.words)
            parts.append(np.stack([np.full_like(starts, task.document), starts, ends], 1))
    return np.concatenate(parts)


def _more_reserved(progress: Progress, density: float) -> Iterator[Task]:
    """Random passages, until they are that share of the whole budget, or of the text."""
    plan = progress.plan
    if not can_measure(plan):
        return
    every = [t for n in range(len(progress.pool)) for t in progress.passages_of(n, "held-out")]
    meter, taken = Meter(progress.settings), len(progress.reserved)
    for task in progress.reserved:
        meter.add(task, "", round(density * task.words), read_up_to=False)
    begun = {t.document: t.end for t, e in progress.entries.items() if getattr(e.reply, "last", 0)}
    held = [task for task, _ in progress.ledger.claims]
    for row in np.random.default_rng([progress.settings.seed, 0, 1]).permutation(len(every)):
        is_enough = meter.spent >= RESERVE * plan.held_out * meter.budget
        if taken >= FEWEST_PASSAGES and (is_enough or taken >= plan.held_out * len(every)):
            return
        if 2 * (taken + 1) > len(every):
            return
        task = every[row]
        touched = (t for t in (*progress.entries, *held) if t.document == task.document)
        is_new = not any(t.start <= task.end and task.start <= t.end for t in touched)
        if is_new and not progress.is_closed(task) and task.start > begun.get(task.document, -1):
            meter.add(task, "", round(density * task.words), read_up_to=False)
            taken += 1
            yield task


def _held_out(work: Work, annotator: str) -> tuple[Task, ...]:
    """Enough to keep their share of what will have been spent once this batch is done."""
    progress, share = work.progress, work.progress.plan.held_out
    if not can_measure(progress.plan):
        return ()
    given = [entry for task, entry in progress.entries.items() if task.kind == "held-out"]
    measuring, total = Meter(progress.settings, given), work.committed.copy()
    held = [task for task, _ in work.claims if task.kind == "held-out"]
    for task in held:
        work.charge(measuring, task, annotator)
    for task in work.open_tasks(annotator):
        work.charge(total, task, annotator)
    wanted = min(share * total.budget, share / (1 - share) * (total.spent - measuring.spent))
    chosen: list[Task] = []
    for task in filter(work.is_free, progress.reserved):
        before = measuring.spent
        work.charge(measuring, task, annotator)
        is_enough = len(progress.held_out) + len(held) + len(chosen) >= FEWEST_PASSAGES
        if is_enough and (before + measuring.spent) / 2 > wanted:
            break
        chosen.append(task)
    return tuple(chosen)


def _predictions(
    assistant: Assistant, progress: Progress, tasks: Sequence[Task]
) -> Iterator[Prediction]:
    documents, fitted = sorted({task.document for task in tasks}), assistant.learned(progress)
    source, adapted = (
        dict(zip(documents, assistant.predict(model, documents), strict=True))
        for model in (assistant.source(fitted[0]), fitted)
    )
    for task in tasks:
        (old, of_old), (new, of_new) = (within(task, x[task.document]) for x in (source, adapted))
        yield Prediction(task=task, source=old, adapted=new, outside=(of_old, of_new))


def _change(assistant: Assistant, progress: Progress) -> float | None:
    begun = [position for position, cycle in enumerate(progress.cycles) if cycle.answers]
    if not begun or progress.cycles[begun[-1]].is_dropped:
        return None
    before, after = map(assistant.learned, (progress.at_batch(begun[-1]), progress))
    if before[1] is after[1]:
        return None
    documents = _spread(progress, WATCHED_WORDS)
    old, new = (assistant.predict(model, documents) for model in (before, after))
    return 0.0 if old == new else 1 - float(f1_scores(sum(map(count, old, new)))["f1"])


def _spread(progress: Progress, words: int) -> range:
    total = sum(len(text.words) for text in progress.pool)
    return range(0, len(progress.pool), 1 + total // (words + 1))
