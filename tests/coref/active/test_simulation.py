from dataclasses import replace

import pytest
import torch

from coref.active.annotators.gold import GoldAnnotator
from coref.active.records import CycleRecord, Label
from coref.active.simulation import Simulation
from coref.active.strategies import STRATEGIES, question_of
from coref.corpora import load_corpus
from coref.document import Document, Text, reading_key
from coref.errors import AnswerError, SettingsError
from coref.models.store import read_model
from coref.settings import FineTuning, TrainingSettings, TrialSettings

pytestmark = pytest.mark.slow

GRADIENT = FineTuning(method="gradient", training=TrainingSettings(epochs=2))
TRIALS = {
    name: TrialSettings(strategy=name, k=12, m=3, spans=30, seed=1) for name in STRATEGIES
} | {
    recipe.method: TrialSettings(k=12, m=3, spans=30, seed=1, fine_tuning=recipe)
    for recipe in (GRADIENT, FineTuning(method="head"))
}
each_trial = pytest.mark.parametrize("settings", TRIALS.values(), ids=TRIALS)


@pytest.fixture(scope="module")
def source(small_model):
    return read_model(small_model).load()


@pytest.fixture(scope="module")
def split():
    return load_corpus("sample-dialogue").split(0, pool_documents=8)


@pytest.fixture(scope="module")
def simulation(source, split):
    return Simulation(source, split)


def results(records):
    return [record.model_dump(exclude={"seconds"}) for record in records]


def same_weights(a, b):
    return all(torch.equal(weight, b.state_dict()[name]) for name, weight in a.state_dict().items())


@each_trial
def test_every_strategy_keeps_to_its_budget_and_reports_what_it_read(simulation, split, settings):
    records = list(simulation.run(settings))
    assert [(r.cycle, r.spans) for r in records] == [(0, 0), (1, 12), (2, 24), (3, 30)]
    labels = [label for record in records for label in record.labels]
    assert len({(label.document, label.span) for label in labels}) == 30
    assert all(len({label.document for label in record.labels}) <= 3 for record in records)
    last, read = records[-1], {label.document for label in labels}
    assert last.documents_read == len(read)
    furthest = sum(max(x.span[1] + 1 for x in labels if x.document == d) for d in read)
    if not last.passages:
        assert last.words_read == furthest
    assert last.hours == question_of(settings.strategy).hours(settings.costs, 30, last.words_read)
    for label in labels:
        question_of(settings.strategy).check(label, split.pool[label.document])
    assert sum(last.kinds.values()) == 30
    assert last.kinds["non_mention"] == sum(label.answer == "not-mention" for label in labels)
    assert len(last.evaluation.document_counts) == len(split.evaluation)


@each_trial
def test_a_trial_resumes_from_its_records_whatever_ran_before(source, split, simulation, settings):
    records = list(simulation.run(settings))  # On a simulation that other trials have used.
    stored = [CycleRecord.model_validate_json(record.model_dump_json()) for record in records]
    assert results(Simulation(source, split).run(settings)) == results(records)
    assert results(Simulation(source, split).run(settings, stored[:2])) == results(records[2:])
    assert list(simulation.run(settings, stored)) == []


@each_trial
def test_gold_beyond_the_queried_labels_changes_nothing(source, split, simulation, settings):
    """Keep only what the answers said, invent the rest, and both runs must be the same."""
    records = list(simulation.run(settings))
    pool = []
    for number, document in enumerate(split.pool):
        labels = [x for record in records for x in record.labels if x.document == number]
        groups = {}
        for label in sorted(labels, key=lambda label: reading_key(label.span)):
            if label.answer != "not-mention":
                earlier = [label.antecedent] if label.antecedent else []
                group = groups.setdefault(label.antecedent, earlier) if earlier else []
                group.append(label.span)
                groups[label.span] = group
        clusters = {tuple(group) for group in groups.values()} if labels else [[(0, 1), (3, 5)]]
        pool.append(replace(document, clusters=clusters))
    assert [d.clusters for d in pool] != [d.clusters for d in split.pool]
    wrong_test = tuple(replace(d, clusters=d.clusters[:1]) for d in split.evaluation)
    blind = Simulation(source, replace(split, pool=tuple(pool), evaluation=wrong_test))
    again = list(blind.run(settings))
    assert [record.labels for record in again] == [record.labels for record in records]
    assert same_weights(blind.rebuild(settings, again), simulation.rebuild(settings, records))
    assert not same_weights(source, simulation.rebuild(settings, records))


class Billing:
    """An annotator that notes each label that it is made to give."""

    def __init__(self, documents):
        self.gold, self.given = GoldAnnotator(documents), []

    def judge_span(self, document, span, may_correct=False):
        self.given.append((document, span))
        return self.gold.judge_span(document, span, may_correct)

    def read_document(self, document, after=None):
        for label in self.gold.read_document(document, after):
            self.given.append((document, label.span))
            yield label

    def mark_passage(self, document, passage, seen, after=None):
        for span, antecedent in self.gold.mark_passage(document, passage, seen, after):
            self.given.append((document, span))
            yield span, antecedent


@pytest.mark.parametrize("strategy", ["ment-ent(correct=true)", "whole-doc", "passages(words=30)"])
def test_an_annotator_is_asked_nothing_twice_and_one_label_beyond_the_hours(
    simulation, split, strategy
):
    recipe, annotator = FineTuning(method="threshold"), Billing(split.pool)
    settings = TrialSettings(strategy=strategy, k=12, hours=0.15, fine_tuning=recipe)
    *_, last = records = list(simulation.run(settings, annotator=annotator))
    assert last.out_of_hours and last.cycle > 1 and 0.12 < last.hours <= 0.15
    assert len(set(annotator.given)) == len(annotator.given) == last.spans + 1
    assert results(records) == results(simulation.run(settings))


def test_an_annotator_s_impossible_answer_is_refused(simulation, split):
    annotator = Billing(split.pool)
    annotator.judge_span = lambda document, span, _: Label.of_link(document, span, span)
    with pytest.raises(AnswerError, match="must start before"):
        list(simulation.run(TrialSettings(k=2), annotator=annotator))


WIDTHS = []


def widest(pool, random):
    assert all(type(text) is Text for text in pool.texts)
    assert not pool.mention_probability.flags.writeable
    WIDTHS.append(pool.spans[:, 2] - pool.spans[:, 1])
    return WIDTHS[-1]


def test_a_user_s_strategy_plugs_in_and_sees_only_text(simulation):
    settings = TrialSettings(strategy=f"{__name__}:widest", k=5, spans=10, m=None)
    _, first, second = ([x.span[1] - x.span[0] for x in r.labels] for r in simulation.run(settings))
    assert [sorted(first), sorted(second)] == [sorted(own)[-5:] for own in WIDTHS[-2:]]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_exhausted_pool_ends_the_trial(source, split, strategy):
    tiny = Document("tiny", [["Ann", "said", "she", "left"]], clusters=[[(0, 0), (2, 2)]])
    simulation = Simulation(source, replace(split, pool=(tiny,), evaluation=split.evaluation[:1]))
    records = list(simulation.run(TrialSettings(strategy=strategy, k=50, spans=5000)))
    assert 2 <= len(records) <= 4
    assert 2 <= records[-1].spans <= 10


def test_growing_cycles_double_the_labels_until_the_budget_cuts_one(simulation):
    settings = TrialSettings(strategy="random-ment", k=5, m=None, spans=30, growth=1)
    assert [record.spans for record in simulation.run(settings)] == [0, 5, 10, 20, 30]


def test_seeds_differ_and_share_cycle_0(simulation):
    one, two = (
        list(simulation.run(TrialSettings(strategy="random-ment", spans=9, seed=s))) for s in (0, 1)
    )
    assert one[0].evaluation == two[0].evaluation
    assert one[1].labels != two[1].labels


def test_without_singletons_a_lone_phrase_is_no_mention(source, split):
    simulation = Simulation(source, replace(split, singletons=False))
    last = list(simulation.run(TrialSettings(strategy="random-ment", k=100, spans=100)))[-1]
    assert last.kinds["singleton"] == 0
    scores = last.evaluation.scores
    assert scores["f1"] == scores["f1_without_singletons"] != scores["f1_with_singletons"]


def test_labels_help_the_default_model():
    simulation = Simulation(
        read_model("ontonotes-rules").load(), load_corpus("sample-quiz").split(0)
    )
    curve = [r.evaluation.scores["f1"] for r in simulation.run(TrialSettings(spans=150))]
    assert curve[1] > curve[0]
    assert curve[-1] > curve[0] + 0.05


def test_the_ceiling_beats_the_source_and_is_trained_once(source, split, simulation, monkeypatch):
    ceiling = simulation.ceiling(TrainingSettings())
    assert ceiling.scores["f1"] > next(simulation.run(TrialSettings())).evaluation.scores["f1"]
    monkeypatch.setattr("coref.active.simulation.train_on_split", None)
    assert Simulation(source, split).ceiling(TrainingSettings()) == ceiling


def test_the_paper_s_protocol_trains_the_encoder_and_stops_on_dev(source, split, simulation):
    training = TrainingSettings(epochs=2, patience=1, encoder_layers=1)
    settings = TrialSettings(
        k=5, spans=10, fine_tuning=FineTuning(method="gradient", training=training)
    )
    with pytest.raises(SettingsError, match="needs a dev set"):
        next(simulation.run(settings))
    small = replace(
        split, pool=split.pool[:2], dev=split.pool[2:3], evaluation=split.evaluation[:1]
    )
    with_dev = Simulation(source, small)
    records = list(with_dev.run(settings))
    assert records[-1].spans == 10
    assert with_dev.rebuild(settings, records).features.weights
    assert not source.features.weights
