"""Times a few hundred words of a sweep's own work, in this process. It leaves nothing behind."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from tempfile import TemporaryDirectory

import torch

from coref.corpora import Split
from coref.document import Document, Text
from coref.encoding.cache import GPU_WORDS, FeatureCache
from coref.settings import TrainingSettings, TrialSettings
from coref.training.supervised import train_on_split
from ray_jobs.cells.active import CeilingCell, Stage, TrialCell
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.online import LatencyCell, ModelCell, OnlineCell
from ray_jobs.cells.protocol import Cell, Step
from ray_jobs.cells.search import CandidateCell
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.trained_models import TrainedModel
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.connection import environment
from ray_jobs.cluster.resources import Allocation
from ray_jobs.execution.timings import is_typical
from sweeps.costing.work import encoding_work, stages_of, words, work_of

logger = logging.getLogger(__name__)

CELL_WORDS = 300
ENCODED_WORDS = 2_000
_LONGEST_ENCODED = 700
_MOST_EPOCHS = 8
_WARMING_WORDS = 30


class Sampler:
    """Gives the seconds that a unit of work takes on one of this machine's devices.

    On a CPU those are processor seconds, so other work on the machine does not inflate them.
    """

    def __init__(self, allocation: Allocation) -> None:
        self._allocation = allocation

    def encoding(self, features: FeatureCache, texts: Sequence[Text]) -> float:
        """Time the encoder on the openings of texts from all over the list."""
        wanted = GPU_WORDS if self._allocation.gpus else ENCODED_WORDS
        each = words(texts) / len(texts)
        stride = max(1, int(len(texts) * min(each, _LONGEST_ENCODED) / wanted))
        sample = [_opening(text, _LONGEST_ENCODED) for text in texts[stride // 2 :: stride]]
        with self._like_an_actor():
            encoder = copy(features).quickest_encoder
            encoder.encode([_opening(sample[0], _WARMING_WORDS)], fixed_shapes=True)
            started = _clocks()
            for group in [sample] if self._allocation.gpus else ([text] for text in sample):
                _ = [each.cpu() for each in encoder.encode(group, fixed_shapes=True)]
        return self._since(started) / (words(sample) * encoding_work(features.settings))

    def cell(self, cell: Cell) -> float | None:
        """Time a small cell like this one. None for a kind that cannot be made small."""
        small, tiny = _shrunk(cell, CELL_WORDS), _shrunk(cell, _WARMING_WORDS)
        if small is None or tiny is None:
            return None
        logger.info("timing a sample: %s", cell.description.name)
        inputs = {need.key: need.value for need in (*small.needs, *tiny.needs)}
        workspace = Workspace(inputs.__getitem__, self._allocation)
        with self._like_an_actor():
            self._warm_up(tiny, workspace)
            (work,) = work_of([small]).values()
            seconds, started = 0.0, _clocks()
            for event in small.steps(workspace, (), ()):
                if isinstance(event, Step) and is_typical(event.metrics):
                    seconds += self._since(started)
                started = _clocks()
        return seconds / sum(work.steps)

    def _warm_up(self, tiny: Cell, workspace: Workspace) -> None:
        """Pay for the imports, the compiling and the loading that an actor pays for only once."""
        (stage,) = stages_of(tiny)
        if isinstance(tiny, OnlineCell | LatencyCell):
            list(tiny.steps(workspace, (), ()))
        elif not isinstance(tiny, ModelCell):
            list(stage.source.prepare(workspace))
            model, split = stage.load(stage.source, workspace), stage.split.value
            train_on_split(model, split, TrainingSettings(epochs=1), 0).predict(split.pool)

    @contextmanager
    def _like_an_actor(self) -> Iterator[None]:
        """Give torch an actor's threads, and the caches an empty home that is then removed."""
        before = torch.get_num_threads()
        torch.set_num_threads(self._allocation.cpus)
        try:
            with TemporaryDirectory() as folder, environment({"COREFSWEEP_HOME": folder}):
                yield
        finally:
            torch.set_num_threads(before)

    def _since(self, started: tuple[float, float]) -> float:
        wall, processor = (now - then for now, then in zip(_clocks(), started, strict=True))
        return wall if self._allocation.gpus else min(wall, processor)


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def _shrunk(cell: Cell, length: int) -> Cell | None:
    """A trial becomes one cycle with gold labels, so that no annotator is asked or paid."""
    if isinstance(cell, TrialCell | CandidateCell):
        tuning = cell.settings.fine_tuning
        tuning = tuning.model_copy(update={"training": _brief(tuning.training)})
        labels = 2 * length
        once = TrialSettings(
            strategy="whole-doc", k=labels, m=None, spans=labels, fine_tuning=tuning
        )
        description = cell.description.model_copy(update={"cycle_timeout": None})
        return TrialCell(description, _small_stage(stages_of(cell)[0], length), once, cell.code)
    if isinstance(cell, CeilingCell):
        return replace(cell, stage=_small_stage(cell.stage, length), training=_brief(cell.training))
    if isinstance(cell, OnlineCell):
        return replace(cell, stage=_small_stage(cell.stage, length), trial=None)
    if isinstance(cell, LatencyCell):
        return replace(cell, stage=_small_stage(cell.stage, length), prefixes=2)
    return (
        replace(cell, stage=_small_stage(cell.stage, length))
        if isinstance(cell, ModelCell)
        else None
    )


def _brief(training: TrainingSettings) -> TrainingSettings:
    epochs = min(training.epochs, 2 if training.encoder_layers else _MOST_EPOCHS)
    return training.model_copy(update={"epochs": epochs, "patience": None})


def _small_stage(stage: Stage, length: int) -> Stage:
    source, split = _small_source(stage.source), _small_split(stage.split.value, length)
    return replace(stage, source=source, split=split, choices={}, began_quick=False)


def _small_source(source: SharedModel) -> SharedModel:
    if not isinstance(source, TrainedModel):
        return source
    start = source.start and _small_source(source.start)
    data, training = _small_split(source.data.value, CELL_WORDS), _brief(source.training)
    return replace(source, data=data, training=training, start=start)


def _small_split(split: Split, length: int) -> Shared[Split]:
    pool, scored = (_few_words(part, length) for part in (split.pool, split.evaluation))
    small = Split(pool, (), scored, split.singletons)
    return Shared(f"split-{small.fingerprint}", small)


def _few_words(documents: Sequence[Document], length: int) -> tuple[Document, ...]:
    """The first words of the documents that have clusters."""
    kept: list[Document] = []
    for document in (each for each in documents if each.clusters):
        if (left := length - words(kept)) > 0:
            kept.append(document.excerpt(range(min(left, words([document])))))
    return tuple(kept)


def _opening(text: Text, length: int) -> Text:
    return Text.excerpt(text, range(min(length, words([text]))))
