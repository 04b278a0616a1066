"""Storing the answers of a file: all of them, or none."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from coref.annotation.checking import checked, is_mark
from coref.annotation.events import AnyReply, Event, Replies, Reply, Task
from coref.annotation.marking import open_documents
from coref.annotation.progress import Progress
from coref.annotation.project import Project
from coref.annotation.sharing import Work
from coref.document import reading_key
from coref.errors import AnswerError

logger = logging.getLogger(__name__)

LONGEST_GAP = 100
"""More words than this with no mention, before a document's `end`, were probably not read."""


@dataclass(frozen=True)
class Given:
    position: int
    place: str
    """Such as `answers.jsonl, line 3`."""
    reply: AnyReply
    annotator: str


@dataclass
class Delivery:
    """What was read from a file or a folder."""

    given: list[Given] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)
    unanswered: int = 0
    new: int = 0
    known: int = 0


def store(project: Project, delivery: Delivery, replace: bool = False) -> None:
    """Counts what was new and what known. With `replace`, an answer may change an earlier one."""

    def decide(progress: Progress) -> list[Event]:
        events: dict[tuple[str, bool], list[AnyReply]] = defaultdict(list)
        in_file: dict[tuple[Task, str], AnyReply] = {}
        marks: list[Event] = []
        for each in _in_order(progress, delivery.given):
            reply, key = each.reply, (each.reply.task, each.annotator)
            try:
                if key in in_file and _said(in_file[key]) != _said(reply):
                    raise AnswerError("that was answered otherwise earlier in the file")
                earlier = _earlier(progress, each)
                if key in in_file or _said(reply) in map(_said, earlier):
                    delivery.known += 1
                    continue
                if earlier and (not replace or is_mark(progress, reply)):
                    how = "on the page" if is_mark(progress, reply) else "with --replace"
                    raise AnswerError(
                        f"that was answered otherwise ({earlier[0].answer}); change it {how}"
                    )
                if is_mark(progress, reply):
                    now = Progress([*progress.events, *marks], progress.pool, progress.plan)
                    marks.append(Replies(replies=(checked(now, reply),), annotator=each.annotator))
                    _warn_of_unread_text(now, each)
                else:
                    settles = bool(earlier) and progress.ledger.involves_others(*key)
                    fitting = checked(progress, reply)
                    events[each.annotator, settles].append(fitting)
                in_file[key] = reply
            except AnswerError as error:
                delivery.faults.append((each.position, f"{each.place}: {error}"))
        if delivery.faults:
            listed = "\n".join(fault for _, fault in sorted(delivery.faults))
            raise AnswerError(f"no answer was stored, because of these faults:\n{listed}")
        delivery.new = len(in_file)
        rest = (Replies(replies=tuple(r), annotator=a, settles=s) for (a, s), r in events.items())
        return [*marks, *rest]

    project.record(decide)


def _earlier(progress: Progress, given: Given) -> list[AnyReply]:
    """What this would change. Under a new name, it is a second opinion and changes nothing."""
    task, ledger = given.reply.task, progress.ledger
    if is_mark(progress, given.reply):
        return [entry.reply for entry in ledger.marks if entry.reply.task == task]
    own = ledger.opinions.get(task, {}).get(given.annotator)
    settled = ledger.settled.get(task)
    is_involved = own or not given.annotator or (settled and settled.annotator == given.annotator)
    if not (is_involved and progress.is_answered(task)):
        return []
    return [progress.entries[task].reply, *([own.reply] if own else [])]


def _said(reply: AnyReply) -> object:
    return reply.answer, reply.links


def _in_order(progress: Progress, given: Sequence[Given]) -> list[Given]:
    """Marks go document by document in reading order, however the file has them."""
    marks = [each for each in given if is_mark(progress, each.reply)]
    waiting = [document for document, _ in open_documents(Work(progress))] if marks else []
    turn = {document: position for position, document in enumerate(waiting)}

    def order(each: Given) -> tuple[int, bool, tuple[int, int]]:
        reply = each.reply
        return turn.get(reply.document, -1), reply.answer == "end", reading_key(reply.task.span)

    return [*sorted(marks, key=order), *(x for x in given if not is_mark(progress, x.reply))]


def _warn_of_unread_text(progress: Progress, given: Given) -> None:
    if isinstance(given.reply, Reply) and given.reply.answer == "end":
        document = given.reply.document
        last = progress.marked_up_to.get(document, (-1, -1))[1]
        if (gap := len(progress.pool[document].words) - 1 - last) > LONGEST_GAP:
            logger.warning(
                "%s: `end` teaches the model that the last %d words have no mention; if they were "
                "not read, skip their passages in the page's list of answers",
                *(given.place, gap),
            )
