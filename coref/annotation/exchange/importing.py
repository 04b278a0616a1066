"""Stores the replies that were read from a file: all of them, or none."""

from collections import defaultdict
from dataclasses import dataclass, field

from coref.annotation.checking import checked
from coref.annotation.progress import Progress
from coref.annotation.project import Project
from coref.annotation.storage.events import Event, Replies
from coref.annotation.tasks import Reply, Task, is_model
from coref.errors import AnswerError


@dataclass(frozen=True)
class FileReply:
    """A reply, with where it was found and who gave it."""

    position: int
    place: str
    """Such as `answers.jsonl, line 3`."""
    reply: Reply
    annotator: str


@dataclass
class Delivery:
    """What was read from a file or a folder."""

    given: list[FileReply] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)
    """The position of each line or file that could not be read, and why."""
    unanswered: int = 0
    is_unasked: bool = False
    """Whether it may have passages that no batch has listed."""


def store(project: Project, delivery: Delivery, replace: bool = False) -> int:
    """Store the replies that the project does not have yet, and return their number.

    With `replace`, they may change earlier ones. Raises `AnswerError` with every fault.
    """
    new: dict[tuple[Task, str], Reply] = {}

    def decide(progress: Progress) -> list[Event]:
        events: dict[tuple[str, bool], list[Reply]] = defaultdict(list)
        faults = list(delivery.faults)
        for each in delivery.given:
            reply, key = each.reply, (each.reply.task, each.annotator)
            try:
                if key in new and _said(new[key]) != _said(reply):
                    raise AnswerError("that was answered otherwise earlier in the file")
                earlier = _replaced_by(progress, each)
                if key in new or _said(reply) in map(_said, earlier):
                    continue
                if earlier and not replace:
                    raise AnswerError(
                        f"that was answered otherwise ({earlier[0].answer}); change it with "
                        "--replace"
                    )
                settles = bool(earlier) and progress.ledger.involves_others(*key)
                stored = checked(progress, reply, each.annotator, delivery.is_unasked)
                events[each.annotator, settles and not is_model(each.annotator)].append(stored)
                new[key] = reply
            except AnswerError as error:
                faults.append((each.position, f"{each.place}: {error}"))
        if faults:
            listed = "\n".join(fault for _, fault in sorted(faults))
            raise AnswerError(f"no answer was stored, because of these faults:\n{listed}")
        return [Replies(replies=tuple(r), annotator=a, settles=s) for (a, s), r in events.items()]

    project.record(decide)
    return len(new)


def _replaced_by(progress: Progress, given: FileReply) -> list[Reply]:
    """The replies that this one would change. Under a new name, it is a second opinion."""
    task, ledger = given.reply.task, progress.ledger
    if is_model(given.annotator):
        stored = ledger.by_models.get(given.annotator, {}).get(task)
        return [stored.reply] if stored else []
    if task in progress.model_labelled:
        return []
    own = ledger.opinions.get(task, {}).get(given.annotator)
    settled = ledger.settled.get(task)
    is_involved = own or not given.annotator or (settled and settled.annotator == given.annotator)
    if not (is_involved and task in progress.counted):
        return []
    return [progress.counted[task].reply, *([own.reply] if own else [])]


def _said(reply: Reply) -> object:
    return reply.answer, reply.links
