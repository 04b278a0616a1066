"""Where a project stands: the answers that count, and what they cost. Imports no torch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from coref.active.questions import Answers, DocumentQuestion, MentionsQuestion, PassageQuestion
from coref.active.records import Label, Passage
from coref.active.selection import final_span
from coref.active.strategies import load_strategy, question_of
from coref.annotation.budget import Meter, word_mask
from coref.annotation.events import Event, Kind, PassageReply, Reply, Task
from coref.annotation.folder import Plan, stored_text
from coref.annotation.ledger import Entry, Ledger
from coref.document import Span, Text, reading_key

PROBE = "(probe)"
"""Stands for the annotator of labels that came from elsewhere."""


class Progress:
    def __init__(self, events: Sequence[Event], pool: Sequence[Text], plan: Plan) -> None:
        self.events, self.pool, self.plan, self.settings = events, pool, plan, plan.settings
        self.ledger = Ledger(events)
        self.cycles = self.ledger.cycles
        question = question_of(self.settings.strategy)
        self.by_document = isinstance(question, DocumentQuestion)
        self.kind: Kind = "passage" if question.by_passage else "span"
        self._cutter: PassageQuestion | MentionsQuestion = PassageQuestion()
        if isinstance(question, PassageQuestion | MentionsQuestion):
            self._cutter = load_strategy(self.settings.strategy).question  # type: ignore[assignment]
            self.kind = "mentions" if isinstance(question, MentionsQuestion) else "passage"

    @cached_property
    def texts(self) -> tuple[Text, ...]:
        """The pool, and then a probe's other texts."""
        return (*self.pool, *map(stored_text, self.ledger.probe.texts))

    def at_batch(self, position: int = -1) -> "Progress":
        """As it stood for the model that chose a cycle's batch."""
        seen = self.cycles[position].seen if self.cycles else 0
        return Progress(self.events[:seen], self.pool, self.plan)

    def passages_of(self, document: int, kind: Kind) -> list[Task]:
        rows = self._cutter.open_passages([self.pool[document]], ()).tolist()
        return [Task(document, start, end, kind) for _, start, end in rows]

    def reads_up_to(self, task: Task) -> bool:
        """Whether the annotator is to read all the text before it."""
        if task.kind in ("span", "held-out"):
            return task.kind == "span"
        links_far = getattr(self._cutter, "links", "") == "document"
        return self.by_document or links_far or not self.plan.singletons

    @cached_property
    def entries(self) -> dict[Task, Entry]:
        """The answer that counts for each task."""
        own = {task: self.ledger.effective(task) for task in self.ledger.opinions}
        probe = {reply.task: Entry(reply, PROBE, 0, -1) for reply in self.ledger.probe.replies}
        answered = probe | own
        return probe | dict(self._marked_passages(answered)) | own

    @cached_property
    def second_opinions(self) -> list[Entry]:
        return [entry for given in self.ledger.opinions.values() for entry in [*given.values()][1:]]

    @cached_property
    def held_out(self) -> list[PassageReply]:
        return [reply for reply in self.confirmed if reply.task.kind == "held-out"]

    @cached_property
    def confirmed(self) -> list[PassageReply]:
        replies = (entry.reply for entry in self.entries.values())
        return [r for r in replies if isinstance(r, PassageReply) and r.answer == "confirmed"]

    @cached_property
    def spent(self) -> Meter:
        return Meter(self.settings, [*self.entries.values(), *self.second_opinions])

    @cached_property
    def spent_on_training(self) -> Meter:
        entries = (entry for task, entry in self.entries.items() if task.kind != "held-out")
        return Meter(self.settings, entries)

    @cached_property
    def searched_from(self) -> dict[Task, int]:
        """For each passage that trains: the start of the unbroken text that was read by then."""
        found: dict[Task, int] = {}
        read: dict[int, int] = defaultdict(int)
        for reply in self.confirmed:
            task = reply.task
            if task.kind != "held-out":
                read[task.document] |= word_mask(task.start, task.end)
                unread = word_mask(0, task.start) & ~read[task.document]
                found[task] = 0 if reply.read_up_to else unread.bit_length()
        return found

    @cached_property
    def answers(self) -> Answers:
        """What trains. Spans are in their batches' order, as the simulation has them."""
        by_span = [(task, e) for task, e in self.entries.items() if task.kind == "span"]
        by_span.sort(key=lambda x: (x[1].cycle, x[0].document, reading_key(x[0].span)))
        labels = [x for _, e in by_span if isinstance(e.reply, Reply) and (x := e.reply.label)]
        passages = []
        for reply in self.confirmed:
            document, start, end, kind = reply.task
            if kind != "held-out":
                labels += self._labels(reply)
                place = {"document": document, "start": start, "last": reply.last or (end, end)}
                passages.append(Passage.model_validate(place | {"read_up_to": reply.read_up_to}))
        return Answers(tuple(labels), tuple(passages))

    @cached_property
    def reserved(self) -> list[Task]:
        """The passages that are set aside for measuring, in the order in which they were drawn."""
        drawn = [each.task for cycle in self.cycles[-1:] for each in cycle.batch.predictions]
        given = [*self.entries, *(task for task, _ in self.ledger.claims)]
        return [*dict.fromkeys([*drawn, *(task for task in given if task.kind == "held-out")])]

    @cached_property
    def closed(self) -> list[Task]:
        """The text in which nothing more is to be asked for training."""
        done = (
            task
            for task, entry in self.entries.items()
            if isinstance(entry.reply, PassageReply) and not entry.reply.last
        )
        return [*done, *self.reserved, *self.ledger.probe.repeated]

    def is_closed(self, task: Task) -> bool:
        return bool(self._closed_words.get(task.document, 0) & word_mask(task.start, task.end))

    def is_answered(self, task: Task) -> bool:
        reply = task in self.entries and self.entries[task].reply
        return bool(reply) and not getattr(reply, "last", None)

    @cached_property
    def marked_up_to(self) -> dict[int, Span]:
        """By document: how far marks in reading order have come."""
        replies = (entry.reply for entry in self.ledger.marks)
        return {
            reply.document: reply.span or final_span(self.pool[reply.document])
            for reply in replies
            if isinstance(reply, Reply)
        }

    @cached_property
    def _closed_words(self) -> dict[int, int]:
        words: dict[int, int] = defaultdict(int)
        for task in self.closed:
            words[task.document] |= word_mask(task.start, task.end)
        return words

    def _labels(self, reply: PassageReply) -> Iterator[Label]:
        document, searched_from = reply.document, self.searched_from[reply.task]
        for span, antecedent in reply.links:
            if reply.task.kind == "mentions":
                yield Label(document=document, span=span, answer="mention")
                continue
            yield Label(
                document=document,
                span=span,
                answer="linked" if antecedent else "first-mention",
                antecedent=antecedent,
                searched_from=0 if antecedent and antecedent[0] >= searched_from else searched_from,
            )

    def _marked_passages(self, answered: dict[Task, Entry]) -> Iterator[tuple[Task, Entry]]:
        """Marks in reading order, as answers to passages. A passage's own answer overrules them."""
        for document, last in self.marked_up_to.items():
            marks = [entry for entry in self.ledger.marks if entry.reply.document == document]
            drawn = (each.task for c in self.cycles[-1:] for each in c.batch.predictions)
            others = [t for t in (*answered, *drawn) if t.document == document and t.kind != "span"]
            for task in self.passages_of(document, "passage"):
                if task.start > last[0]:
                    break
                if any(other.start <= task.end and task.start <= other.end for other in others):
                    continue
                own = [entry for entry in marks if task.holds(entry.reply.task.span)]
                is_whole = reading_key(last) >= reading_key((task.end, task.end))
                reply = PassageReply(
                    task=task,
                    answer="confirmed",
                    links=tuple(link for entry in own for link in entry.reply.links),
                    read_up_to=True,
                    last=None if is_whole else last,
                )
                latest = (own or marks)[-1]
                yield (
                    task,
                    Entry(reply, latest.annotator, latest.cycle, latest.number, is_mark=True),
                )
