"""Under `whole-doc`, a file may mark mentions in reading order, as the simulation does."""

import math
from collections.abc import Iterator

from coref.active.questions import DocumentQuestion
from coref.annotation.events import Reply
from coref.annotation.sharing import Work
from coref.document import Span, reading_key
from coref.errors import AnswerError


def marks_left(work: Work) -> int:
    """In the batch, and in a budget that may have been lowered since."""
    meter, costs = work.committed, work.progress.settings.costs
    price = costs.mention_seconds / 3600 if work.progress.settings.hours else 1
    return max(0, min(work.room, math.ceil(meter.left / price)))


def open_documents(work: Work) -> Iterator[tuple[int, Span | None]]:
    """Those that the batch may take, each with the last span that has been read."""
    progress = work.progress
    for first, *_ in work.documents_to_read() if marks_left(work) else ():
        passed = [(first.start - 1, first.start - 1)] if first.start else []
        passed += filter(None, [progress.marked_up_to.get(first.document)])
        yield first.document, max(passed, key=reading_key, default=None)


def check_mark(work: Work, reply: Reply) -> None:
    progress = work.progress
    if label := reply.label:
        DocumentQuestion().check(label, progress.pool[reply.document])
    last = [e.reply for e in progress.ledger.marks[-1:] if e.cycle == len(progress.cycles)]
    if reply.answer == "end" and any(r.size and r.document == reply.document for r in last):
        return  # Its last mention may have filled the batch, or been its last word.
    if not (waiting := next(open_documents(work), None)):
        raise AnswerError("the batch is complete; get the next one")
    document, after = waiting
    if reply.document != document:
        raise AnswerError(f"the document being read is {progress.pool[document].id}")
    if reply.answer in ("skip", "not-mention") or reply.asked:
        raise AnswerError("under whole-doc, mark mentions only, and `end` each document")
    if reply.span and after and reading_key(reply.span) <= reading_key(after):
        raise AnswerError("that place has been read already; correct it on the page")
