"""Checks that a reply fits a task of the project, before it is stored."""

from coref.active.questions import SpanQuestion
from coref.active.questions.kind import check_link
from coref.annotation.progress import Progress
from coref.annotation.tasks import PassageReply, Reply, SpanReply, is_model
from coref.document import reading_key
from coref.errors import AnswerError


def checked(progress: Progress, reply: Reply, annotator: str = "", unasked: bool = False) -> Reply:
    """Return the reply as it is to be stored, or raise `AnswerError`.

    A passage that no batch has listed is taken from a model, or if it comes `unasked`.
    """
    if not 0 <= reply.document < len(progress.pool):
        raise AnswerError("the project has no such document")
    if isinstance(reply, SpanReply):
        if is_model(annotator):
            raise AnswerError("a model answers passages, and not single spans")
        return _checked_span(progress, reply)
    return _checked_passage(progress, reply, unasked or is_model(annotator))


def _checked_span(progress: Progress, reply: SpanReply) -> SpanReply:
    if reply.task not in progress.ledger.listed:
        raise AnswerError("no batch has asked about that span")
    if reply.asked == reply.span:
        reply = reply.model_copy(update={"asked": None})
    if label := reply.label:
        SpanQuestion().check(label, progress.pool[reply.document])
    elif reply.antecedent:
        raise AnswerError("`skip` takes no antecedent")
    if reply.asked and not reply.links:
        raise AnswerError("only a mention can have its boundaries corrected")
    if reply.span[1] < reply.task.start or reply.task.end < reply.span[0]:
        raise AnswerError("the corrected span must share a word with the one that was asked")
    return reply


def _checked_passage(progress: Progress, reply: PassageReply, unasked: bool) -> PassageReply:
    task, earlier = reply.task, progress.counted.get(reply.task)
    is_known = task in progress.ledger.listed
    if not is_known and unasked:
        is_inside = 0 <= task.start <= task.end < len(progress.pool[task.document].words)
        is_known = is_inside if task.kind == "passage" else task in progress.reserved
    elif not is_known and progress.by_document:
        is_known = task in progress.unlabelled_passages(task.document)
    if task.kind == "span" or not is_known:
        raise AnswerError("no batch has asked about that passage")
    if not earlier and task.kind != "held-out" and progress.is_closed(task):
        raise AnswerError("that passage has since been labelled in another form, or held out")
    links = dict(reply.links if reply.answer == "confirmed" else ())
    if reply.answer == "confirmed" and len(links) < len(reply.links):
        raise AnswerError("a mention is given twice")
    for span, antecedent in links.items():
        check_link(span, antecedent, progress.pool[task.document])
        if not task.holds(span):
            raise AnswerError(f"the mention {list(span)} starts outside the passage")
        if antecedent and task.kind == "mentions":
            raise AnswerError("this passage takes mentions only, with no links")
        if antecedent and task.holds(antecedent) and antecedent not in links:
            raise AnswerError(f"the antecedent {list(antecedent)} is not among the mentions")
    read_up_to = progress.reads_up_to(task)
    if reply.searched_from:
        read_up_to = False
    elif earlier and isinstance(earlier.reply, PassageReply) and not is_model(earlier.annotator):
        read_up_to = earlier.reply.read_up_to  # The plan may have changed since.
    ordered = tuple((span, links[span]) for span in sorted(links, key=reading_key))
    return reply.model_copy(update={"links": ordered, "read_up_to": read_up_to})
