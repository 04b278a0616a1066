"""Replays a project's events: the cycles, who said what of each task, and who holds which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from coref.annotation.storage.events import (
    Batch,
    Claim,
    Event,
    ProbeLabels,
    ProjectError,
    Replies,
    Undo,
)
from coref.annotation.storage.folder import JOURNAL
from coref.annotation.tasks import Reply, Task, is_model


@dataclass(frozen=True)
class StoredReply:
    """A reply, with who gave it and when."""

    reply: Reply
    annotator: str
    cycle: int
    """The cycle in which the task was first answered, from 1. A probe's answers have 0."""
    number: int
    """The position of its event in the journal."""
    seconds: float | None = None
    """What the first try took, whatever was corrected later."""
    settles: bool = False


@dataclass
class Cycle:
    batch: Batch
    seen: int
    """How many events the batch's model learned from."""
    answers: int = 0
    is_dropped: bool = False
    """A new plan, a probe or a model's labels have ended it early."""


class Ledger:
    """What some events add up to. Raises `ProjectError` if one depends on a missing line."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.cycles: list[Cycle] = []
        self.opinions: dict[Task, dict[str, StoredReply]] = {}
        """People's replies by task and name, all in the order in which they were first given."""
        self.by_models: dict[str, dict[Task, StoredReply]] = {}
        """Models' replies by name and task."""
        self.discarded: set[str] = set()
        """The models whose replies are kept on record, and do not count."""
        self.settled: dict[Task, StoredReply] = {}
        self.probe = ProbeLabels(replies=())
        self.listed: set[Task] = set()
        """Every task that was ever on offer. A late answer to one is still welcome."""
        self.claims: dict[tuple[Task, str], float] = {}
        """Until when each task is an annotator's."""
        self.done: dict[str, list[tuple[StoredReply, StoredReply | None]]] = defaultdict(list)
        """By annotator: each answer, and the one that it replaced."""
        self.undone: dict[str, list[StoredReply]] = defaultdict(list)
        self.seconds: dict[str, float] = defaultdict(float)
        self.ids: set[str] = set()
        self.last_change = -1
        """The number of the last event that altered any answer."""
        self.plans = 0
        """How often a new plan or a probe came in."""
        for number, event in enumerate(events):
            try:
                self._replay(event, number)
            except (LookupError, ValueError) as error:
                raise ProjectError(
                    f"the project's {JOURNAL} lacks a line that its line {number + 1} depends on; "
                    "restore the file"
                ) from error

    def effective(self, task: Task) -> StoredReply:
        """The answer that counts: the settled one, or else the first that is no skip."""
        opinions = self.opinions[task].values()
        given = (stored for stored in opinions if stored.reply.answer != "skip")
        return self.settled.get(task) or next(given, None) or next(iter(opinions))

    def all_opinions(self) -> Iterator[StoredReply]:
        """Yield each annotator's own reply to each task, whether or not it counts."""
        return (stored for given in self.opinions.values() for stored in given.values())

    def first_opinions(self) -> Iterator[StoredReply]:
        """Yield the reply of each task's first annotator."""
        return (next(iter(given.values())) for given in self.opinions.values())

    def last_step(self, way: Literal["undo", "redo"], annotator: str) -> StoredReply | None:
        """The reply that the annotator would undo or redo next, if there is one."""
        done = [stored for stored, _ in self.done[annotator][-1:]]
        return next(iter(done if way == "undo" else self.undone[annotator][-1:]), None)

    def involves_others(self, task: Task, annotator: str) -> bool:
        """Whether anybody else has had a say on a task, so that a change to it settles it."""
        return task in self.settled or bool(self.opinions.get(task, {}).keys() - {annotator})

    def _replay(self, event: Event, number: int) -> None:
        if isinstance(event, Batch):
            if self.cycles and not self.cycles[-1].answers:
                self.cycles.pop()  # A batch that nobody has begun gives way to a newer one.
            self.cycles.append(Cycle(event, number if event.seen is None else event.seen))
            self.listed.update((Task(*row) for row in event.queries), event.passages)
            self.listed.update(event.held_out)
            return
        if isinstance(event, Claim):
            self.claims |= {(task, event.annotator): event.until for task in event.tasks}
            self.listed.update(event.tasks)
            return
        self.last_change = number
        if isinstance(event, Replies | Undo) and event.id:
            self.ids.add(event.id)
        if isinstance(event, Replies) and is_model(event.annotator):
            self._add_model_s(event, number)
        elif isinstance(event, Replies):
            self.undone[event.annotator].clear()
            for reply in event.replies:
                self.seconds[event.annotator] += reply.seconds or 0
                self._add(reply, event.annotator, number, event.settles, reply.seconds)
        elif isinstance(event, Undo) and is_model(event.annotator):
            (self.discarded.add if event.event == "undo" else self.discarded.discard)(
                event.annotator
            )
            self.cycles[-1].is_dropped = True
        elif isinstance(event, Undo) and event.event == "undo":
            self._take_back(event)
        elif isinstance(event, Undo):
            stored = self.undone[event.annotator].pop()
            self._add(stored.reply, stored.annotator, number, stored.settles, stored.seconds)
        else:
            self.probe = event if isinstance(event, ProbeLabels) else self.probe
            self.listed.update(reply.task for reply in self.probe.replies)
            self.plans += 1
            for cycle in self.cycles[-1:]:
                cycle.is_dropped = True

    def _add_model_s(self, event: Replies, number: int) -> None:
        cycle, given = self.cycles[-1], self.by_models.setdefault(event.annotator, {})
        for reply in event.replies:
            given[reply.task] = StoredReply(reply, event.annotator, len(self.cycles), number)
            if reply.task.kind != "held-out" and reply.answer != "skip":
                self.listed.add(reply.task)
                cycle.answers, cycle.is_dropped = cycle.answers + 1, True

    def _add(
        self, reply: Reply, annotator: str, number: int, settles: bool, seconds: float | None
    ) -> None:
        task, cycle = reply.task, len(self.cycles)
        self.listed.add(task)
        settles = settles and task in self.opinions
        opinions = self.opinions.setdefault(task, {})
        before = self.settled.get(task) if settles else opinions.get(annotator)
        if earlier := self.effective(task) if settles else before:
            cycle, seconds = earlier.cycle, earlier.seconds
        else:
            self.cycles[-1].answers += 1
        stored = StoredReply(reply, annotator, cycle, number, seconds, settles)
        if settles:
            self.settled[task] = stored
        else:
            opinions[annotator] = stored
        self.claims.pop((task, annotator), None)
        self.done[annotator].append((stored, before))

    def _take_back(self, event: Undo) -> None:
        stored, before = self.done[event.annotator].pop()
        self.undone[event.annotator].append(stored)
        task = stored.reply.task
        if stored.settles:
            self.settled.pop(task, None)
            self.settled |= {task: before} if before else {}
            return
        if before:
            self.opinions[task][stored.annotator] = before
            return
        if len(self.cycles) > stored.cycle and not self.cycles[-1].answers:
            self.cycles.pop()  # That batch was chosen in the light of that answer.
            on_page = (k for k, until in self.claims.items() if until <= event.until)
            for key in [key for key in on_page if key[1] == stored.annotator]:
                del self.claims[key]
        del self.opinions[task][stored.annotator]
        if not self.opinions[task]:
            del self.opinions[task]
        self.claims = {(task, stored.annotator): event.until} | self.claims
        self.cycles[stored.cycle - 1].answers -= 1
