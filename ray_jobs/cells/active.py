"""The cells of an active-learning sweep: a trial, and the ceiling that trials are measured by."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from coref.active.records import CycleRecord
from coref.corpora import Split
from coref.settings import TrainingSettings, TrialSettings
from ray_jobs.cells.features import encode
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.programs import SentProgram
from ray_jobs.cells.protocol import Description, Note, Step
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.timeouts import each_within
from ray_jobs.cells.user_code import UserCode
from ray_jobs.cells.workspace import Workspace
from ray_jobs.errors import ClusterError

if TYPE_CHECKING:
    from coref.active.simulation import Simulation
    from coref.models.model import Model

TRIAL = "trial"
CEILING = "ceiling"
CHOSEN_SOURCE = "source_position"
"""A metric: which of a stage's `choices` a cycle started from."""


@dataclass(frozen=True)
class Stage:
    """A source model and a split. The cells on one stage share an actor's `Simulation`."""

    source: SharedModel
    split: Shared[Split]
    private: bool
    """Whether the split's words must be kept out of tracebacks and stored examples."""
    choices: Mapping[str, SharedModel] = field(default_factory=dict)
    """Under `--model auto`, the sources that the labels choose among. `source` is the first."""
    corpus: str = "private"
    """The corpus's name in the catalogue, to record in a model that is trained on it."""
    quick: bool = False
    """Whether the stage may use the features of `coref.encoding.quick`."""
    began_quick: bool = False
    """Whether it must use them, since the sweep's earlier cells did."""

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        """The inputs to put in Ray's object store."""
        sources = self.choices.values() or [self.source]
        return (*(need for source in sources for need in source.needs), self.split)

    def fetch_split(self, workspace: Workspace) -> Split:
        """Get the split in an actor, and keep a private one's words out of tracebacks."""
        split = workspace.fetch(self.split)
        if self.private:
            workspace.protect(d.text for d in (*split.pool, *split.dev, *split.evaluation))
        return split

    def simulation(self, workspace: Workspace) -> Generator[Note, None, Simulation]:
        """Load the models and encode the split, yielding progress. The actor keeps the result."""
        key = (self.quick, self.began_quick, *self.choices, *(need.key for need in self.needs))
        if kept := workspace.recall(key):
            simulation, quick = kept
            workspace.record_features(quick)
            return simulation
        yield Note("loading the model")
        from coref.active.simulation import Simulation

        split = self.fetch_split(workspace)
        yield from self.source.prepare(workspace)
        texts = [document.text for document in (*split.pool, *split.evaluation)]
        choices = {name: self.load(each, workspace) for name, each in self.choices.items()}
        models = [*choices.values()] or [self.load(self.source, workspace)]
        for model in models:
            yield from encode(model.features, texts)
        simulation, quick = Simulation(choices or models[0], split), model.settings.encoder.quick
        workspace.keep(key, (simulation, quick))
        workspace.record_features(quick)
        # A step is timed from the event before it, and none should be charged for the above.
        yield Note("")
        return simulation

    def load(self, source: SharedModel, workspace: Workspace) -> Model:
        """Load with quick features if they save time, or if the source or the sweep had them."""
        import torch

        from coref.encoding.quick import is_quicker, obstacle

        saved, device = source.fetch(workspace), workspace.device
        kind = "cpu" if device == "cpu" else "cuda"
        if self.began_quick and (problem := obstacle(torch.device(kind))):
            raise ClusterError(
                f"the sweep began with quick features, but {problem}. Resume it on an x86 CPU "
                "with AVX2, or launch it under a new name"
            )
        encoder = saved.settings.encoder
        quick = self.quick and kind == "cpu"
        quick = quick and (self.began_quick or encoder.quick or is_quicker(encoder))
        return saved.with_features(quick).load(device)


@dataclass(frozen=True)
class StagedCell:
    """The base of the cells that work with one source model on one split."""

    description: Description
    stage: Stage

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        return self.stage.needs

    @property
    def trains_encoder(self) -> bool:
        return self.stage.source.trains_encoder


@dataclass(frozen=True)
class TrialCell(StagedCell):
    """One active-learning trial, which gives a step for each cycle."""

    settings: TrialSettings
    code: tuple[UserCode, ...] = ()
    annotator: SentProgram | None = None
    """The program that the settings name, unless people label."""

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        return (*self.stage.needs, *(self.annotator.needs if self.annotator else ()))

    @property
    def trains_encoder(self) -> bool:
        return self.settings.fine_tuning.trains_encoder or super().trains_encoder

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        for code in self.code:
            code.install()
        simulation = yield from self.stage.simulation(workspace)
        predictions, metrics = None, {}
        if self.annotator:
            pool = self.stage.fetch_split(workspace).pool
            predictions = yield from self.annotator.predictions(workspace, pool)
            metrics = self.annotator.metrics(predictions)
        cycles = simulation.run(self.settings, cycle_records(history), predictions=predictions)
        for record in each_within(self.description.cycle_timeout, cycles):
            step = cycle_step(record, [*self.stage.choices], workspace.device_used)
            yield step.model_copy(update={"metrics": step.metrics | metrics})


@dataclass(frozen=True)
class CeilingCell(StagedCell):
    """Trains the source model on the whole labelled pool, and gives its scores as one step."""

    training: TrainingSettings

    @property
    def trains_encoder(self) -> bool:
        return bool(self.training.encoder_layers) or super().trains_encoder

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        if not history:
            simulation = yield from self.stage.simulation(workspace)
            evaluation = simulation.ceiling(self.training)
            # Under names of their own, or sorting runs by F1 would put ceilings ahead of trials.
            metrics = {f"{CEILING}_{name}": score for name, score in evaluation.scores.items()}
            yield Step(metrics=metrics, checkpoint=evaluation.model_dump(mode="json"))


def cycle_step(record: CycleRecord, choices: Sequence[str] = (), device: str = "") -> Step:
    """A cycle's record as a step. `device` also says which kind of features the cycle had."""
    metrics = {
        **record.evaluation.scores,
        "cycle": record.cycle,
        "spans": record.spans,
        "documents_read": record.documents_read,
        "words_read": record.words_read,
        "corrections": record.corrections,
        **({} if record.hours is None else {"hours": record.hours}),
        **({CHOSEN_SOURCE: choices.index(record.source)} if record.source else {}),
        **{f"picked_{kind}": count for kind, count in record.kinds.items()},
    }
    checkpoint = record.model_dump(mode="json")
    return Step(position=record.spans, metrics=metrics, checkpoint=checkpoint, device=device)


def cycle_records(steps: Sequence[Step]) -> list[CycleRecord]:
    """The cycles' records that a trial's steps hold."""
    return [CycleRecord.model_validate(step.checkpoint) for step in steps]
