"""Opens the projects of formats 1 and 2.

Their manifests left some values out. And under `whole-doc`, a file could give *marks*: a reply for
each mention in reading order, and the answer `end` for the rest of a document.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from coref.active.answers import WordSet
from coref.active.questions import PassageQuestion
from coref.annotation.storage.events import ProjectError
from coref.annotation.tasks import Task
from coref.document import Text
from coref.migrations import completed_trial
from coref.storage import atomic_path

logger = logging.getLogger(__name__)

Stored = dict[str, Any]

BACKUP = "journal-with-marks.jsonl"
_OMITTED = {"singletons": True, "entities": "all", "held_out": 0.0, "overlap": 0.0, "id": ""}


def completed_manifest(stored: Stored) -> Stored:
    """A manifest's JSON, with the values that were meant where it has none."""
    return _OMITTED | stored | {"settings": completed_trial(stored["settings"])}


def convert_marks(path: Path, texts: Sequence[Text]) -> None:
    """Rewrite a journal that has marks, with confirmed passages in their place."""
    try:
        if _converted(path.read_bytes(), texts) is None:
            return
        with FileLock(path.with_suffix(".lock")):
            content = path.read_bytes()  # Another process may have come first.
            if (converted := _converted(content, texts)) is None:
                return
            path.with_name(BACKUP).write_bytes(content)
            with atomic_path(path) as temporary:
                temporary.write_bytes(converted)
    except OSError as error:
        raise ProjectError(f"cannot upgrade {path}: {error.strerror}") from error
    except (LookupError, TypeError, ValueError) as error:
        raise ProjectError(f"{path} is damaged; restore the file") from error
    logger.warning(
        "the mentions that %s had in reading order are now confirmed passages; the earlier file is "
        "kept as %s",
        *(path, BACKUP),
    )


def _converted(content: bytes, texts: Sequence[Text]) -> bytes | None:
    """None if the journal has no marks. A last line that was cut short is left as it is."""
    whole, _, last = content.rpartition(b"\n")
    stored = [json.loads(line) for line in whole.splitlines() if line.strip()]
    with suppress(ValueError):
        stored, last = [*stored, json.loads(last)], b""
    if (events := _without_marks(stored, texts)) == stored:
        return None
    return "".join(f"{json.dumps(event)}\n" for event in events).encode() + last


class _Given(NamedTuple):
    """A reply as it was stored, with the event that last made it count."""

    number: int
    annotator: str
    cycle: int
    reply: Stored
    is_mark: bool
    settles: bool


def _without_marks(stored: list[Stored], texts: Sequence[Text]) -> list[Stored]:
    """The events with passages for marks. Each keeps its number, by which batches refer to it."""
    events = [_with_whole_passages(event) for event in stored]
    standing = _take_out_marks(events)
    # A passage's own reply overruled any marks in it, as did setting it aside for measuring.
    probe, batch = (_last(events, name) for name in ("probe", "batch"))
    others = [x.reply for x in standing] + probe.get("replies", []) + batch.get("predictions", [])
    overruling = [each["task"] for each in others if "task" in each] + probe.get("repeated", [])
    claimed = [task for event in events if event["event"] == "claim" for task in event["tasks"]]
    marks = defaultdict(list)
    for mark in (each for each in standing if each.is_mark):
        marks[mark.reply["document"]].append(mark)
    for document, own in marks.items():
        passages = _as_passages(own, texts[document], _words(overruling, document))
        for number, reply in passages:
            # Marks went around a passage that someone else held, so it was not read.
            if reply["links"] or not Task(*reply["task"]).words & _words(claimed, document):
                events[number]["replies"].append(reply)
    return events


def _take_out_marks(events: list[Stored]) -> list[_Given]:
    """Empty the events of marks and of their undoing, and return all the replies that stand."""
    done: dict[str, list[_Given]] = defaultdict(list)
    undone: dict[str, list[_Given]] = defaultdict(list)
    redone: dict[int, Stored] = {}
    asked: set[tuple[int, ...]] = set()
    cycle, unbegun, has_marks = 0, None, False
    for number, event in enumerate(events):
        kind, name = event["event"], event.get("annotator", "")
        emptied = {"event": "replies", "annotator": name, "replies": []}
        if kind == "batch":
            asked.update(map(tuple, event.get("queries", ())))
            cycle, unbegun = cycle + 1, number
        elif kind == "probe":
            asked.update(map(_place, event["replies"]))
        elif kind == "replies":
            settles = event.get("settles", False)
            given = [
                _Given(number, name, cycle, x, "task" not in x and _place(x) not in asked, settles)
                for x in event["replies"]
            ]
            done[name] += given
            events[number] = event | {"replies": [x.reply for x in given if not x.is_mark]}
            unbegun, has_marks = None, has_marks or any(x.is_mark for x in given)
        elif kind == "undo":
            undone[name].append(last := done[name].pop())
            if last.is_mark:
                events[number] = emptied
                if unbegun:  # That batch was chosen in the light of the mark.
                    events[unbegun], unbegun = emptied | {"replies": []}, None
        elif kind == "redo":
            done[name].append(last := undone[name].pop()._replace(number=number, cycle=cycle))
            replies = [] if last.is_mark else [last.reply]
            redone[number], unbegun = emptied | {"replies": replies, "settles": last.settles}, None
    # An emptied event ends what can be redone, so each redo becomes the reply that it stood for.
    for number, event in redone.items() if has_marks else ():
        events[number] = event
    return sorted((x for own in done.values() for x in own), key=lambda x: x.number)


def _as_passages(
    marks: Sequence[_Given], text: Text, overruled: WordSet
) -> Iterator[tuple[int, Stored]]:
    """Yield passage replies for one document's marks, each with the number of its event.

    A reply ends with a passage, or where the marks of one person in one cycle stopped.
    """
    passage_of = {w: a for a, b in PassageQuestion().cut(text) for w in range(a, b + 1)}
    spans = [mark.reply for mark in marks if mark.reply.get("span")]
    first = 0
    for _, turn in groupby(marks, key=lambda mark: (mark.cycle, mark.annotator)):
        *_, last = turn
        stop = last.reply["span"][0] + 1 if last.reply.get("span") else len(text.words)
        free = [word for word in range(first, stop) if word not in overruled]
        # Consecutive words keep the same distance from their positions in `free`.
        for _, run in groupby(enumerate(free), key=lambda x: (passage_of[x[1]], x[1] - x[0])):
            words = [word for _, word in run]
            task = Task(last.reply["document"], words[0], words[-1], "passage")
            own = [reply for reply in spans if task.holds(reply["span"])]
            links = [[reply["span"], reply.get("antecedent")] for reply in own]
            seconds = sum(reply.get("seconds") or 0 for reply in own) or None
            reply = {"task": task, "answer": "confirmed", "links": links, "seconds": seconds}
            yield last.number, reply | {"read_up_to": True}
        first = stop


def _with_whole_passages(event: Stored) -> Stored:
    """A probe from a project with marks had passages that were read only up to a `last` span."""

    def shortened(reply: Stored) -> Stored:
        document, start, _, kind = reply["task"]
        kept = {key: value for key, value in reply.items() if key != "last"}
        return kept | {"task": [document, start, reply["last"][0], kind]}

    if event["event"] != "probe":
        return event
    return event | {"replies": [shortened(x) if x.get("last") else x for x in event["replies"]]}


def _place(reply: Stored) -> tuple[int, ...]:
    """(document, start, end) of the span that a reply answers."""
    return reply.get("document", -1), *(reply.get("asked") or reply.get("span") or ())


def _last(events: Sequence[Stored], kind: str) -> Stored:
    return next((event for event in reversed(events) if event["event"] == kind), {})


def _words(tasks: Sequence[list[Any]], document: int) -> WordSet:
    words = WordSet()
    for task in (Task(*each) for each in tasks if each[0] == document):
        words |= task.words
    return words
