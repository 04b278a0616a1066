"""A labelling project: hands out its tasks, stores their replies, and moves to the next cycle."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from unicodedata import normalize

from coref.annotation.backlog import Backlog
from coref.annotation.batches import next_batch
from coref.annotation.checking import checked
from coref.annotation.measuring.accuracy import measurement
from coref.annotation.measuring.verdict import SOURCE, recipe_named, verdict
from coref.annotation.progress import PROBE, Progress
from coref.annotation.storage import folder as files
from coref.annotation.storage.events import Batch, Claim, Event, Replies, Undo
from coref.annotation.storage.source_files import changed_sources
from coref.annotation.tasks import MODEL, Reply, Task, is_model
from coref.errors import AnswerError, CorefsweepError
from coref.formats import as_raw
from coref.models.sources import with_lineage
from coref.models.store import Origin, SavedModel, as_saved
from coref.storage import digest

if TYPE_CHECKING:
    from coref.annotation.assistant import Assistant

logger = logging.getLogger(__name__)

PAGE_SECONDS = 30 * 60
"""How long a task stays an annotator's after their page was last in view."""
FILE_SECONDS = 14 * 24 * 3600
"""How long it stays theirs if it went out as a file."""
LONGEST_NAME, LONGEST_MODEL_NAME = 60, 300


class StaleError(CorefsweepError):
    """The project has moved on since the caller last looked."""


class Project:
    """The project in a folder. Several threads and processes may use it at once."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.folder, self._device = folder, device
        self.texts = files.read_texts(folder, self.manifest)
        self.raw = cache(lambda document: as_raw(self.texts[document]))
        self._journal = files.open_journal(folder, self.texts)
        self._progress: Progress | None = None
        self._assistant: tuple[int, Assistant] | None = None
        self._loading = threading.Lock()

    @property
    def manifest(self) -> files.Manifest:
        """The manifest, read afresh, since another command may have changed the plan."""
        return files.read_manifest(self.folder)

    @property
    def identity(self) -> str:
        """A hash that differs between any two projects, even between copies of one."""
        return digest(str(self.folder.resolve()), self.manifest.id, self.manifest.texts)

    @property
    def assistant(self) -> Assistant:
        """The project's models. The first use loads them, and encodes any texts not yet cached."""
        from coref.annotation.assistant import Assistant

        progress = self.progress()
        with self._loading:
            if not self._assistant or self._assistant[0] != progress.ledger.plans:
                saved = files.read_models(self.folder, self.manifest)
                sources = {name: model.load(self._device) for name, model in saved.items()}
                self._assistant = progress.ledger.plans, Assistant(sources, progress)
            return self._assistant[1]

    def progress(self) -> Progress:
        """The project's state now."""
        events, manifest, known = self._journal.read(), self.manifest, self._progress
        if not known or len(known.events) != len(events) or known.setup != manifest:
            self._progress = known = Progress(events, self.texts, manifest)
        return known

    def record(self, decide: Callable[[Progress], Event | list[Event] | None]) -> None:
        """Call `decide` while nobody else can change the project, and store what it returns."""

        def decided() -> list[Event]:
            events = decide(self.progress()) or []
            return events if isinstance(events, list) else [events]

        self._journal.append(decided)

    def answer(
        self,
        reply: Reply,
        annotator: str = "",
        id: str | None = None,
        changes: int | None = None,
    ) -> None:
        """Store a reply, unless one with this `id` is there. Raises `AnswerError` or `StaleError`.

        `changes` is the number of the reply that this replaces, as the annotator saw it. Where
        anybody else has answered the task, a change settles it.
        """

        def decide(progress: Progress) -> Replies | None:
            if id in progress.ledger.ids:
                return None
            task, ledger = reply.task, progress.ledger
            given = ledger.opinions.get(task, {})
            if is_model(annotator):
                if task in ledger.by_models.get(annotator, ()):
                    return None
            elif changes is None:
                if annotator in given or (given and not annotator):
                    raise StaleError("that was answered already, in another tab or by a file")
            elif task not in progress.counted or progress.counted[task].number != changes:
                raise StaleError("that answer was changed meanwhile")
            settles = changes is not None and ledger.involves_others(task, annotator)
            replies = (checked(progress, reply, annotator),)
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

        `number` is that of the reply which they believe this to be. Raises as `answer` does.
        """

        def decide(progress: Progress) -> Undo | None:
            if id in progress.ledger.ids:
                return None
            ledger = progress.ledger
            if not (last := ledger.last_step(way, annotator)):
                raise AnswerError(f"there is nothing to {way}")
            if number not in (None, last.number):
                raise StaleError("you have answered since, in another tab or by a file")
            if way == "redo":
                checked(progress, last.reply)
            elif ledger.settled.get(last.reply.task, last) is not last:
                raise AnswerError("that answer has been settled since; change it in the list")
            return Undo(event=way, annotator=annotator, id=id, until=time.time() + PAGE_SECONDS)

        self.record(decide)

    def take(
        self, annotator: str, most: int | None, seconds: float, review: Sequence[Task] = ()
    ) -> list[Task]:
        """Give an annotator their next tasks, and offer those to nobody else for `seconds`.

        With model-labelled passages to `review`, the tasks are as `Backlog.reviews` gives them.
        """
        tasks: list[Task] = []

        def decide(progress: Progress) -> Claim | None:
            backlog = Backlog(progress)
            free = backlog.reviews(annotator, review) if review else backlog.open_tasks(annotator)
            tasks.extend(islice(free, most))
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
            tasks.extend(task for task, holder in Backlog(progress).claims if holder == annotator)
            return Claim(annotator=annotator, tasks=tuple(tasks), until=0) if tasks else None

        self.record(decide)
        return len(tasks)

    def advance(self, annotator: str = "") -> Progress:
        """If the batch has nothing more for the annotator, learn from it and store the next."""
        while True:
            backlog = Backlog(self.progress())
            if backlog.is_closed or any(backlog.open_tasks(annotator)):
                return backlog.progress
            self.record(partial(_if_still_due, next_batch(self.assistant, backlog, annotator)))

    def changed_sources(self, source: str | None = None) -> list[str]:
        """The labelled documents whose files differ now. `source` is their place, if it moved."""
        labelled = {task.document for task in self.progress().counted}
        source = source or self.manifest.source
        reading = self.manifest.format, self.manifest.text_column
        return changed_sources(source, self.texts, labelled, *reading)

    def adapted_model(self) -> SavedModel:
        """The model of the project's own recipe. Warns if the verdict is to keep the source."""
        progress = self.progress()
        if verdict(measurement(progress)) == "source":
            logger.warning(
                "the adapted model of %s does worse than its source on held-out passages; "
                "`corefsweep project model` saves the best one",
                self.folder,
            )
        return self.model_by(progress.settings.fine_tuning.method)

    def model_by(self, recipe: str) -> SavedModel:
        """The source, adapted to every label that is not held out. `SOURCE` leaves it as it is."""
        progress = self.progress()
        tuning = None if recipe == SOURCE else recipe_named(progress, recipe)
        loop = self.assistant.loop(progress, tuning)
        parent = files.read_models(self.folder, self.manifest)[loop.source]
        if not tuning:
            return parent
        origin = Origin(trained_on="private", seed=loop.settings.seed, parent=parent.fingerprint)
        labelled = [progress.texts[document] for document in loop.answers.documents]
        return as_saved(loop.model, with_lineage(origin, parent, labelled))


def annotator_name(name: str) -> str:
    """A name as it is stored, so that `Ann ` and `ann` are one person.

    >>> annotator_name("  Ann   Lee ")
    'ann lee'
    """
    name = normalize("NFC", " ".join(name.split()).lower())
    longest = LONGEST_MODEL_NAME if is_model(name) else LONGEST_NAME
    if len(name) > longest or not name.isprintable() or name == PROBE:
        raise AnswerError(f"an annotator's name is at most {longest} printable characters")
    if name == MODEL:
        raise AnswerError("the model needs a name")
    return name


def _if_still_due(batch: Batch, progress: Progress) -> Batch | None:
    """Keep a batch if nothing but replies and claims came in while its model learned."""
    since = progress.events[batch.seen :]
    return batch if all(isinstance(event, Replies | Claim) for event in since) else None
