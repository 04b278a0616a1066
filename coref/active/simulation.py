"""Algorithm 1 with a simulated annotator. One trial is one call, with no Ray and no MLflow."""

import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, get_args

from pydantic import ValidationError

from coref.active.annotator import SimulatedAnnotator
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.active.questions import Answers
from coref.active.records import METHOD_VERSION, CycleRecord, Evaluation, Kind
from coref.active.source_choice import likeliest_source
from coref.active.strategies import load_strategy, question_of
from coref.cache import cache_folder, checksummed_path, is_intact
from coref.corpora import Split
from coref.encoding.tensor_cache import weights_hash
from coref.models.model import Model
from coref.settings import TrainingSettings, TrialSettings
from coref.storage import digest
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes import load_recipe
from coref.training.supervised import check_dev, dev_f1, train_on_split


class Simulation:
    """Trials of one source model on one split. They share its scores and cycle 0.

    Given several models by name, a trial starts from the first, and its labels choose among them
    in each cycle.
    """

    def __init__(self, model: Model | Mapping[str, Model], split: Split) -> None:
        sources: Mapping[Any, Model] = model if isinstance(model, Mapping) else {None: model}
        self._split, self._texts = split, [document.text for document in split.pool]
        self._pool = [d if split.singletons else d.without_singletons() for d in split.pool]
        self._learners = {n: Learner(m, self._texts, split.singletons) for n, m in sources.items()}
        self._declared = next(iter(sources))
        self._evaluator = Evaluator(split.evaluation, split.singletons)
        self._dev_score = partial(dev_f1, split)

    def run(
        self, settings: TrialSettings, history: Sequence[CycleRecord] = ()
    ) -> Iterator[CycleRecord]:
        """Yield each cycle that follows `history`, until the budget or the pool runs out."""
        question = load_strategy(settings.strategy).question
        load_recipe(settings.fine_tuning)
        check_dev(self._split, settings.fine_tuning.training)
        error, singletons = settings.annotator_error, self._split.singletons
        annotator = SimulatedAnnotator(self._pool, error, settings.seed, singletons)
        records = list(history)
        if not records:
            clock = _Clock()
            with clock.timing("evaluate"):
                evaluation = self._source_evaluation
            record = _record(settings, annotator, [], Answers(), evaluation, clock)
            records.append(record.model_copy(update={"source": self._declared}))
            yield records[0]
        model: Callable[[], Model] = partial(self.rebuild, settings, tuple(records))
        while (k := _batch_size(settings, records)) > 0:
            clock, earlier = _Clock(), _answers(records)
            with clock.timing("select"):
                learner = self._learners[records[-1].source]
                batch = learner.batch(model, earlier, k, settings, len(records))
                simulate = partial(question.simulate, annotator, batch, earlier, m=settings.m)
                affordable = _affordable(settings, earlier, simulate, k)
                answers = simulate(affordable)
            if not answers:
                return
            with clock.timing("fine_tune"):
                source = self._likeliest(question.annotations(earlier + answers, self._texts))
                tuned = self._learn(source, settings, earlier + answers)
            with clock.timing("evaluate"):
                evaluation = self._evaluate(source, tuned)
            model = partial(_itself, tuned)
            record = _record(settings, annotator, records, answers, evaluation, clock)
            update = {"out_of_hours": affordable < k, "source": source}
            records.append(record.model_copy(update=update))
            yield records[-1]

    def rebuild(self, settings: TrialSettings, history: Sequence[CycleRecord]) -> Model:
        """The model of the last cycle in `history`, from its labels."""
        source = history[-1].source if history and self._declared else self._declared
        return self._learn(source, settings, _answers(history))

    def ceiling(self, training: TrainingSettings) -> Evaluation:
        """The source model's score after training on the whole pool with all its labels.

        Of several sources, it is the one that all those labels choose.
        """
        name = self._likeliest([PartialAnnotation.of_gold(document) for document in self._pool])
        source = self._learners[name].source
        key = digest(
            METHOD_VERSION,
            source.features.cache_key,
            source.settings.model_dump(exclude={"encoder"}),
            weights_hash(source.state_dict()),
            self._split.fingerprint,
            training.model_dump(),
        )
        path = cache_folder() / "ceilings" / f"{key}.json"
        with suppress(FileNotFoundError, ValidationError):
            if is_intact(path):
                return Evaluation.model_validate_json(path.read_bytes())
        model = train_on_split(source, self._split, training, seed=0)
        evaluation = self._evaluate(name, model)
        with checksummed_path(path) as temporary:
            temporary.write_text(evaluation.model_dump_json())
        return evaluation

    @cached_property
    def _source_evaluation(self) -> Evaluation:
        return self._evaluate(self._declared, self._learners[self._declared].source)

    def _likeliest(self, annotations: Sequence[PartialAnnotation]) -> str | None:
        if len(self._learners) == 1:
            return self._declared
        return likeliest_source({n: x.shortlists for n, x in self._learners.items()}, annotations)

    def _learn(self, source: str | None, settings: TrialSettings, answers: Answers) -> Model:
        learner = self._learners[source]
        return learner.learn(answers.labels, answers.passages, settings, self._dev_score)

    def _evaluate(self, source: str | None, model: Model) -> Evaluation:
        return self._evaluator.score(self._learners[source].predict(model, self._evaluator.texts))


def _itself(model: Model) -> Model:
    return model


def _batch_size(settings: TrialSettings, records: Sequence[CycleRecord]) -> int:
    """What earlier cycles asked for counts as spent, whether or not they could be filled."""
    asked = 0
    for _ in records[1:]:
        asked += settings.batch_size(asked)
    if settings.hours is not None:
        return 0 if records[-1].out_of_hours else settings.batch_size(records[-1].spans)
    return min(settings.batch_size(asked), settings.spans - asked)


def _affordable(
    settings: TrialSettings, earlier: Answers, simulate: Callable[[int], Answers], k: int
) -> int:
    """How many of a batch's k labels are done before the hours run out."""
    if settings.hours is None:
        return k
    sizes = range(1, k + 1)
    return bisect_right(
        sizes, settings.hours, key=lambda n: _hours(settings, earlier + simulate(n))
    )


def _hours(settings: TrialSettings, answers: Answers) -> float:
    words = sum(question_of(settings.strategy).words_read(answers).values())
    return question_of(settings.strategy).hours(
        settings.costs, len(answers.labels), words, answers.corrections
    )


def _record(
    settings: TrialSettings,
    annotator: SimulatedAnnotator,
    history: Sequence[CycleRecord],
    answers: Answers,
    evaluation: Evaluation,
    clock: "_Clock",
) -> CycleRecord:
    every = _answers(history) + answers
    read = question_of(settings.strategy).words_read(every)
    kinds = Counter(map(annotator.kind, answers.labels))
    kinds.update(history[-1].kinds if history else {})
    return CycleRecord(
        cycle=len(history),
        spans=len(every.labels),
        documents_read=len(read),
        words_read=sum(read.values()),
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        corrections=every.corrections,
        hours=_hours(settings, every),
        labels=answers.labels,
        passages=answers.passages,
        evaluation=evaluation,
        seconds=clock.seconds,
    )


def _answers(history: Sequence[CycleRecord]) -> Answers:
    return sum((Answers(record.labels, record.passages) for record in history), Answers())


class _Clock:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("select", "fine_tune", "evaluate", "cpu"), 0.0)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.seconds[step] += time.perf_counter() - wall
        self.seconds["cpu"] += time.process_time() - cpu
