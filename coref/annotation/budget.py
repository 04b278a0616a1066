"""What replies cost, at the prices by which a plan is made."""

from collections.abc import Iterable
from copy import copy
from typing import Self

from coref.active.answers import WordSet
from coref.annotation.storage.ledger import StoredReply
from coref.annotation.tasks import SpanReply, Task, is_model
from coref.settings import TrialSettings


class Meter:
    """Adds up labels and hours against a budget. Each person pays for reading a word once."""

    def __init__(self, settings: TrialSettings, replies: Iterable[StoredReply] = ()) -> None:
        self._settings, self.labels, self.hours = settings, 0, 0.0
        self._read: dict[tuple[str, int], WordSet] = {}
        for stored in replies:
            reply = stored.reply
            if reply.answer != "skip":
                if isinstance(reply, SpanReply) and reply.asked:
                    self.hours += settings.costs.boundary_seconds / 3600
                self.add(reply.task, stored.annotator, reply.size, reply.words_read)

    @property
    def budget(self) -> float:
        """In hours if the settings have any, and otherwise in labels."""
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

    def add(self, task: Task, annotator: str, labels: int, words: WordSet) -> None:
        """Charge for a task's labels, and for those of the words that are new to the annotator.

        A model's labels take no hours.
        """
        costs, before = self._settings.costs, self._read.get((annotator, task.document), WordSet())
        self._read[annotator, task.document] = before | words
        reading = costs.word_seconds * len(words - before)
        self.labels += labels
        if not is_model(annotator):
            self.hours += (getattr(costs, task.price) * labels + reading) / 3600
