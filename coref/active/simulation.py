"""The loop with a program as its annotator. One trial is one call, with no Ray and no MLflow."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import get_args

from pydantic import ValidationError

from coref.active.annotators import Annotator
from coref.active.annotators.gold import GoldAnnotator
from coref.active.answers import Answers
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.active.loop import Loop
from coref.active.questions import Query, QuestionKind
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
    """Runs trials of a source model on one split. They share its scores and cycle 0.

    Given several models by name, a trial starts from the first, and its labels choose among them
    in each cycle.
    """

    def __init__(self, model: Model | Mapping[str, Model], split: Split) -> None:
        sources = model if isinstance(model, Mapping) else {"": model}
        self._split, texts = split, [document.text for document in split.pool]
        self._pool = [d if split.singletons else d.without_singletons() for d in split.pool]
        self._learners = {
            name: Learner(source, texts, split.singletons, dev_score=partial(dev_f1, split))
            for name, source in sources.items()
        }
        self._declared = next(iter(sources))
        self._evaluator = Evaluator(split.evaluation, split.singletons)

    def run(
        self,
        settings: TrialSettings,
        history: Sequence[CycleRecord] = (),
        *,
        annotator: Annotator | None = None,
    ) -> Iterator[CycleRecord]:
        """Yield a record of each cycle after `history`, until the budget or the pool runs out.

        By default, the annotator reads its answers off the pool's gold clusters.
        """
        question = load_strategy(settings.strategy).question
        load_recipe(settings.fine_tuning)
        check_dev(self._split, settings.fine_tuning.training)
        gold = GoldAnnotator(self._pool, settings.annotator_error, settings.seed)
        loop, records = self._resumed(settings, history), list(history)
        if not records:
            clock = _Clock()
            with clock.timing("evaluate"):
                evaluation = self._source_evaluation
            records.append(_record(loop, 0, Answers(), gold, evaluation, clock))
            yield records[0]
        while (k := _batch_size(settings, records)) > 0:
            clock, cycle = _Clock(), len(records)
            with clock.timing("select"):
                query = loop.query(k, cycle)
                answers, out_of_hours = _paid_answers(question, annotator or gold, query, settings)
            if not answers:
                return
            for label in answers.labels:
                question.check(label, self._pool[label.document])
            with clock.timing("fine_tune"):
                loop = loop.updated(answers)
                model = loop.model
            with clock.timing("evaluate"):
                evaluation = self._evaluate(loop.learner, model)
            records.append(_record(loop, cycle, answers, gold, evaluation, clock, out_of_hours))
            yield records[-1]

    def rebuild(self, settings: TrialSettings, history: Sequence[CycleRecord]) -> Model:
        """Make the model of the last cycle in `history` again, from the recorded labels."""
        return self._resumed(settings, history).model

    def ceiling(self, training: TrainingSettings) -> Evaluation:
        """Score the source model after training on the whole pool with all its labels.

        Of several sources, it takes the one that those labels choose. The result is cached on disk.
        """
        gold = [PartialAnnotation.of_gold(document) for document in self._pool]
        learner = self._learners[likeliest_source(self._learners, gold)]
        source = learner.source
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
        evaluation = self._evaluate(learner, model)
        with checksummed_path(path) as temporary:
            temporary.write_text(evaluation.model_dump_json())
        return evaluation

    def _resumed(self, settings: TrialSettings, history: Sequence[CycleRecord]) -> Loop:
        answers = sum((Answers(record.labels, record.passages) for record in history), Answers())
        had_choice = history and len(self._learners) > 1
        source = history[-1].source if had_choice else self._declared
        return Loop(self._learners, settings, answers, source)

    @cached_property
    def _source_evaluation(self) -> Evaluation:
        learner = self._learners[self._declared]
        return self._evaluate(learner, learner.source)

    def _evaluate(self, learner: Learner, model: Model) -> Evaluation:
        return self._evaluator.score(learner.predict(model, self._evaluator.texts))


def _batch_size(settings: TrialSettings, records: Sequence[CycleRecord]) -> int:
    """How many labels the next cycle asks for. At 0, the budget is spent.

    Of a budget in labels, what a cycle asked for counts as spent, even if it could not be filled.
    """
    if settings.hours is not None:
        return 0 if records[-1].out_of_hours else settings.batch_size(records[-1].spans)
    asked = 0
    for _ in records[1:]:
        asked += settings.batch_size(asked)
    return min(settings.batch_size(asked), settings.spans - asked)


def _paid_answers(
    question: QuestionKind, annotator: Annotator, query: Query, settings: TrialSettings
) -> tuple[Answers, bool]:
    """Ask until the query is answered or the hours run out, and say whether they did.

    The label during which they run out is dropped.
    """
    earlier, paid = query.earlier, Answers()
    read = question.words_read(earlier)
    for answers in question.ask(annotator, query):
        if settings.hours is not None:
            # The last passage that was paid for may have been read further since.
            latest = Answers(answers.labels[-1:], answers.passages[len(paid.passages[1:]) :])
            for document, words in question.words_read(latest).items():
                read[document] |= words
            hours = question.hours(
                settings.costs,
                len(earlier.labels) + len(answers.labels),
                sum(map(len, read.values())),
                earlier.corrections + answers.corrections,
            )
            if hours > settings.hours:
                return paid, True
        paid = answers
    return paid, False


class _Clock:
    """Adds up the wall time of each step of a cycle, and the CPU time of all."""

    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("select", "fine_tune", "evaluate", "cpu"), 0.0)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.seconds[step] += time.perf_counter() - wall
        self.seconds["cpu"] += time.process_time() - cpu


def _record(
    loop: Loop,
    cycle: int,
    answers: Answers,
    gold: GoldAnnotator,
    evaluation: Evaluation,
    clock: _Clock,
    out_of_hours: bool = False,
) -> CycleRecord:
    """The record of a cycle whose `answers` the loop has just been told."""
    settings, every, question = loop.settings, loop.answers, question_of(loop.settings.strategy)
    read = question.words_read(every)
    words, kinds = sum(map(len, read.values())), Counter(map(gold.true_kind, every.labels))
    return CycleRecord(
        cycle=cycle,
        spans=len(every.labels),
        documents_read=len(read),
        words_read=words,
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        corrections=every.corrections,
        hours=question.hours(settings.costs, len(every.labels), words, every.corrections),
        out_of_hours=out_of_hours,
        source=loop.source or None,
        labels=answers.labels,
        passages=answers.passages,
        evaluation=evaluation,
        seconds=clock.seconds,
    )
