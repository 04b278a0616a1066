"""Where a project stands: the replies that count, and what they cost. Imports no torch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from coref.active.answers import Answers, WordSet
from coref.active.questions import DocumentQuestion, MentionsQuestion, PassageQuestion
from coref.active.records import Label, Passage
from coref.active.strategies import load_strategy, question_of
from coref.annotation.budget import Meter
from coref.annotation.storage.events import Event, Replies
from coref.annotation.storage.folder import ProjectSetup, stored_text
from coref.annotation.storage.ledger import Ledger, StoredReply
from coref.annotation.tasks import PassageReply, SpanReply, Task, TaskKind, is_model
from coref.document import Text, reading_key

PROBE = "(probe)"
"""Stands for the annotator of labels that came from elsewhere."""


class Progress:
    """The state of a project after some events. It never changes, so all of it can be cached."""

    def __init__(self, events: Sequence[Event], pool: Sequence[Text], setup: ProjectSetup) -> None:
        self.events, self.pool, self.setup, self.settings = events, pool, setup, setup.settings
        self.ledger = Ledger(events)
        self.cycles = self.ledger.cycles
        self.question = question_of(self.settings.strategy)
        self.by_document = isinstance(self.question, DocumentQuestion)

    def at_batch(self, position: int = -1) -> "Progress":
        """The state from which the model that chose a cycle's batch had learned."""
        seen = self.cycles[position].seen if self.cycles else 0
        return Progress(self.events[:seen], self.pool, self.setup)

    @cached_property
    def by_people(self) -> "Progress":
        """The state without any model's answers. The events keep their numbers."""
        if not self.ledger.by_models:
            return self
        nothing = Replies(replies=(), annotator=PROBE)
        events = [
            nothing if isinstance(event, Replies) and is_model(event.annotator) else event
            for event in self.events
        ]
        return Progress(events, self.pool, self.setup)

    @cached_property
    def texts(self) -> tuple[Text, ...]:
        """The pool, and then a probe's other texts."""
        return (*self.pool, *map(stored_text, self.ledger.probe.texts))

    @property
    def task_kind(self) -> TaskKind:
        """The kind of the tasks that train. People are given a whole document as passages."""
        if isinstance(self.question, MentionsQuestion):
            return "mentions"
        return "passage" if self.question.by_passage else "span"

    def passages_of(self, document: int, kind: TaskKind) -> list[Task]:
        """All the passages of one of the pool's documents."""
        return [Task(document, *span, kind) for span in self._passages.cut(self.pool[document])]

    def unlabelled_passages(self, document: int) -> Iterator[Task]:
        """For `whole-doc`: what is left of each passage, after any closed words at its start."""
        for task in self.passages_of(document, "passage"):
            start = (task.words & self._closed_words[document]).run_end(task.start) + 1
            if start <= task.end and not self.is_closed(rest := task._replace(start=start)):
                yield rest

    def reads_up_to(self, task: Task) -> bool:
        """Whether the annotator of a task is to read all the text before it."""
        if task.kind in ("span", "held-out"):
            return task.kind == "span"
        return self.by_document or self._passages.reads_up_to(self.setup.singletons)

    @cached_property
    def counted(self) -> dict[Task, StoredReply]:
        """Each answered task, with the reply that counts.

        That is a model's only if no person has given any, and never for a held-out passage.
        """
        by_models: dict[Task, StoredReply] = {}
        kept = (x for name, x in self.ledger.by_models.items() if name not in self.ledger.discarded)
        for task, stored in (pair for given in kept for pair in given.items()):
            if task.kind != "held-out" and stored.reply.answer != "skip":
                by_models.setdefault(task, stored)
        probe = {
            reply.task: StoredReply(reply, PROBE, 0, -1) for reply in self.ledger.probe.replies
        }
        people = probe | {task: self.ledger.effective(task) for task in self.ledger.opinions}
        return {task: x for task, x in by_models.items() if task not in people} | people

    @cached_property
    def model_labelled(self) -> dict[Task, PassageReply]:
        """The passages for which a model's reply counts, since no person has reviewed it."""
        replies = (stored.reply for stored in self.counted.values() if is_model(stored.annotator))
        return {reply.task: reply for reply in replies if isinstance(reply, PassageReply)}

    @cached_property
    def confirmed(self) -> list[PassageReply]:
        """The passages that were answered and not skipped, held out or not."""
        replies = (stored.reply for stored in self.counted.values())
        return [r for r in replies if isinstance(r, PassageReply) and r.answer == "confirmed"]

    @cached_property
    def held_out(self) -> list[PassageReply]:
        """The confirmed passages that are held out, to measure the model."""
        return [reply for reply in self.confirmed if reply.task.kind == "held-out"]

    @cached_property
    def spent(self) -> Meter:
        """The price of every person's reply, second opinions included."""
        later = (x for given in self.ledger.opinions.values() for x in [*given.values()][1:])
        firsts = (stored for stored in self.counted.values() if not is_model(stored.annotator))
        return Meter(self.settings, [*firsts, *later])

    @cached_property
    def spent_on_training(self) -> Meter:
        replies = (stored for task, stored in self.counted.items() if task.kind != "held-out")
        return Meter(self.settings, replies)

    @cached_property
    def answers(self) -> Answers:
        """What the loop is told. Spans are in their batches' order, as in a simulation."""
        spans = [
            (x.cycle, x.reply) for x in self.counted.values() if isinstance(x.reply, SpanReply)
        ]
        spans.sort(key=lambda x: (x[0], x[1].document, reading_key(x[1].task.span)))
        labels, passages = [label for _, reply in spans if (label := reply.label)], []
        read: dict[int, WordSet] = defaultdict(WordSet)
        for reply in (each for each in self.confirmed if each.task.kind != "held-out"):
            document, start, end, kind = reply.task
            read[document] |= reply.task.words
            searched_from = 0 if reply.read_up_to else read[document].run_start(start)
            searched_from = searched_from if reply.searched_from is None else reply.searched_from
            labels += (
                Label(document=document, span=span, answer="mention")
                if kind == "mentions"
                else Label.of_link(document, span, antecedent, searched_from)
                for span, antecedent in reply.links
            )
            last, read_up_to = (end, end), reply.read_up_to
            passages += [Passage(document=document, start=start, last=last, read_up_to=read_up_to)]
        return Answers(tuple(labels), tuple(passages))

    @cached_property
    def reserved(self) -> list[Task]:
        """The passages that are set aside for measuring, in the order in which they were drawn."""
        drawn = [each.task for cycle in self.cycles[-1:] for each in cycle.batch.predictions]
        given = [*self.counted, *(task for task, _ in self.ledger.claims)]
        return [*dict.fromkeys([*drawn, *(task for task in given if task.kind == "held-out")])]

    @property
    def held_out_documents(self) -> tuple[int, ...]:
        """The documents that are kept for measuring, and never train."""
        return self.cycles[-1].batch.held_out_documents if self.cycles else ()

    @cached_property
    def closed(self) -> list[Task]:
        """The text in which nothing more is to be asked for training."""
        answered = (task for task in self.counted if task.kind != "span")
        kept = (
            Task(n, 0, len(self.pool[n].words) - 1, "held-out") for n in self.held_out_documents
        )
        return [*answered, *kept, *self.reserved, *self.ledger.probe.repeated]

    def is_closed(self, task: Task) -> bool:
        """Whether any of a task's words lie in `closed`."""
        return bool(self._closed_words[task.document] & task.words)

    @cached_property
    def _closed_words(self) -> dict[int, WordSet]:
        words: dict[int, WordSet] = defaultdict(WordSet)
        for task in self.closed:
            words[task.document] |= task.words
        return words

    @cached_property
    def _passages(self) -> PassageQuestion | MentionsQuestion:
        """The strategy's own question, with its parameters, if that is about passages."""
        if isinstance(self.question, PassageQuestion | MentionsQuestion):
            return load_strategy(self.settings.strategy).question  # type: ignore[return-value]
        return PassageQuestion()
