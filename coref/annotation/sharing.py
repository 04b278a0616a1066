"""Which tasks are open, and to whom. A task that one person holds is offered to nobody else."""

import math
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from coref.active.selection import unread
from coref.annotation.budget import Meter
from coref.annotation.events import Batch, Task
from coref.annotation.progress import Progress


class Work:
    """What is left of a project at one moment."""

    def __init__(self, progress: Progress, now: float | None = None) -> None:
        self.progress = progress
        now = time.time() if now is None else now
        claims = progress.ledger.claims.items() if progress.spent.left else ()
        self.claims = [key for key, until in claims if until > now and self._is_wanted(*key)]
        """Tasks with their annotators."""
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
        """The annotator's own, any that wait for a second opinion, and then the batch's."""
        yield from (task for task, holder in self.claims if holder == annotator)
        meter = self.committed.copy()
        yield from self._affordable(self._for_second_opinion(annotator), annotator, meter)
        if self.batch:
            # Measuring is paid for first, so that the last batch cannot crowd it out.
            free = filter(self.is_free, self.batch.held_out)
            held_out = list(self._affordable(free, annotator, meter))
            yield from self._affordable(self._of_batch(self.batch, annotator), annotator, meter)
            yield from held_out

    @cached_property
    def committed(self) -> Meter:
        """What is spent, and what the tasks in people's hands should cost."""
        meter = self.progress.spent.copy()
        for task, holder in self.claims:
            self.charge(meter, task, holder)
        return meter

    @cached_property
    def room(self) -> int:
        """The labels that a batch of passages still takes."""
        if not self.batch:
            return 0
        progress, listed = self.progress, set(self.batch.passages)
        number = len(progress.cycles)

        def counts(task: Task) -> bool:
            return task in listed if listed else task.kind == "passage"

        firsts = (next(iter(given.values())) for given in progress.ledger.opinions.values())
        done = [e.reply for e in firsts if e.cycle == number and counts(e.reply.task)]
        done += [entry.reply for entry in progress.ledger.marks if entry.cycle == number]
        held = (t for t in self._claimed if counts(t) and not progress.is_answered(t))
        return self.batch.size - sum(r.size for r in done) - sum(map(self.expected_labels, held))

    def begun_documents(self) -> list[int]:
        """In this cycle."""
        ledger, number = self.progress.ledger, len(self.progress.cycles)
        entries = chain(ledger.marks, *(given.values() for given in ledger.opinions.values()))
        own = (e for e in entries if e.cycle == number and e.reply.task.kind != "held-out")
        return [*dict.fromkeys(entry.reply.document for entry in own)]

    def documents_to_read(self, annotator: str = "") -> Iterator[list[Task]]:
        """Under `whole-doc`: the free passages of each document that the cycle may take.

        People keep to their own documents, and share one only when no other is left.
        """
        progress, settings = self.progress, self.progress.settings
        begun = self.begun_documents()
        others = {task.document for task, holder in self.claims if holder != annotator}
        latest = [entry.reply.document for entry, _ in progress.ledger.done[annotator][-1:]]
        order = [document for document, _ in unread(progress.pool, (), settings.seed)]
        order.sort(key=lambda d: (d in others, bool(annotator) and d not in latest, d not in begun))
        spare, has_own = settings.m - len(begun) if settings.m else math.inf, False
        for document in order:
            free = list(filter(self.is_free, progress.passages_of(document, "passage")))
            if not free or (has_own and document in others):
                continue
            has_own = has_own or document not in others
            if document in begun or (spare := spare - 1) >= 0:
                yield free

    def is_free(self, task: Task) -> bool:
        progress = self.progress
        is_closed = task.kind != "held-out" and progress.is_closed(task)
        return not (is_closed or task in self._claimed or progress.is_answered(task))

    def expected_labels(self, task: Task) -> int:
        density = self.progress.cycles[-1].batch.density
        return 1 if task.kind == "span" else max(1, round(density * task.words))

    def charge(self, meter: Meter, task: Task, annotator: str) -> None:
        meter.add(task, annotator, self.expected_labels(task), self.progress.reads_up_to(task))

    def left_in_batch(self, annotator: str = "") -> int:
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
        room, in_order = self.room, chain.from_iterable(self.documents_to_read(annotator))
        for task in filter(self.is_free, batch.passages) if batch.passages else in_order:
            if room <= 0:
                return
            room -= self.expected_labels(task)
            yield task

    def _for_second_opinion(self, annotator: str) -> Iterator[Task]:
        """An even share of the tasks that people have answered under their names."""
        ledger, share = self.progress.ledger, self.progress.plan.overlap
        if not (annotator and share):
            return
        firsts = ((task, next(iter(given.values()))) for task, given in ledger.opinions.items())
        named = (task for task, entry in firsts if entry.annotator and entry.reply.answer != "skip")
        for position, task in enumerate(named):
            is_chosen = math.ceil(round((position + 1) * share, 9)) > math.ceil(
                round(position * share, 9)
            )
            is_alone = len(ledger.opinions[task]) == 1 and annotator not in ledger.opinions[task]
            if is_chosen and is_alone and task not in self._claimed and task not in ledger.settled:
                yield task

    def _is_wanted(self, task: Task, annotator: str) -> bool:
        """A probe may have labelled its text since. Second opinions need a name."""
        if self.progress.is_answered(task):
            return bool(annotator) and task in self.progress.ledger.opinions
        return task.kind == "held-out" or not self.progress.is_closed(task)
