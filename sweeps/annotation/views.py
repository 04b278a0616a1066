"""What the page is sent of a task, and of the answers so far."""

from typing import Any

from coref.annotation.agreement import agreement
from coref.annotation.entities import Entities, contradictions
from coref.annotation.events import AnyReply, PassageReply, Task
from coref.annotation.hints import adjustments, proposals, suggestions
from coref.annotation.ledger import Entry
from coref.annotation.project import Project
from coref.annotation.sharing import Work
from coref.document import Span
from coref.formats import RawText

QUOTED_WORDS = 12


def task_view(project: Project, task: Task, to_change: bool = False) -> dict[str, Any]:
    """A second annotator is not shown the first one's answer."""
    progress = project.progress()
    known = () if task.kind == "held-out" else Entities.around(progress, task).clusters
    view: dict[str, Any] = {
        "task": task,
        "name": project.texts[task.document].id,
        "known": known,
        "read_up_to": progress.reads_up_to(task),
    }
    if to_change:
        entry = progress.entries[task]
        others = progress.ledger.opinions.get(task, {}).values()
        view["changes"] = entry.number
        view["versions"] = [_version(each) for each in (entry, *others)]
    if task.kind == "span":
        view["suggestions"] = suggestions(project.assistant, progress, task, task.span)
        view["adjustments"] = adjustments(project.assistant, progress, task)
    elif not (to_change and progress.entries[task].reply.answer == "confirmed"):
        view["clusters"] = proposals(project.assistant, progress, task)
    else:
        view["clusters"] = view["versions"][0]["clusters"]
    return view


def document_view(raw: RawText) -> dict[str, Any]:
    """`gaps` holds what comes before each word, and then what follows the last."""
    edges = [0, *(edge for word in raw.characters for edge in word), len(raw.source)]
    gaps = [raw.source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return {"words": raw.words, "gaps": gaps}


def answers_view(project: Project, annotator: str) -> list[dict[str, Any]]:
    """The latest first. Those that the annotator is about to label too are left out."""
    progress = project.progress()
    agreed, hidden = (
        agreement(progress),
        {t for t, who in Work(progress).claims if who == annotator},
    )
    problems: dict[Task, list[str]] = {}
    for tasks, wording, spans in contradictions(progress):
        quotes = (quoted(project.raw(tasks[0].document), span) for span in spans)
        for task, problem in dict.fromkeys(tasks, wording.format(*quotes)).items():
            problems.setdefault(task, []).append(problem)
    rows = []
    for task, entry in progress.entries.items():
        given = progress.ledger.opinions.get(task, {})
        if task.document < len(project.texts) and (task not in hidden or annotator in given):
            rows.append(
                {
                    "task": task,
                    "name": project.texts[task.document].id,
                    "says": in_words(project, entry.reply),
                    "annotators": [*given] or [entry.annotator],
                    "cycle": entry.cycle,
                    "problems": problems.get(task, []),
                    "disputed": bool(agreed and task in agreed.unsettled),
                }
            )
    return rows[::-1]


def in_words(project: Project, reply: AnyReply) -> str:
    raw = project.raw(reply.document)
    if isinstance(reply, PassageReply):
        what = "held-out passage" if reply.task.kind == "held-out" else "passage"
        done = (
            "skipped"
            if reply.answer == "skip"
            else f"{reply.size} mention" + "s" * (reply.size != 1)
        )
        return f"The {what} {quoted(raw, reply.task.span)}: {done}"
    if not reply.span:
        return f"The end of {raw.id}"
    said = {"not-mention": "not a mention", "first-mention": "a first mention", "skip": "skipped"}
    answer = said.get(reply.answer) or f"linked to {quoted(raw, reply.antecedent or reply.span)}"
    corrected = f" (adjusted from {quoted(raw, reply.asked)})" if reply.asked else ""
    return f"{quoted(raw, reply.span)}{corrected}: {answer}"


def quoted(raw: RawText, span: Span) -> str:
    end = min(span[1], span[0] + QUOTED_WORDS - 1)
    words = " ".join(raw.source[slice(*raw.stretch((span[0], end)))].split())
    return f"“{words}{'…' * (end < span[1])}”"


def _version(entry: Entry) -> dict[str, Any]:
    reply = entry.reply
    clusters = {"clusters": reply.clusters} if isinstance(reply, PassageReply) else {}
    return {
        "annotator": entry.annotator,
        "reply": reply.model_dump(exclude={"seconds"}),
        **clusters,
    }
