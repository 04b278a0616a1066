"""The loop with a program as its annotator. One trial is one call, with no Ray and no MLflow."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import get_args

from pydantic import ValidationError

from coref.active.annotators import Annotator
from coref.active.annotators.checking import Checker
from coref.active.annotators.gold import GoldAnnotator
from coref.active.annotators.guidance import guidance
from coref.active.annotators.names import Program, is_unchecked
from coref.active.annotators.programs import Predictions, predictions_of
from coref.active.answers import Answers, WordSet
from coref.active.candidates import Stretches
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.active.loop import Loop
from coref.active.questions import Query, QuestionKind
from coref.active.records import METHOD_VERSION, CycleRecord, Evaluation, Kind
from coref.active.source_choice import likeliest_source
from coref.active.strategies import load_strategy
from coref.cache import cache_folder, checksummed_path, is_intact
from coref.corpora import Split
from coref.document import Document, Span
from coref.encoding.tensor_cache import weights_hash
from coref.models.model import Model
from coref.settings import GOLD, TrainingSettings, TrialSettings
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
        predictions: Predictions | None = None,
    ) -> Iterator[CycleRecord]:
        """Yield a record of each cycle after `history`, until the budget or the pool runs out.

        `annotator` answers in place of the one that the settings name. If that is a program,
        `predictions` are its clusters for the pool, where the caller already has them.
        """
        question = load_strategy(settings.strategy).question
        load_recipe(settings.fine_tuning)
        check_dev(self._split, settings.fine_tuning.training)
        gold = GoldAnnotator(self._pool, settings.annotator_error, settings.seed)
        closed: Stretches = ()
        checker = None
        if settings.annotator != GOLD:
            proposed, unanswered = self._proposed(settings.annotator, predictions)
            if is_unchecked(settings.annotator):
                annotator, closed = annotator or GoldAnnotator(proposed), unanswered
            else:
                checker = Checker(proposed, self._pool)
        bill = partial(_Bill, question, settings, checker)
        loop, records = self._resumed(settings, history), list(history)
        if not records:
            clock = _Clock()
            with clock.timing("evaluate"):
                evaluation = self._source_evaluation
            records.append(_record(loop, 0, Answers(), bill(Answers()), gold, evaluation, clock))
            yield records[0]
        while (k := _batch_size(settings, records)) > 0:
            clock, cycle = _Clock(), len(records)
            with clock.timing("select"):
                query = _clear_of(loop.query(k, cycle, closed=closed), closed)
                asking = question.ask(annotator or gold, query)
                answers, out_of_hours = _paid(asking, bill(query.earlier), settings.hours)
            if not answers:
                return
            for label in answers.labels:
                question.check(label, self._pool[label.document])
            with clock.timing("fine_tune"):
                loop = loop.updated(answers)
                model = loop.model
            with clock.timing("evaluate"):
                evaluation = self._evaluate(loop.learner, model)
            spent = bill(loop.answers)
            records.append(
                _record(loop, cycle, answers, spent, gold, evaluation, clock, out_of_hours)
            )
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

    def _proposed(
        self, annotator: str, predictions: Predictions | None
    ) -> tuple[list[Document], Stretches]:
        """The pool with a program's clusters, and the passages for which it has none."""
        if predictions is None:
            rules = guidance("all", self._split.singletons).as_text()
            texts = [document.text for document in self._pool]
            predictions = predictions_of(Program.read(annotator), texts, rules)
        pairs = zip(self._pool, predictions.clusters, strict=True)
        documents = [replace(document, clusters=clusters) for document, clusters in pairs]
        if not self._split.singletons:
            documents = [document.without_singletons() for document in documents]
        return documents, predictions.unanswered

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


def _clear_of(query: Query, closed: Stretches) -> Query:
    """The query without the spans, passages or documents that overlap `closed` text."""
    rows = query.rows
    for document, first, last in closed:
        rows = rows[(rows[:, 0] != document) | (rows[:, 2] < first) | (rows[:, 1] > last)]
    return replace(query, rows=rows)


class _Bill:
    """Adds up what answers cost. A passage may be added again once it has been read further."""

    def __init__(
        self,
        question: QuestionKind,
        settings: TrialSettings,
        checker: Checker | None,
        so_far: Answers,
    ) -> None:
        self._question, self._settings, self._checker = question, settings, checker
        self.read: dict[int, WordSet] = defaultdict(WordSet)
        self.corrected: set[tuple[int, Span]] = set()
        self._labels = 0
        self.add(so_far)

    def add(self, answers: Answers) -> None:
        self._labels += len(answers.labels)
        for document, words in self._question.words_read(answers).items():
            self.read[document] |= words
        self.corrected |= {(x.document, x.asked) for x in answers.labels if x.asked}
        self.corrected.update(self._checker.mended(answers) if self._checker else ())

    @property
    def words(self) -> int:
        return sum(map(len, self.read.values()))

    @property
    def hours(self) -> float:
        amounts = self._labels, self.words, len(self.corrected)
        return self._question.hours(self._settings.costs, *amounts, self._settings.annotator)


def _paid(asking: Iterator[Answers], bill: _Bill, hours: float | None) -> tuple[Answers, bool]:
    """Ask until the query is answered or the hours run out, and say whether they did.

    The label during which they run out is dropped.
    """
    paid = Answers()
    for answers in asking:
        if hours is not None:
            labels, passages = len(paid.labels), len(paid.passages[1:])
            bill.add(Answers(answers.labels[labels:], answers.passages[passages:]))
            if bill.hours > hours:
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
    bill: _Bill,
    gold: GoldAnnotator,
    evaluation: Evaluation,
    clock: _Clock,
    out_of_hours: bool = False,
) -> CycleRecord:
    """The record of a cycle whose `answers` the loop has just been told."""
    kinds = Counter(map(gold.true_kind, loop.answers.labels))
    return CycleRecord(
        cycle=cycle,
        spans=len(loop.answers.labels),
        documents_read=len(bill.read),
        words_read=bill.words,
        kinds={kind: kinds[kind] for kind in get_args(Kind)},
        corrections=len(bill.corrected),
        hours=bill.hours,
        out_of_hours=out_of_hours,
        source=loop.source or None,
        labels=answers.labels,
        passages=answers.passages,
        evaluation=evaluation,
        seconds=clock.seconds,
    )
