"""What the page is sent of a task, and of the answers so far."""

from typing import Any, Literal

from analysis.names import counted
from coref.annotation.backlog import Backlog
from coref.annotation.entities import Entities, contradictions
from coref.annotation.hints import adjustments, proposals, suggestions
from coref.annotation.measuring.agreement import agreement
from coref.annotation.progress import Progress
from coref.annotation.project import Project
from coref.annotation.storage.ledger import StoredReply
from coref.annotation.tasks import PassageReply, Reply, Task
from coref.document import Span
from coref.formats import RawText

QUOTED_WORDS = 12


def task_view(project: Project, task: Task, to_change: bool = False) -> dict[str, Any]:
    """A task with its hints. Earlier replies are shown only when one is `to_change`."""
    progress = project.progress()
    known = () if task.kind == "held-out" else Entities.around(progress, task).clusters
    view: dict[str, Any] = {
        "task": task,
        "name": project.texts[task.document].id,
        "known": known,
        "labelled_by": task in progress.model_labelled and progress.counted[task].annotator,
        "read_up_to": progress.reads_up_to(task),
    }
    if to_change:
        stored = progress.counted[task]
        others = progress.ledger.opinions.get(task, {}).values()
        view["changes"] = stored.number
        view["versions"] = [_version(project, each) for each in (stored, *others)]
        view |= _standing(progress, task)
    if task.kind == "span":
        span = view["versions"][0]["reply"]["span"] if to_change else task.span
        view["suggestions"] = suggestions(project.assistant, progress, task, span)
        view["adjustments"] = adjustments(project.assistant, progress, task)
    elif not (to_change and progress.counted[task].reply.answer == "confirmed"):
        view["clusters"] = proposals(project.assistant, progress, task)
    else:
        view["clusters"] = view["versions"][0]["clusters"]
    return view


def document_view(raw: RawText) -> dict[str, Any]:
    """A document's words, and the `gaps` before each word and after the last."""
    edges = [0, *(edge for word in raw.characters for edge in word), len(raw.source)]
    gaps = [raw.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return {"words": raw.words, "gaps": gaps}


def answers_view(project: Project, annotator: str) -> list[dict[str, Any]]:
    """The list of answers, latest first, without those that the annotator is about to repeat."""
    progress = project.progress()
    problems = problems_by_task(project)
    hidden = {task for task, holder in Backlog(progress).claims if holder == annotator}
    rows = []
    for task, stored in progress.counted.items():
        given = progress.ledger.opinions.get(task, {})
        if task.document < len(project.texts) and (task not in hidden or annotator in given):
            rows.append(
                {
                    "task": task,
                    "name": project.texts[task.document].id,
                    "says": in_words(project, stored.reply),
                    "annotators": [*given] or [stored.annotator],
                    "cycle": stored.cycle,
                    "model_labelled": task in progress.model_labelled,
                    "problems": problems.get(task, []),
                    **_standing(progress, task),
                }
            )
    return rows[::-1]


def step_view(
    project: Project, way: Literal["undo", "redo"], annotator: str
) -> dict[str, Any] | None:
    """The reply that the annotator would undo or redo next, if there is one."""
    if not (stored := project.progress().ledger.last_step(way, annotator)):
        return None
    return {
        "number": stored.number,
        "task": stored.reply.task,
        "says": in_words(project, stored.reply),
        "clusters": getattr(stored.reply, "clusters", None),
    }


def problems_by_task(project: Project) -> dict[Task, list[str]]:
    """A sentence for each contradiction that a task's reply takes part in."""
    problems: dict[Task, list[str]] = {}
    for tasks, wording, spans in contradictions(project.progress()):
        problem = wording.format(*(_quoted(project.raw(tasks[0].document), s) for s in spans))
        for task in set(tasks):
            problems.setdefault(task, []).append(problem)
    return problems


def in_words(project: Project, reply: Reply) -> str:
    """A reply in one line, with the words that it is about."""
    raw = project.raw(reply.document)
    if isinstance(reply, PassageReply):
        what = "held-out passage" if reply.task.kind == "held-out" else "passage"
        return f"The {what} {_quoted(raw, reply.task.span)}: {_outcome(reply)}"
    said = {"not-mention": "not a mention", "first-mention": "a first mention", "skip": "skipped"}
    answer = said.get(reply.answer) or f"linked to {_quoted(raw, reply.antecedent or reply.span)}"
    corrected = f" (adjusted from {_quoted(raw, reply.asked)})" if reply.asked else ""
    return f"{_quoted(raw, reply.span)}{corrected}: {answer}"


def _quoted(raw: RawText, span: Span) -> str:
    """A span's words in quotation marks. A long one loses its middle, so both its ends show."""
    (start, end), half = span, QUOTED_WORDS // 2
    ends = [(start, start + half - 1), (end - half + 1, end)]
    parts = (
        raw.source[slice(*raw.stretch(x))] for x in (ends if end - start > 2 * half else [span])
    )
    return f"“{' '.join(' … '.join(parts).split())}”"


def _outcome(reply: PassageReply) -> str:
    return "skipped" if reply.answer == "skip" else counted(reply.size, "mention")


def _standing(progress: Progress, task: Task) -> dict[str, bool]:
    agreed = agreement(progress)
    return {
        "disputed": bool(agreed and task in agreed.unsettled),
        "settled": task in progress.ledger.settled,
    }


def _version(project: Project, stored: StoredReply) -> dict[str, Any]:
    reply = stored.reply
    clusters = {"clusters": reply.clusters} if isinstance(reply, PassageReply) else {}
    return {
        "annotator": stored.annotator,
        "says": _outcome(reply) if isinstance(reply, PassageReply) else in_words(project, reply),
        "reply": reply.model_dump(exclude={"seconds"}),
        **clusters,
    }
