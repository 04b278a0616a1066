"""What answers cost, at the prices by which a plan is made."""

from collections.abc import Iterable
from copy import copy
from typing import Self

from coref.annotation.events import Reply, Task
from coref.annotation.ledger import Entry
from coref.settings import TrialSettings

PRICES = {
    "span": "span_seconds",
    "passage": "mention_seconds",
    "held-out": "mention_seconds",
    "mentions": "boundary_seconds",
}


class Meter:
    """Adds up labels and hours. Each person pays for reading a word once."""

    def __init__(self, settings: TrialSettings, entries: Iterable[Entry] = ()) -> None:
        self._settings, self.labels, self.hours = settings, 0, 0.0
        self._read: dict[tuple[str, int], int] = {}  # A bit for each word.
        for entry in entries:
            reply = entry.reply
            if reply.answer == "skip":
                continue
            if isinstance(reply, Reply):
                self.hours += bool(reply.asked) * settings.costs.boundary_seconds / 3600
                task = reply.task._replace(end=max(reply.task.end, (reply.span or (0, 0))[1]))
                self.add(task, entry.annotator, 1, read_up_to=True)
            else:
                task = reply.task._replace(end=reply.last[1]) if reply.last else reply.task
                self.add(task, entry.annotator, reply.size, reply.read_up_to)

    @property
    def budget(self) -> float:
        return self._settings.hours or self._settings.spans

    @property
    def spent(self) -> float:
        """In the unit of the budget."""
        return self.hours if self._settings.hours else self.labels

    @property
    def left(self) -> float:
        return max(0, self.budget - self.spent)

    def copy(self) -> Self:
        other = copy(self)
        other._read = dict(self._read)
        return other

    def add(self, task: Task, annotator: str, labels: int, read_up_to: bool) -> None:
        costs, key = self._settings.costs, (annotator, task.document)
        before = self._read.get(key, 0)
        self._read[key] = before | word_mask(0 if read_up_to else task.start, task.end)
        reading = costs.word_seconds * (self._read[key] ^ before).bit_count()
        self.labels += labels
        self.hours += (getattr(costs, PRICES[task.kind]) * labels + reading) / 3600


def word_mask(start: int, end: int) -> int:
    """
    >>> bin(word_mask(1, 3))
    '0b1110'
    """
    return (1 << end + 1) - (1 << start)
