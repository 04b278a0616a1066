"""Whether a reply fits its task."""

from coref.active.questions import SpanQuestion
from coref.annotation.events import AnyReply, PassageReply, Reply
from coref.annotation.marking import check_mark
from coref.annotation.progress import Progress
from coref.annotation.sharing import Work
from coref.document import reading_key
from coref.errors import AnswerError


def checked(progress: Progress, reply: AnyReply) -> AnyReply:
    """The reply as it is to be stored."""
    if not 0 <= reply.document < len(progress.pool):
        raise AnswerError("the project has no such document")
    if isinstance(reply, PassageReply):
        return _checked_passage(progress, reply)
    if reply.answer in ("skip", "end") and reply.antecedent is not None:
        raise AnswerError(f"`{reply.answer}` takes no antecedent")
    if (reply.answer == "end") != (reply.span is None):
        raise AnswerError("every answer but `end` needs its span")
    if is_mark(progress, reply):
        check_mark(Work(progress), reply)
        return reply
    if reply.task not in progress.ledger.listed:
        raise AnswerError("no batch has asked about that span")
    if reply.asked == reply.span:
        reply = reply.model_copy(update={"asked": None})
    if label := reply.label:
        SpanQuestion().check(label, progress.pool[reply.document])
    if reply.asked and reply.span:
        if not reply.links:
            raise AnswerError("only a mention can have its boundaries corrected")
        if reply.span[1] < reply.asked[0] or reply.asked[1] < reply.span[0]:
            raise AnswerError("the corrected span must share a word with the one that was asked")
    return reply


def is_mark(progress: Progress, reply: AnyReply) -> bool:
    is_unasked = isinstance(reply, Reply) and reply.task not in progress.ledger.listed
    return is_unasked and progress.by_document


def _checked_passage(progress: Progress, reply: PassageReply) -> PassageReply:
    task, length = reply.task, len(progress.pool[reply.document].words)
    is_known = task in progress.ledger.listed or task in progress.entries
    if not is_known and progress.by_document and not progress.is_closed(task):
        is_known = task in progress.passages_of(task.document, "passage")
    if task.kind == "span" or not is_known:
        raise AnswerError("no batch has asked about that passage")
    if task not in progress.entries and task.kind != "held-out" and progress.is_closed(task):
        raise AnswerError("that passage has since been labelled in another form, or held out")
    links = dict(reply.links if reply.answer == "confirmed" else ())
    if reply.answer == "confirmed" and len(links) < len(reply.links):
        raise AnswerError("a mention is given twice")
    for span, antecedent in links.items():
        for start, end in filter(None, (span, antecedent)):
            if not 0 <= start <= end < length:
                raise AnswerError(
                    f"[{start}, {end}] is not a span of the document's {length} words"
                )
        if not task.holds(span):
            raise AnswerError(f"the mention {list(span)} starts outside the passage")
        if antecedent and task.kind == "mentions":
            raise AnswerError("this passage takes mentions only, with no links")
        if antecedent and reading_key(antecedent) >= reading_key(span):
            raise AnswerError(f"the antecedent of {list(span)} must come before it")
        if antecedent and task.holds(antecedent) and antecedent not in links:
            raise AnswerError(f"the antecedent {list(antecedent)} is not among the mentions")
    earlier = getattr(progress.entries.get(task), "reply", None)
    return PassageReply(
        task=task,
        answer=reply.answer,
        links=tuple((span, links[span]) for span in sorted(links, key=reading_key)),
        read_up_to=getattr(earlier, "read_up_to", progress.reads_up_to(task)),
        seconds=reply.seconds,
    )
