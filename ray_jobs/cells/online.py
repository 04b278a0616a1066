"""The cells of online evaluation: a model to train, a system's accuracy, and its latency."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from coref.settings import Mask, OnlineSettings, TrialSettings
from ray_jobs.cells.active import Stage, StagedCell, cycle_records
from ray_jobs.cells.features import encode
from ray_jobs.cells.protocol import Note, Step
from ray_jobs.cells.user_code import UserCode
from ray_jobs.cells.workspace import Workspace

if TYPE_CHECKING:
    from coref.models.model import Model

MODEL = "model"
ONLINE = "online"
UNADAPTED = "online-source"
"""An online evaluation of the source model that a sweep's trials start from."""
LATENCY = "latency"

EDITS_FILE = "edits.txt"


@dataclass(frozen=True)
class ModelCell(StagedCell):
    """Trains a model before the cells that evaluate it start, so that none holds an actor idle."""

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        if not history:
            self.stage.fetch_split(workspace)
            yield from self.stage.source.prepare(workspace)
            yield Step(metrics={})


@dataclass(frozen=True)
class OnlineCell(StagedCell):
    """Scores one online system on the split's evaluation documents."""

    settings: OnlineSettings
    trial: TrialSettings | None = None
    """If given, the parent is this trial, and its final model is the one evaluated."""
    code: tuple[UserCode, ...] = ()

    @property
    def trains_encoder(self) -> bool:
        rebuilding = self.trial is not None and self.trial.fine_tuning.trains_encoder
        return rebuilding or super().trains_encoder

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        if history:
            return
        from coref.online.edits import edit_examples
        from coref.online.evaluation import evaluate, reads_whole_text

        split = self.stage.fetch_split(workspace)
        model = yield from self._model(workspace, parent)
        if reads_whole_text(self.settings):
            yield from encode(model.features, [document.text for document in split.evaluation])
        yield Note("")
        accuracy = evaluate(model, split.evaluation, split.singletons, self.settings)
        examples = edit_examples(accuracy.edits, None if self.stage.private else split.evaluation)
        yield Step(
            metrics=accuracy.metrics,
            checkpoint={"document_counts": [list(row) for row in accuracy.document_counts]},
            files={EDITS_FILE: examples} if self.settings.rollback > 1 else {},
        )

    def _model(self, workspace: Workspace, parent: Sequence[Step]) -> Generator[Note, None, Model]:
        if self.trial is None:
            return (yield from _source_model(self.stage, workspace, self.settings.mask))
        simulation = yield from self.stage.simulation(workspace)
        key = (self.description.parent, self.settings.mask)
        if kept := workspace.recall(key):
            return kept
        for code in self.code:
            code.install()
        model = simulation.rebuild(self.trial, cycle_records(parent))
        return workspace.keep(key, model.with_mask(self.settings.mask))


@dataclass(frozen=True)
class LatencyCell(StagedCell):
    """Times one online system. A launch runs these last, one at a time."""

    settings: OnlineSettings
    prefixes: int | None
    device: Literal["cpu", "cuda"]

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        if history:
            return
        from coref.online.latency import measure_latency

        texts = [document.text for document in self.stage.fetch_split(workspace).evaluation]
        model = yield from _source_model(self.stage, workspace, self.settings.mask)
        yield Note("timing")
        # A rollback of 1 is none, so it is the system that was timed at 0.
        settings = self.settings.model_copy(update={"rollback": max(self.settings.rollback, 1)})
        key = (*(need.key for need in self.needs), settings, self.prefixes)
        metrics = workspace.recall(key) or measure_latency(model, texts, settings, self.prefixes)
        workspace.keep(key, metrics)
        yield Step(metrics=metrics, checkpoint={"device": self.device})


def _source_model(stage: Stage, workspace: Workspace, mask: Mask) -> Generator[Note, None, Model]:
    source, device = stage.source, workspace.device
    if kept := workspace.recall((source.model.key, mask)):
        return kept
    yield from source.prepare(workspace)
    model = source.fetch(workspace).load(device).with_mask(mask)
    return workspace.keep((source.model.key, mask), model)
