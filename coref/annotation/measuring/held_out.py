"""Which text is set aside to measure a project's models, and when each passage is asked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from coref.active.answers import WordSet
from coref.annotation.backlog import Backlog
from coref.annotation.budget import Meter
from coref.annotation.measuring.accuracy import FEWEST_PASSAGES, within
from coref.annotation.progress import Progress
from coref.annotation.storage.events import Prediction
from coref.annotation.storage.folder import ProjectSetup
from coref.annotation.tasks import Task

if TYPE_CHECKING:
    from coref.active.loop import Loop

FEWEST_LABELS = 40
"""A share of the budget that buys fewer is not spent on measuring."""
RESERVE = 1.25
"""Passages are set aside for this many times the share, since their mentions are only expected."""


def can_measure(setup: ProjectSetup) -> bool:
    """Whether the held-out share of the budget buys enough labels to be worth spending."""
    settings = setup.settings
    labels = settings.hours and 3600 * settings.hours / settings.costs.mention_seconds
    return setup.held_out * (labels or settings.spans) >= FEWEST_LABELS


def reserve(progress: Progress, density: float) -> tuple[list[int], list[Task]]:
    """The documents and the passages that are to be set aside now, with those that already are.

    The passages are drawn at random from those documents, and from others only when they run out.
    They make the share of the whole budget, or else of the text, so that training cannot take its
    pick first. A skipped one does not count, and so is replaced.
    """
    documents, passages = [*progress.held_out_documents], [*progress.reserved]
    if not can_measure(progress.setup):
        return documents, passages
    share, meter = progress.setup.held_out, Meter(progress.settings)
    every = [t for n in range(len(progress.pool)) for t in progress.passages_of(n, "held-out")]
    wanted_words = share * sum(len(text.words) for text in progress.pool)
    lengths: list[int] = []

    def add(task: Task) -> None:
        stored = progress.counted.get(task)
        if not stored or stored.reply.answer != "skip":
            lengths.append(len(task.words))
            labels = stored.reply.size if stored else round(density * lengths[-1])
            meter.add(task, "", labels, task.words)

    def is_enough() -> bool:
        has_share = meter.spent >= RESERVE * share * meter.budget or sum(lengths) >= wanted_words
        return (has_share and len(lengths) >= FEWEST_PASSAGES) or len(lengths) >= len(every) // 2

    for task in passages:
        add(task)
    if is_enough():
        return documents, passages
    documents += _more_documents(progress, wanted_words)
    order = np.random.default_rng([progress.settings.seed, 0, 1]).permutation(len(every))
    kept, taken = set(documents), _words_taken(progress)
    for task in sorted((every[row] for row in order), key=lambda task: task.document not in kept):
        if is_enough():
            break
        if not task.words & taken[task.document]:
            add(task)
            passages.append(task)
    return documents, passages


def _more_documents(progress: Progress, wanted_words: float) -> Iterator[int]:
    """Yield random documents that no batch has asked to train on, until they have enough words.

    At least half of the pool's words are left for training.
    """
    kept, lengths = progress.held_out_documents, [len(text.words) for text in progress.pool]
    asked = (*progress.ledger.listed, *progress.ledger.probe.repeated)
    unavailable = {*kept, *(task.document for task in asked if task.kind != "held-out")}
    skipped = [task for task, stored in progress.counted.items() if stored.reply.answer == "skip"]
    wanted_words += sum(len(task.words) for task in skipped if task.document in kept)
    words, most = sum(lengths[document] for document in kept), sum(lengths) / 2
    passages = sum(len(progress.passages_of(document, "held-out")) for document in kept)
    passages -= sum(task.document in kept for task in skipped)
    order = np.random.default_rng([progress.settings.seed, 0, 2]).permutation(len(lengths))
    for document in order.tolist():
        if words >= wanted_words and passages >= FEWEST_PASSAGES:
            return
        if document not in unavailable and 0 < lengths[document] <= most - words:
            words += lengths[document]
            passages += len(progress.passages_of(document, "held-out"))
            yield document


def _words_taken(progress: Progress) -> dict[int, WordSet]:
    """By document, the words that are answered, in someone's hands, or already set aside."""
    ledger, taken = progress.ledger, defaultdict[int, WordSet](WordSet)
    held = (task for task, _ in ledger.claims)
    for task in (*progress.counted, *held, *progress.reserved, *ledger.probe.repeated):
        taken[task.document] |= task.words
    return taken


def due(backlog: Backlog, annotator: str) -> tuple[Task, ...]:
    """The reserved passages to ask now, so that they keep their share once this batch is done."""
    progress, share = backlog.progress, backlog.progress.setup.held_out
    if not can_measure(progress.setup):
        return ()
    given = [stored for task, stored in progress.counted.items() if task.kind == "held-out"]
    measuring, total = Meter(progress.settings, given), backlog.committed.copy()
    held = [task for task, _ in backlog.claims if task.kind == "held-out"]
    for task in held:
        backlog.charge(measuring, task, annotator)
    for task in backlog.open_tasks(annotator):
        backlog.charge(total, task, annotator)
    wanted = min(share * total.budget, share / (1 - share) * (total.spent - measuring.spent))
    chosen: list[Task] = []
    for task in filter(backlog.is_free, progress.reserved):
        before = measuring.spent
        backlog.charge(measuring, task, annotator)
        is_enough = len(progress.held_out) + len(held) + len(chosen) >= FEWEST_PASSAGES
        if is_enough and (before + measuring.spent) / 2 > wanted:
            break
        chosen.append(task)
    return tuple(chosen)


def predictions(loop: Loop, tasks: Sequence[Task]) -> Iterator[Prediction]:
    """Yield what the loop's source model and its adapted model make of each passage."""
    learner, documents = loop.learner, sorted({task.document for task in tasks})
    texts = [learner.texts[document] for document in documents]
    source, adapted = (
        dict(zip(documents, learner.predict(model, texts), strict=True))
        for model in (learner.source, loop.model)
    )
    for task in tasks:
        (old, of_old), (new, of_new) = (within(task, x[task.document]) for x in (source, adapted))
        yield Prediction(task=task, source=old, adapted=new, outside=(of_old, of_new))
