"""Which tasks are open, and to whom. A task that one person holds is offered to nobody else."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from coref.active.answers import WordSet
from coref.active.strategies.baselines import document_order
from coref.annotation.budget import Meter
from coref.annotation.progress import Progress
from coref.annotation.storage.events import Batch
from coref.annotation.tasks import Task


class Backlog:
    """The tasks that are left at one moment, since claims run out with time."""

    def __init__(self, progress: Progress, now: float | None = None) -> None:
        self.progress = progress
        now = time.time() if now is None else now
        claims = progress.ledger.claims.items() if progress.spent.left else ()
        self.claims = [key for key, until in claims if until > now and self._is_wanted(*key)]
        """The tasks that are in someone's hands, each with that person."""
        self._claimed = {task for task, _ in self.claims}
        cycles = [cycle for cycle in progress.cycles[-1:] if not cycle.is_dropped]
        self.batch: Batch | None = cycles[0].batch if cycles else None

    @property
    def is_closed(self) -> bool:
        """Whether the last batch found nothing to ask, and nothing has happened since."""
        progress, batch = self.progress, self.batch
        return bool(
            batch
            and batch.is_closing
            and batch.budget >= progress.spent.budget
            and batch.claimed <= len(self.claims)
            and progress.ledger.last_change < progress.cycles[-1].seen
        )

    def open_tasks(self, annotator: str = "") -> Iterator[Task]:
        """Yield the annotator's own tasks, those that want a second opinion, then the batch's."""
        yield from (task for task, holder in self.claims if holder == annotator)
        meter = self.committed.copy()
        yield from self._affordable(self._for_second_opinion(annotator), annotator, meter)
        if self.batch:
            # Measuring is paid for first, so that the last batch cannot crowd it out.
            free = filter(self.is_free, self.batch.held_out)
            held_out = list(self._affordable(free, annotator, meter))
            yield from self._affordable(self._of_batch(self.batch, annotator), annotator, meter)
            yield from held_out

    def reviews(self, annotator: str, passages: Sequence[Task]) -> Iterator[Task]:
        """Yield those of some model-labelled passages that the annotator holds, or may be given.

        The batch's held-out passages come last, and are paid for first.
        """
        wanted, meter = set(passages), self.committed.copy()
        own = (task for task, holder in self.claims if holder == annotator)
        yield from (task for task in own if task in wanted or task.kind == "held-out")
        free = filter(self.is_free, self.batch.held_out if self.batch else ())
        held_out = list(self._affordable(free, annotator, meter))
        yield from self._affordable(
            (t for t in passages if t not in self._claimed), annotator, meter
        )
        yield from held_out

    @cached_property
    def committed(self) -> Meter:
        """What is spent, and what the tasks in people's hands should cost."""
        meter = self.progress.spent.copy()
        for task, holder in self.claims:
            self.charge(meter, task, holder)
        return meter

    @cached_property
    def _room(self) -> int:
        """The labels that a batch of passages still takes."""
        if not self.batch:
            return 0
        progress, listed = self.progress, set(self.batch.passages)
        number = len(progress.cycles)

        def counts(task: Task) -> bool:
            return task in listed if listed else task.kind == "passage"

        firsts = progress.ledger.first_opinions()
        done = [e.reply for e in firsts if e.cycle == number and counts(e.reply.task)]
        held = (t for t in self._claimed if counts(t) and t not in progress.counted)
        return self.batch.size - sum(r.size for r in done) - sum(map(self.expected_labels, held))

    def _documents_to_read(self, annotator: str) -> Iterator[list[Task]]:
        """Under `whole-doc`: yield the free passages of each document that the cycle may take.

        People keep to their own documents, and share one only when no other is left.
        """
        progress, settings = self.progress, self.progress.settings
        in_cycle = (x for x in progress.ledger.all_opinions() if x.cycle == len(progress.cycles))
        begun = {x.reply.document for x in in_cycle if x.reply.task.kind != "held-out"}
        others = {task.document for task, holder in self.claims if holder != annotator}
        latest = [stored.reply.document for stored, _ in progress.ledger.done[annotator][-1:]]
        order = document_order(progress.pool, settings.seed)
        order.sort(key=lambda d: (d in others, bool(annotator) and d not in latest, d not in begun))
        spare, has_own = settings.m - len(begun) if settings.m else math.inf, False
        for document in order:
            free = list(filter(self.is_free, progress.unlabelled_passages(document)))
            if not free or (has_own and document in others):
                continue
            has_own = has_own or document not in others
            if document in begun or (spare := spare - 1) >= 0:
                yield free

    def is_free(self, task: Task) -> bool:
        """Whether a task is unanswered, in nobody's hands, and not in closed text."""
        progress = self.progress
        is_closed = task.kind != "held-out" and progress.is_closed(task)
        return not (is_closed or task in self._claimed or task in progress.counted)

    def expected_labels(self, task: Task) -> int:
        """How many labels a task should yield, before it is answered."""
        density = self.progress.cycles[-1].batch.density
        return 1 if task.kind == "span" else max(1, round(density * len(task.words)))

    def charge(self, meter: Meter, task: Task, annotator: str) -> None:
        """Add to a meter what a task should cost."""
        words = WordSet.between(0 if self.progress.reads_up_to(task) else task.start, task.end)
        meter.add(task, annotator, self.expected_labels(task), words)

    def left_in_batch(self, annotator: str = "") -> int:
        """How many tasks are open to the annotator."""
        return sum(1 for _ in islice(self.open_tasks(annotator), 10_000))

    def _affordable(self, tasks: Iterable[Task], annotator: str, meter: Meter) -> Iterator[Task]:
        for task in tasks:
            if not meter.left:
                return
            self.charge(meter, task, annotator)
            yield task

    def _of_batch(self, batch: Batch, annotator: str) -> Iterator[Task]:
        if batch.queries:
            yield from filter(self.is_free, (Task(*row) for row in batch.queries))
            return
        room, in_order = self._room, chain.from_iterable(self._documents_to_read(annotator))
        for task in filter(self.is_free, batch.passages) if batch.passages else in_order:
            if room <= 0:
                return
            room -= self.expected_labels(task)
            yield task

    def _for_second_opinion(self, annotator: str) -> Iterator[Task]:
        """Yield an evenly spread share of the tasks that people have answered under their names."""
        ledger, share = self.progress.ledger, self.progress.setup.overlap
        if not (annotator and share):
            return
        firsts = [x for x in ledger.first_opinions() if x.annotator and x.reply.answer != "skip"]
        for position, first in enumerate(firsts):
            task = first.reply.task
            before, now = (math.ceil(round(n * share, 9)) for n in (position, position + 1))
            is_alone = len(ledger.opinions[task]) == 1 and first.annotator != annotator
            is_taken = task in self._claimed or task in ledger.settled
            if now > before and is_alone and not is_taken:
                yield task

    def _is_wanted(self, task: Task, annotator: str) -> bool:
        """Whether a claim still serves. A task that is answered needs only a second opinion."""
        if task in self.progress.model_labelled:
            return True
        if task in self.progress.counted:
            return bool(annotator) and task in self.progress.ledger.opinions
        return task.kind == "held-out" or not self.progress.is_closed(task)
