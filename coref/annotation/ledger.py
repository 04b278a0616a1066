"""The events replayed: the cycles, who said what of each task, and who holds which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from coref.annotation.events import (
    AnyReply,
    Batch,
    Claim,
    Event,
    Probe,
    ProjectError,
    Replies,
    Reply,
    Task,
    Undo,
)
from coref.annotation.folder import JOURNAL


@dataclass(frozen=True)
class Entry:
    reply: AnyReply
    annotator: str
    cycle: int
    """In which the task was first answered, from 1. A probe's answers have 0."""
    number: int
    """That of its event."""
    seconds: float | None = None
    """What the first try took, whatever was corrected later."""
    settles: bool = False
    is_mark: bool = False
    """A mention that a file marked in reading order, or its document's end."""


@dataclass
class Cycle:
    batch: Batch
    seen: int
    answers: int = 0
    is_dropped: bool = False


class Ledger:
    def __init__(self, events: Sequence[Event]) -> None:
        self.cycles: list[Cycle] = []
        self.opinions: dict[Task, dict[str, Entry]] = {}
        """Tasks, and each one's annotators, in the order of their first answers."""
        self.settled: dict[Task, Entry] = {}
        self.marks: list[Entry] = []
        self.probe = Probe(replies=())
        self.listed: set[Task] = set()
        """Every task that was ever on offer. A late answer to one is still welcome."""
        self.claims: dict[tuple[Task, str], float] = {}
        self.done: dict[str, list[tuple[Entry, Entry | None]]] = defaultdict(list)
        """By annotator: each answer, and the one that it replaced."""
        self.undone: dict[str, list[Entry]] = defaultdict(list)
        self.seconds: dict[str, float] = defaultdict(float)
        self.ids: set[str] = set()
        self.last_change = -1
        """The number of the last event that altered any answer."""
        self.plans = 0
        for number, event in enumerate(events):
            try:
                self._replay(event, number)
            except (LookupError, ValueError) as error:
                raise ProjectError(
                    f"the project's {JOURNAL} lacks a line that its line {number + 1} depends on; "
                    "restore the file"
                ) from error

    def effective(self, task: Task) -> Entry:
        """The answer that counts: the settled one, or else the first that is no skip."""
        opinions = self.opinions[task].values()
        given = (entry for entry in opinions if entry.reply.answer != "skip")
        return self.settled.get(task) or next(given, None) or next(iter(opinions))

    def involves_others(self, task: Task, annotator: str) -> bool:
        """If so, the annotator's change is a settlement."""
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
            return
        self.last_change = number
        if isinstance(event, Replies | Undo) and event.id:
            self.ids.add(event.id)
        if isinstance(event, Replies):
            self.undone[event.annotator].clear()
            for reply in event.replies:
                self.seconds[event.annotator] += reply.seconds or 0
                self._add(reply, event.annotator, number, event.settles, reply.seconds)
        elif isinstance(event, Undo) and event.event == "undo":
            self._take_back(event)
        elif isinstance(event, Undo):
            entry = self.undone[event.annotator].pop()
            self._add(entry.reply, entry.annotator, number, entry.settles, entry.seconds)
        else:
            self.probe = event if isinstance(event, Probe) else self.probe
            self.listed.update(reply.task for reply in self.probe.replies)
            self.plans += 1
            for cycle in self.cycles[-1:]:
                cycle.is_dropped = True

    def _add(
        self, reply: AnyReply, annotator: str, number: int, settles: bool, seconds: float | None
    ) -> None:
        task, cycle = reply.task, len(self.cycles)
        is_mark = isinstance(reply, Reply) and task not in self.listed
        settles = settles and task in self.opinions
        before = (self.settled if settles else {}).get(task)
        if not (is_mark or settles):
            before = self.opinions.setdefault(task, {}).get(annotator)
        if earlier := self.effective(task) if settles else before:
            cycle, seconds = earlier.cycle, earlier.seconds
        else:
            self.cycles[-1].answers += 1
        entry = Entry(reply, annotator, cycle, number, seconds, settles, is_mark)
        if is_mark:
            self.marks.append(entry)
        elif settles:
            self.settled[task] = entry
        else:
            self.opinions[task][annotator] = entry
        self.claims.pop((task, annotator), None)
        self.done[annotator].append((entry, before))

    def _take_back(self, event: Undo) -> None:
        entry, before = self.done[event.annotator].pop()
        self.undone[event.annotator].append(entry)
        task = entry.reply.task
        if entry.settles:
            self.settled.pop(task, None)
            self.settled |= {task: before} if before else {}
            return
        if before:
            self.opinions[task][entry.annotator] = before
            return
        if len(self.cycles) > entry.cycle and not self.cycles[-1].answers:
            self.cycles.pop()  # It was chosen in the light of that answer.
            on_page = (k for k, until in self.claims.items() if until <= event.until)
            for key in [key for key in on_page if key[1] == entry.annotator]:
                del self.claims[key]
        if entry.is_mark:
            self.marks.remove(entry)
        else:
            del self.opinions[task][entry.annotator]
            if not self.opinions[task]:
                del self.opinions[task]
            self.claims = {(task, entry.annotator): event.until} | self.claims
        self.cycles[entry.cycle - 1].answers -= 1
