"""Where a project stands: its cycles so far, and what it asks next. Imports no torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from coref.active.records import Label, Passage
from coref.active.selection import final_span, unread
from coref.active.strategies import question_of
from coref.annotation.events import Batch, Event, Replies, Reply
from coref.document import Span, Text, reading_key
from coref.errors import AnswerError
from coref.settings import TrialSettings


@dataclass(frozen=True)
class Query:
    document: int
    span: Span | None = None
    """None under `whole-doc`, where the annotator marks the next mention."""
    after: Span | None = None
    """Under `whole-doc`: the last mention marked in this document."""


@dataclass
class Cycle:
    batch: Batch
    replies: list[Reply] = field(default_factory=list)


class Progress:
    def __init__(
        self, events: Sequence[Event], texts: Sequence[Text], settings: TrialSettings
    ) -> None:
        self.revision, self.settings, self._texts = len(events), settings, texts
        self.question = question_of(settings.strategy)
        self.cycles: list[Cycle] = []
        for event in events:
            if isinstance(event, Replies):
                self.cycles[-1].replies += event.replies
                continue
            # A batch that nobody has begun gives way to a newer one, or to an undo.
            if self.cycles and not self.cycles[-1].replies:
                self.cycles.pop()
            if isinstance(event, Batch):
                self.cycles.append(Cycle(event))
            else:
                self.cycles[-1].replies.pop()

    @property
    def replies(self) -> list[Reply]:
        """In the order given."""
        return [reply for cycle in self.cycles for reply in cycle.replies]

    @property
    def is_finished(self) -> bool:
        last = self.cycles[-1].batch if self.cycles else None
        return last is not None and not last.size and last.budget >= self.settings.spans

    @property
    def answered_cycles(self) -> int:
        return sum(bool(cycle.replies) for cycle in self.cycles)

    def labels(self, cycles: int | None = None) -> list[Label]:
        """Within a cycle they are in the batch's order, as the simulation has them."""
        found: list[Label] = []
        for cycle in self.cycles[:cycles]:
            labels = [label for reply in cycle.replies if (label := reply.label)]
            if not self.question.by_passage:
                labels.sort(key=lambda label: (label.document, reading_key(label.span)))
            found += labels
        return found

    def passages(self, cycles: int | None = None) -> list[Passage]:
        last = {
            reply.document: reply.span or final_span(self._texts[reply.document])
            for cycle in self.cycles[:cycles]
            for reply in cycle.replies
            if self.question.by_passage
        }
        return [Passage(document=document, last=span) for document, span in last.items()]

    def skipped(self) -> list[tuple[int, int, int]]:
        return [(r.document, *r.span) for r in self.replies if r.span and r.answer == "skip"]

    def open_queries(self) -> Iterator[Query]:
        """What is left of the present batch. With none, the model must learn or all is done."""
        if not self.cycles:
            return
        cycle = self.cycles[-1]
        if not self.question.by_passage:
            answered = {(reply.document, reply.span) for reply in cycle.replies}
            queries = (
                Query(document, (start, end)) for document, start, end in cycle.batch.queries
            )
            unanswered = (
                query for query in queries if (query.document, query.span) not in answered
            )
            yield from islice(unanswered, self._room)
        elif self._room:
            begun = {reply.document for reply in cycle.replies}
            waiting = list(unread(self._texts, self.passages(), self.settings.seed))
            yield from (
                Query(document, after=last) for document, last in waiting if document in begun
            )
            others = (
                Query(document, after=last) for document, last in waiting if document not in begun
            )
            yield from islice(others, self.settings.m and self.settings.m - len(begun))

    @property
    def left_in_batch(self) -> int:
        return self._room if any(self.open_queries()) else 0

    @property
    def _room(self) -> int:
        """In the batch, and in a budget that may have been lowered since."""
        cycle = self.cycles[-1]
        answered = sum(reply.answer != "end" for reply in cycle.replies)
        labelled = sum(reply.answer not in ("end", "skip") for reply in self.replies)
        return max(0, min(cycle.batch.size - answered, self.settings.spans - labelled))

    def accept(self, reply: Reply) -> None:
        """Add a reply to this copy of the state, if it fits."""
        if reply.answer in ("skip", "end") and reply.antecedent is not None:
            raise AnswerError(f"`{reply.answer}` takes no antecedent")
        if (reply.answer == "end") != (reply.span is None):
            raise AnswerError("every answer but `end` needs its span")
        if self.question.by_passage:
            self._check_mention(reply)
        elif Query(reply.document, reply.span) not in self.open_queries():
            raise AnswerError("that span is not waiting for an answer in the present batch")
        if label := reply.label:
            self.question.check(label, self._texts[reply.document])
        self.cycles[-1].replies.append(reply)

    def _check_mention(self, reply: Reply) -> None:
        last = self.cycles[-1].replies[-1:] if self.cycles else []
        if reply.answer == "end" and any(r.span and r.document == reply.document for r in last):
            return  # Its last mention may have filled the batch, or been its last word.
        query = next(self.open_queries(), None)
        if query is None:
            raise AnswerError("the batch is complete; get the next one")
        if reply.document != query.document:
            raise AnswerError(f"the document being read is {self._texts[query.document].id}")
        if reply.answer in ("skip", "not-mention"):
            raise AnswerError("under whole-doc, mark mentions only, and `end` each document")
        if reply.span and query.after and reading_key(reply.span) <= reading_key(query.after):
            raise AnswerError(
                "mark mentions in reading order, and of two that start together the longer first"
            )
