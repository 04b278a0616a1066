"""Counts what each cell has to compute, from the sizes of its texts and its settings alone.

The weights below are seconds on one core with bfloat16, with RoBERTa-base. Only their ratios
matter, since every time that is shown is scaled by one that was measured.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from coref.active.strategies import question_of
from coref.document import Document, Text
from coref.encoding.hub import feature_size, resolve
from coref.online.evaluation import reads_whole_text, scored_steps
from coref.online.latency import WARM_UP_WORDS, spread_prefixes
from coref.settings import EncoderSettings, FineTuning, Mask, TrainingSettings, TrialSettings
from coref.training import built_in
from coref.training.pace import Pace
from ray_jobs.cells.active import CeilingCell, Stage, StagedCell, TrialCell
from ray_jobs.cells.online import LatencyCell, ModelCell, OnlineCell
from ray_jobs.cells.programs import BaselineCell
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.search import RUNGS, CandidateCell
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.trained_models import TrainedModel, trained_here
from ray_jobs.execution.timings import Work

# For a word.
ENCODE = 1.3e-3
SCORE_SPANS = 7e-5
LINK = 2e-5
TRAIN_HEAD = 1.6e-4
TRAIN_LAYER = 6e-4
# Besides their words.
TRAINING_STEP = 1e-2
LINK_SENTENCE = 4e-3
ENCODE_SENTENCE = 2e-2

_WINDOW_WORDS = 400
_PASSAGE_WORDS = 100
_NEED_NO_MODEL = {"random", "whole-doc", "passages", "random-passages", "mentions-only"}
"""The strategies that do not have each cycle's model read the pool."""

_PACES = {
    "head": (built_in.HEAD, built_in.HEAD_TRAINING),
    "encoder": (built_in.ENCODER, built_in.ENCODER_TRAINING),
    "adapt": (built_in.ADAPT, built_in.LAST_LAYER_TRAINING),
    "threshold": (built_in.THRESHOLD, built_in.LAST_LAYER_TRAINING),
}
"""A recipe of the user's own is counted like `head`."""


class Reading(NamedTuple):
    """Texts whose features a cell needs, by one source model under a mask or under its own."""

    stage: Stage
    source: SharedModel
    texts: Sequence[Text]
    mask: Mask | None = None

    @property
    def encoder(self) -> EncoderSettings:
        own = encoder_of(self.source)
        return own.model_copy(update={"mask": self.mask or own.mask})


def words(texts: Iterable[Text]) -> int:
    return sum(text.sentence_starts[-1] for text in texts)


def encoder_of(source: SharedModel) -> EncoderSettings:
    return source.model.value.settings.encoder


@cache
def _layers(encoder: EncoderSettings) -> tuple[int, float]:
    """How many of an encoder's layers run, and a layer's arithmetic as a share of RoBERTa's."""
    layers = resolve(encoder).layers
    return max(layers), (feature_size(encoder) / len(layers) / 768) ** 2


def encoding_work(encoder: EncoderSettings) -> float:
    """The work of encoding a word."""
    return ENCODE * math.prod(_layers(encoder)) / 9


def stages_of(cell: Cell) -> list[Stage]:
    """The source models and splits that a cell works with."""
    if isinstance(cell, CandidateCell):
        return [stage for _, stage in cell.stages]
    return [cell.stage] if isinstance(cell, StagedCell) else []


def readings(cell: Cell) -> Iterator[Reading]:
    """Yield what a cell needs to find in the cache of features, or else encodes first."""
    is_adapted = isinstance(cell, OnlineCell) and cell.trial is not None
    for stage in stages_of(cell):
        split = stage.split.value
        if isinstance(stage.source, TrainedModel):
            yield Reading(stage, stage.source, stage.source.data.value.pool)
        if is_adapted or isinstance(cell, TrialCell | CeilingCell | CandidateCell):
            for source in stage.choices.values() or [stage.source]:
                yield from (Reading(stage, source, part) for part in (split.pool, split.evaluation))
        if isinstance(cell, OnlineCell) and reads_whole_text(cell.settings):
            yield Reading(stage, stage.source, split.evaluation, cell.settings.mask)


def work_of(cells: Iterable[Cell]) -> dict[str, Work]:
    """Each cell's work, by identity. What several can share is counted for the first of them."""
    counter = _Counter()
    return {cell.description.identity: counter.work(cell) for cell in cells}


def words_with_activations(cell: Cell) -> float:
    """How many words a cell adds to the cache of activations, by training an encoder on them."""
    if not cell.trains_encoder:
        return 0
    splits = [(stage.source, stage.split.value) for stage in stages_of(cell)]
    sizes = [_Sizes.of(source, split.pool, (), ()) for source, split in splits]
    if isinstance(cell, TrialCell | CandidateCell):
        return sum(trained for own in sizes for _, trained, _ in _labelled(own, cell.settings))
    return sum(own.pool for own in sizes)


@dataclass(frozen=True)
class _Sizes:
    """All that the work of a trial or a ceiling takes from its stage."""

    encoder: EncoderSettings
    pool: int
    dev: int
    scored: int
    documents: int
    mentions: int
    sentence: float
    """The length of the sentence that a word of the pool lies in, on average."""

    @classmethod
    def of(cls, source: SharedModel, *parts: Sequence[Document]) -> "_Sizes":
        pool = parts[0]
        mentions = sum(len(cluster) for document in pool for cluster in document.clusters)
        squares = sum(len(sentence) ** 2 for document in pool for sentence in document.sentences)
        in_pool, dev, scored = map(words, parts)
        sentence = squares / max(in_pool, 1)
        return cls(encoder_of(source), in_pool, dev, scored, len(pool), max(mentions, 1), sentence)

    def predicting(self, trains_encoder: bool) -> float:
        """The work for a word of a model that has just been trained."""
        return SCORE_SPANS + LINK + trains_encoder * encoding_work(self.encoder)


class _Counter:
    def __init__(self) -> None:
        self._counted: set[Hashable] = set()
        self._sizes: dict[Hashable, _Sizes] = {}

    def work(self, cell: Cell) -> Work:
        if (steps := self._steps(cell)) is None:
            return Work.unknown(cell.description)
        sources = sum(self._source(stage.source) for stage in stages_of(cell))
        encoding = sum(
            (encoding_work(encoder) + SCORE_SPANS) * words([text])
            for reading in readings(cell)
            if self._is_first(encoder := reading.encoder, id(reading.texts))
            for text in reading.texts
            if self._is_first(encoder, text.text_hash)
        )
        return Work((steps[0] + sources, *steps[1:]), encoding)

    def _steps(self, cell: Cell) -> tuple[float, ...] | None:
        if isinstance(cell, TrialCell):
            return (0, *self._cycles(cell.stage, cell.settings))
        if isinstance(cell, CandidateCell):
            settings = cell.settings.model_copy(update={"hours": cell.hours})
            total = sum(sum(self._cycles(stage, settings)) for _, stage in cell.stages)
            return (total / RUNGS,) * RUNGS
        if isinstance(cell, CeilingCell):
            sizes = self._of(cell.stage)
            scoring = sizes.scored * sizes.predicting(bool(cell.training.encoder_layers))
            return (_training(sizes, sizes.pool, cell.training) + scoring,)
        if isinstance(cell, OnlineCell):
            return (self._accuracy(cell),)
        if isinstance(cell, LatencyCell):
            return (_latency(cell),)
        is_file = isinstance(cell, BaselineCell) and cell.system.known
        return (0,) if is_file or isinstance(cell, ModelCell) else None

    def _is_first(self, *key: Hashable) -> bool:
        is_first = key not in self._counted
        self._counted.add(key)
        return is_first

    def _of(self, stage: Stage) -> _Sizes:
        if (key := (stage.source.model.key, stage.split.key)) not in self._sizes:
            split = stage.split.value
            self._sizes[key] = _Sizes.of(stage.source, split.pool, split.dev, split.evaluation)
        return self._sizes[key]

    def _cycles(self, stage: Stage, settings: TrialSettings) -> tuple[float, ...]:
        return _cycles(self._of(stage), settings)

    def _source(self, source: SharedModel | None) -> float:
        """The work of training a source model, if the sweep has yet to."""
        if not isinstance(source, TrainedModel) or not self._is_first(source.model.key):
            return 0
        if trained_here(source.model.value.fingerprint):
            return 0
        sizes = _Sizes.of(source, source.data.value.pool, source.data.value.dev, ())
        return _training(sizes, sizes.pool, source.training) + self._source(source.start)

    def _accuracy(self, cell: OnlineCell) -> float:
        settings, texts = cell.settings, cell.stage.split.value.evaluation
        encoder = encoder_of(cell.stage.source)
        read, encoding = float(words(texts)), 0.0
        if settings.system == "naive-c2f":
            ends = [t.sentence_starts[n] for t in texts for n in scored_steps(t, settings)]
            windows = sum(min(end, _WINDOW_WORDS) for end in ends) * (settings.mask == "full")
            read, encoding = sum(ends), windows * encoding_work(encoder)
        work = read * (SCORE_SPANS + LINK)
        if settings.system == "icoref":
            work, encoding = _stream(encoder, texts, settings.rollback, settings.mask)
            encoding *= not reads_whole_text(settings)
        own = cell.description.parent if cell.trains_encoder else None
        work += encoding * self._is_first(encoder, own, cell.stage.split.key, settings)
        return work + (self._cycles(cell.stage, cell.trial)[-1] if cell.trial else 0)


@lru_cache(maxsize=4096)
def _cycles(sizes: _Sizes, settings: TrialSettings) -> tuple[float, ...]:
    """The work of each cycle of a trial: to choose, to fit, and to score."""
    tuning = settings.fine_tuning
    moves_spans = tuning.method not in ("adapt", "threshold")
    predicting = sizes.predicting(tuning.trains_encoder) if moves_spans else LINK
    reads_pool = settings.strategy.partition("(")[0] not in _NEED_NO_MODEL
    cycles: list[float] = []
    for labels, trained, opened in _labelled(sizes, settings):
        fitting = opened * LINK + _fit(sizes, trained, labels, tuning)
        choosing = sizes.pool * (predicting if cycles and reads_pool else LINK * reads_pool)
        cycles.append(choosing + fitting + sizes.scored * predicting)
    return tuple(cycles)


def _labelled(sizes: _Sizes, settings: TrialSettings) -> Iterator[tuple[float, float, float]]:
    """Yield, for each cycle, the labels so far, the words to train on, and those opened."""
    question, training = question_of(settings.strategy), settings.fine_tuning.training
    takes_documents = training.encoder_layers and not training.encoder_rank
    pool, spacing = max(sizes.pool, 1), sizes.pool / sizes.mentions
    labels = draws = 0.0
    limit = math.inf
    while labels < limit:
        batch = settings.batch_size(int(labels))
        places = math.ceil(batch * spacing / _PASSAGE_WORDS) if question.by_passage else batch
        labels, draws = labels + batch, draws + min(places, settings.m or batch)
        opened = pool * (1 - (1 - 1 / max(sizes.documents, 1)) ** draws)
        limit = settings.spans
        if settings.hours:  # A span's document is read up to it, which is most of the way.
            read = labels * spacing if question.by_passage else 0.7 * opened
            hours = question.hours(settings.costs, labels, read, 0, settings.annotator)
            limit = labels * settings.hours / hours
        limit = min(limit, sizes.mentions if question.by_passage else pool)
        labels = min(labels, limit)
        sentences = pool * (1 - math.exp(-labels * sizes.sentence / pool))
        trained = labels * spacing if question.by_passage else sentences
        yield labels, opened if takes_documents else trained, opened


def _fit(sizes: _Sizes, labelled: float, labels: float, tuning: FineTuning) -> float:
    if tuning.method == "gradient":
        return _training(sizes, labelled, tuning.training)
    pace, training = _PACES.get(tuning.method, _PACES["head"])
    each = max(1, round(labelled / pace.step_words))
    most = max(pace.most_steps or 0, labels // built_in.LABELS_A_STEP)
    steps = min(max(training.epochs * each, pace.fewest_steps), most)
    depth, width = _layers(sizes.encoder)
    layers = 2 / 3 * depth * width * tuning.trains_encoder
    return steps * (TRAINING_STEP + labelled / each * (TRAIN_HEAD + layers * TRAIN_LAYER))


def _training(sizes: _Sizes, labelled: float, training: TrainingSettings) -> float:
    """Early stopping is taken to end at the geometric mean of its first and its last chance."""
    depth, width = _layers(sizes.encoder)
    layers = depth if training.encoder_layers == "all" else min(depth, training.encoder_layers)
    epoch = labelled * (TRAIN_HEAD + layers * width * TRAIN_LAYER)
    epoch += TRAINING_STEP * math.ceil(labelled / Pace.step_words)
    if not training.patience:
        return training.epochs * epoch
    epochs = math.sqrt(training.epochs * min(training.epochs, training.patience + 1))
    return epochs * (epoch + sizes.dev * sizes.predicting(bool(layers)))


def _stream(
    encoder: EncoderSettings, texts: Sequence[Text], rollback: int, mask: Mask
) -> tuple[float, float]:
    """The work of the online resolver's head, and of its encoder."""
    sentences, passes = sum(len(text.sentences) for text in texts), 1 + (rollback > 1)
    windows = (min(end, _WINDOW_WORDS) for text in texts for end in text.sentence_starts)
    encoded = (sum(windows) if mask == "full" else words(texts)) + words(texts) * (passes - 1)
    return (
        sentences * LINK_SENTENCE + passes * words(texts) * (SCORE_SPANS + LINK),
        (encoded + sentences * ENCODE_SENTENCE / ENCODE) * encoding_work(encoder),
    )


def _latency(cell: LatencyCell) -> float:
    settings, encoder = cell.settings, encoder_of(cell.stage.source)
    texts: list[Text] = [*cell.stage.split.value.evaluation]
    opening = texts[0].excerpt(range(min(WARM_UP_WORDS, words(texts[:1]))))
    if settings.system == "icoref":
        return sum(_stream(encoder, [opening, *texts], settings.rollback, settings.mask))
    prefixes = spread_prefixes(texts, cell.prefixes) if settings.system == "naive-c2f" else []
    read = words([opening, *texts]) + sum(text.sentence_starts[n] for text, n in prefixes)
    return read * (encoding_work(encoder) + SCORE_SPANS + LINK)
