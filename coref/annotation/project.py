"""A labelling project: its answers, and the turn from one cycle to the next."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from coref.annotation import folder as files
from coref.annotation.events import Replies, Reply, StaleError, Undo
from coref.annotation.journal import Journal
from coref.annotation.progress import Progress
from coref.errors import AnswerError
from coref.models.sources import with_lineage
from coref.models.store import Origin, read_model, save_model

if TYPE_CHECKING:
    from coref.annotation.assistant import Assistant


class Project:
    """Each change names the revision that its caller saw, and is refused unless it is the last."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.folder, self._device = folder, device
        self.texts = files.read_texts(folder, self.manifest)
        self._journal = Journal(folder / files.JOURNAL)
        self._source = read_model(folder / files.SOURCE_MODEL)

    @property
    def manifest(self) -> files.Manifest:
        """Read afresh, since another command may have changed the budget."""
        return files.read_manifest(self.folder)

    @cached_property
    def assistant(self) -> Assistant:
        """Loading it encodes the texts, if that has not been done."""
        from coref.annotation.assistant import Assistant

        return Assistant(self._source.load(self._device), self.texts)

    def progress(self) -> Progress:
        return Progress(self._journal.read(), self.texts, self.manifest.settings)

    def answer(self, replies: Sequence[Reply], revision: int) -> None:
        """All are stored, or none."""
        progress = self._at(revision)
        for reply in replies:
            progress.accept(reply)
        self._journal.append(Replies(replies=tuple(replies)), revision)

    def undo(self, revision: int) -> None:
        """Take back the last answer, even from the cycle before."""
        if not self._at(revision).replies:
            raise AnswerError("there is nothing to undo")
        self._journal.append(Undo(), revision)

    def advance(self) -> Progress:
        """If the batch is complete, learn from it and store the next."""
        while not (progress := self.progress()).is_finished and not any(progress.open_queries()):
            with suppress(StaleError):
                self._journal.append(self.assistant.next_batch(progress), progress.revision)
        return progress

    def changed_sources(self, source: str | None = None) -> list[str]:
        """`source` is where the texts are now, if they have moved."""
        labelled = {reply.document for reply in self.progress().replies}
        source = source or self.manifest.source
        return files.changed_sources(source, self.texts, labelled, self.manifest.format)

    def save_model(self, path: Path) -> None:
        """The source model, adapted to every label so far."""
        model = self.assistant.model(self.progress())
        seed, parent = self.manifest.settings.seed, self._source.fingerprint
        origin = Origin(trained_on="private", seed=seed, parent=parent)
        labelled = (self.texts[reply.document] for reply in self.progress().replies)
        save_model(model, path, with_lineage(origin, self._source, set(labelled)))

    def _at(self, revision: int) -> Progress:
        progress = self.progress()
        if progress.revision != revision:
            raise StaleError("the project has moved on, in another tab or command")
        return progress
