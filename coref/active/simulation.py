"""Algorithm 1 with a simulated annotator. One trial is one call, with no Ray and no MLflow."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import get_args

from pydantic import ValidationError

from coref.active.annotator import SimulatedAnnotator
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.active.records import METHOD_VERSION, CycleRecord, Evaluation, Kind, Label, Passage
from coref.active.selection import unread
from coref.active.strategies import load_strategy
from coref.corpora import Split
from coref.encoding.shelf import weights_hash
from coref.models.model import Model
from coref.settings import TrainingSettings, TrialSettings
from coref.storage import atomic_path, digest, home
from coref.training.supervised import check_dev, dev_f1, train_on_split


class Simulation:
    """Trials of one source model on one split. They share its scores and cycle 0."""

    def __init__(self, model: Model, split: Split) -> None:
        self._source, self._split = model, split
        self._pool = [d if split.singletons else d.without_singletons() for d in split.pool]
        self._learner = Learner(model, [document.text for document in split.pool])
        self._evaluator = Evaluator(split.evaluation, split.singletons)
        self._dev_score = partial(dev_f1, split)

    def run(
        self, settings: TrialSettings, history: Sequence[CycleRecord] = ()
    ) -> Iterator[CycleRecord]:
        """Yield each cycle that follows `history`, until the budget or the pool runs out."""
        by_passage = load_strategy(settings.strategy).asks_about == "passages"
        check_dev(self._split, settings.fine_tuning.training)
        annotator = SimulatedAnnotator(self._pool, settings.annotator_error, settings.seed)
        records = list(history)
        if not records:
            clock = _Clock()
            with clock.timing("evaluate"):
                evaluation = self._source_evaluation
            records.append(_record(annotator, [], [], [], evaluation, clock))
            yield records[0]
        model = None
        for cycle in range(len(records), math.ceil(settings.spans / settings.k) + 1):
            clock = _Clock()
            k = min(settings.k, settings.spans - (cycle - 1) * settings.k)
            labels, passages = _answers(records)
            with clock.timing("select"):
                if by_passage:
                    new_labels, new_passages = self._read_on(annotator, passages, k, settings)
                else:
                    model = model or self.rebuild(settings, records)
                    asked = self._learner.ask(model, labels, k, settings, cycle).tolist()
                    new_labels = [annotator.label(d, (start, end)) for d, start, end in asked]
                    new_passages = []
            if not new_labels and not new_passages:
                return
            with clock.timing("fine_tune"):
                answers = labels + new_labels, passages + new_passages
                model = self._learner.learn(*answers, settings, self._dev_score)
            with clock.timing("evaluate"):
                evaluation = self._evaluate(model)
            records.append(_record(annotator, records, new_labels, new_passages, evaluation, clock))
            yield records[-1]

    def rebuild(self, settings: TrialSettings, history: Sequence[CycleRecord]) -> Model:
        """The model of the last cycle in `history`, from its labels."""
        return self._learner.learn(*_answers(history), settings, self._dev_score)

    def ceiling(self, training: TrainingSettings) -> Evaluation:
        """The source model's score after training on the whole pool with all its labels."""
        source = self._source
        key = digest(
            METHOD_VERSION,
            source.features.recipe,
            source.settings.model_dump(exclude={"encoder"}),
            weights_hash(source.state_dict()),
            self._split.fingerprint,
            training.model_dump(),
        )
        path = home() / "cache" / "ceilings" / f"{key}.json"
        with suppress(FileNotFoundError, ValidationError):
            return Evaluation.model_validate_json(path.read_bytes())
        model = train_on_split(source, self._split, training, seed=0)
        evaluation = self._evaluate(model)
        with atomic_path(path) as temporary:
            temporary.write_text(evaluation.model_dump_json())
        return evaluation

    @cached_property
    def _source_evaluation(self) -> Evaluation:
        return self._evaluate(self._source)

    def _evaluate(self, model: Model) -> Evaluation:
        return self._evaluator.score(self._learner.predict(model, self._evaluator.texts))

    def _read_on(
        self,
        annotator: SimulatedAnnotator,
        passages: Sequence[Passage],
        k: int,
        settings: TrialSettings,
    ) -> tuple[list[Label], list[Passage]]:
        """`whole-doc`: read on through the pool, in a seeded order, for k more mentions."""
        labels: list[Label] = []
        read: list[Passage] = []
        for document, after in unread(self._pool, passages, settings.seed):
            if len(labels) == k or len(read) == settings.m:
                break
            more, passage = annotator.read(document, after, k - len(labels))
            labels += more
            read.append(passage)
        return labels, read


def _record(
    annotator: SimulatedAnnotator,
    history: Sequence[CycleRecord],
    labels: list[Label],
    passages: list[Passage],
    evaluation: Evaluation,
    clock: "_Clock",
) -> CycleRecord:
    old_labels, old_passages = _answers(history)
    places = [(label.document, label.span[1]) for label in old_labels + labels]
    places += [(passage.document, passage.last[1]) for passage in old_passages + passages]
    furthest = dict(sorted(places))
    kinds = Counter(map(annotator.kind, labels))
    kinds.update(history[-1].kinds if history else {})
    return CycleRecord(
        cycle=len(history),
        spans=len(old_labels) + len(labels),
        documents_read=len(furthest),
        words_read=sum(word + 1 for word in furthest.values()),
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        labels=tuple(labels),
        passages=tuple(passages),
        evaluation=evaluation,
        seconds=clock.seconds,
    )


def _answers(history: Sequence[CycleRecord]) -> tuple[list[Label], list[Passage]]:
    labels = [label for record in history for label in record.labels]
    return labels, [passage for record in history for passage in record.passages]


class _Clock:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("select", "fine_tune", "evaluate", "cpu"), 0.0)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.seconds[step] += time.perf_counter() - wall
        self.seconds["cpu"] += time.process_time() - cpu
