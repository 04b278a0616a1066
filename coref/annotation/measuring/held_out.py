"""Which passages are set aside to measure a project's models, and when each is asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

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


def more_to_reserve(progress: Progress, density: float) -> Iterator[Task]:
    """Yield random passages, until the reserved ones are the share of the budget, or of the text.

    They are drawn ahead for the whole budget, so that training cannot take its pick of them first.
    """
    setup = progress.setup
    if not can_measure(setup):
        return
    every = [t for n in range(len(progress.pool)) for t in progress.passages_of(n, "held-out")]
    meter, taken = Meter(progress.settings), len(progress.reserved)
    for task in progress.reserved:
        meter.add(task, "", round(density * len(task.words)), task.words)
    held = [task for task, _ in progress.ledger.claims]
    for row in np.random.default_rng([progress.settings.seed, 0, 1]).permutation(len(every)):
        is_enough = meter.spent >= RESERVE * setup.held_out * meter.budget
        if taken >= FEWEST_PASSAGES and (is_enough or taken >= setup.held_out * len(every)):
            return
        if 2 * (taken + 1) > len(every):
            return
        task = every[row]
        touched = (t for t in (*progress.counted, *held) if t.document == task.document)
        if not any(t.words & task.words for t in touched) and not progress.is_closed(task):
            meter.add(task, "", round(density * len(task.words)), task.words)
            taken += 1
            yield task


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
