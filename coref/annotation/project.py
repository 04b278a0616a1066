"""A labelling project: its answers, and the turn from one cycle to the next."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from unicodedata import normalize

from coref.annotation import folder as files
from coref.annotation.batches import next_batch
from coref.annotation.checking import checked
from coref.annotation.events import (
    AnyReply,
    Batch,
    Claim,
    Event,
    Replies,
    StaleError,
    Task,
    Undo,
)
from coref.annotation.journal import Journal
from coref.annotation.progress import PROBE, Progress
from coref.annotation.sharing import Work
from coref.errors import AnswerError
from coref.formats import as_raw
from coref.models.sources import with_lineage
from coref.models.store import Origin, SavedModel, as_saved
from coref.storage import digest

if TYPE_CHECKING:
    from coref.annotation.assistant import Assistant

PAGE_SECONDS = 30 * 60
"""How long a task stays an annotator's after their page was last in view."""
FILE_SECONDS = 14 * 24 * 3600
LONGEST_NAME = 60


class Project:
    """Several threads and processes may use one at once."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.folder, self._device = folder, device
        self.texts = files.read_texts(folder, self.manifest)
        self.raw = cache(lambda document: as_raw(self.texts[document]))
        self._journal = Journal(folder / files.JOURNAL)
        self._progress: Progress | None = None
        self._assistant: tuple[int, Assistant] | None = None
        self._loading = threading.Lock()

    @property
    def manifest(self) -> files.Manifest:
        """Read afresh, since another command may have changed the plan."""
        return files.read_manifest(self.folder)

    @property
    def identity(self) -> str:
        """Differs between any two projects, even those of the same texts, and copies."""
        return digest(str(self.folder.resolve()), self.manifest.id, self.manifest.texts)

    @property
    def assistant(self) -> Assistant:
        """Loading it encodes the texts, if that has not been done."""
        from coref.annotation.assistant import Assistant

        progress = self.progress()
        with self._loading:
            if not self._assistant or self._assistant[0] != progress.ledger.plans:
                saved = files.read_models(self.folder, self.manifest)
                sources = {name: model.load(self._device) for name, model in saved.items()}
                given = progress.texts, len(self.texts), progress.plan.singletons
                self._assistant = progress.ledger.plans, Assistant(sources, *given)
            return self._assistant[1]

    def progress(self) -> Progress:
        events, manifest, known = self._journal.read(), self.manifest, self._progress
        if not known or len(known.events) != len(events) or known.plan != manifest:
            self._progress = known = Progress(events, self.texts, manifest)
        return known

    def record(self, decide: Callable[[Progress], Event | list[Event] | None]) -> None:
        """Store what is decided on while nobody else can change the project."""

        def decided() -> list[Event]:
            events = decide(self.progress()) or []
            if events and (manifest := self.manifest).format_version < files.FORMAT_VERSION:
                files.write_manifest(self.folder, manifest)
            return events if isinstance(events, list) else [events]

        self._journal.append(decided)

    def answer(
        self,
        reply: AnyReply,
        annotator: str = "",
        id: str | None = None,
        changes: int | None = None,
    ) -> None:
        """`changes` is the number of the answer that this replaces, as the annotator saw it.

        Where anybody else has answered the task, a change settles it.
        """

        def decide(progress: Progress) -> Replies | None:
            if id in progress.ledger.ids:
                return None
            task, ledger = reply.task, progress.ledger
            given = ledger.opinions.get(task, {})
            if changes is None:
                if annotator in given or (given and not annotator):
                    raise StaleError("that was answered already, in another tab or by a file")
            elif task not in progress.entries or progress.entries[task].number != changes:
                raise StaleError("that answer was changed meanwhile")
            settles = changes is not None and ledger.involves_others(task, annotator)
            replies = (checked(progress, reply),)
            return Replies(replies=replies, annotator=annotator, id=id, settles=settles)

        self.record(decide)

    def step(
        self,
        way: Literal["undo", "redo"],
        annotator: str = "",
        id: str | None = None,
        number: int | None = None,
    ) -> None:
        """Take back the annotator's last answer or change, or make it again.

        `number` is that of the answer which they believe this to be.
        """

        def decide(progress: Progress) -> Undo | None:
            if id in progress.ledger.ids:
                return None
            ledger = progress.ledger
            done = [entry for entry, _ in ledger.done[annotator][-1:]]
            if not (last := done if way == "undo" else ledger.undone[annotator][-1:]):
                raise AnswerError(f"there is nothing to {way}")
            if number not in (None, last[0].number):
                raise StaleError("you have answered since, in another tab or by a file")
            task = last[0].reply.task
            settled = ledger.settled.get(task)
            if way == "undo" and settled and settled is not last[0]:
                raise AnswerError("that answer has been settled since; change it in the list")
            if way == "redo":
                checked(progress, last[0].reply)
            return Undo(event=way, annotator=annotator, id=id, until=time.time() + PAGE_SECONDS)

        self.record(decide)

    def take(self, annotator: str, most: int | None, seconds: float) -> list[Task]:
        """The annotator's next tasks, which are then offered to nobody else for that long."""
        tasks: list[Task] = []

        def decide(progress: Progress) -> Claim | None:
            tasks.extend(islice(Work(progress).open_tasks(annotator), most))
            now, claims = time.time(), progress.ledger.claims
            due = [t for t in tasks if claims.get((t, annotator), 0) < now + seconds / 2]
            return (
                Claim(annotator=annotator, tasks=tuple(due), until=now + seconds) if due else None
            )

        self.record(decide)
        return tasks

    def release(self, annotator: str) -> int:
        """Give back what the annotator holds. Returns how many tasks that was."""
        tasks: list[Task] = []

        def decide(progress: Progress) -> Claim | None:
            tasks.extend(task for task, holder in Work(progress).claims if holder == annotator)
            return Claim(annotator=annotator, tasks=tuple(tasks), until=0) if tasks else None

        self.record(decide)
        return len(tasks)

    def advance(self, annotator: str = "") -> Progress:
        """If the batch has nothing more for the annotator, learn from it and store the next."""
        while True:
            work = Work(self.progress())
            if work.is_closed or any(work.open_tasks(annotator)):
                return work.progress
            self.record(partial(_if_still_due, next_batch(self.assistant, work, annotator)))

    def changed_sources(self, source: str | None = None) -> list[str]:
        """`source` is where the texts are now, if they have moved."""
        labelled = {task.document for task in self.progress().entries}
        source = source or self.manifest.source
        reading = self.manifest.format, self.manifest.text_column
        return files.changed_sources(source, self.texts, labelled, *reading)

    def adapted_model(self) -> SavedModel:
        """The source model, adapted to every label so far that is not held out."""
        progress = self.progress()
        name, model = self.assistant.learned(progress)
        parent = files.read_models(self.folder, self.manifest)[name]
        origin = Origin(
            trained_on="private", seed=progress.settings.seed, parent=parent.fingerprint
        )
        answers: Sequence = (*progress.answers.labels, *progress.answers.passages)
        labelled = [progress.texts[document] for document in {each.document for each in answers}]
        return as_saved(model, with_lineage(origin, parent, labelled))


def annotator_name(name: str) -> str:
    """As it is stored, so that `Ann ` and `ann` are one person.

    >>> annotator_name("  Ann   Lee ")
    'ann lee'
    """
    name = normalize("NFC", " ".join(name.split()).lower())
    if len(name) > LONGEST_NAME or not name.isprintable() or name == PROBE:
        raise AnswerError(f"an annotator's name is at most {LONGEST_NAME} printable characters")
    return name


def _if_still_due(batch: Batch, progress: Progress) -> Batch | None:
    """Answers and claims may come in while the model learns. Anything else means a new start."""
    since = progress.events[batch.seen :]
    return batch if all(isinstance(event, Replies | Claim) for event in since) else None
