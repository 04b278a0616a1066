"""Files, functions and endpoints as annotators."""

import sys
from dataclasses import replace

import pytest

from coref.active.annotators.checking import Checker
from coref.active.annotators.names import Program
from coref.active.annotators.programs import Predictions, of_file, predictions_of
from coref.active.answers import Answers
from coref.active.questions import PassageQuestion
from coref.active.records import Label, Passage
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.document import Document, Text
from coref.errors import AnnotatorError, CorpusError
from coref.models.store import read_model
from coref.settings import AnnotationCosts, FineTuning, TrialSettings
from tests.endpoint import capitals, endpoint

TEXT = Text("d", [["Ann's", "son", "can't", "say", "he", "won"]])
FILE = Program.read("answers.jsonl")


def test_hours_worked_by_hand():
    def seconds(annotator):
        return 3600 * PassageQuestion().hours(AnnotationCosts(), 10, 100, 3, annotator)

    assert seconds("gold") == pytest.approx(10 * 16 + 3 * 8 + 13)
    assert seconds("a.jsonl(seconds=0.5)") == pytest.approx(5)
    assert seconds("a.jsonl(checked=true)") == pytest.approx(10 * 4.1 + 3 * 16 + 13)


def test_a_file_is_matched_by_text_whatever_its_ids_and_words():
    words = ["Ann", "'s", "son", "ca", "n't", "say", "he", "won"]
    theirs = Document("0", [words], clusters=[[(0, 0)], [(0, 2), (6, 6)]])
    other = Document("d", [["Bo", "won"]], clusters=[[(0, 0)]])
    assert of_file(FILE, [other, theirs], [TEXT]).clusters == [(((0, 0),), ((0, 1), (4, 4)))]
    with pytest.raises(CorpusError, match="no predictions for 1 of the 1 documents, such as 'd'"):
        of_file(FILE, [other], [TEXT])


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "own_annotator.py").write_text(
        "asked = []\n"
        "def first(texts, end: int = 0):\n"
        "    asked.extend(texts)\n"
        "    return [[[(0, end)]] for _ in texts]\n"
        "def nothing(texts):\n"
        "    return []\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("own_annotator")
    del sys.modules["own_annotator"]


def test_a_function_is_asked_about_a_text_once_for_each_version(module):
    other, program = Text("e", [["Bo", "won"]]), Program.read("own_annotator:first(end=1)")
    for texts, version in (([TEXT], "1"), ([other, TEXT], "1"), ([TEXT], "2")):
        assert predictions_of(program, texts, "", version).clusters == [(((0, 1),),)] * len(texts)
    assert module.asked == [TEXT, other, TEXT]


@pytest.mark.parametrize("name", ["first(end=6)", "nothing"])
def test_a_function_that_breaks_its_contract(module, name):
    with pytest.raises(AnnotatorError, match="must return the clusters of each text"):
        predictions_of(Program.read(f"own_annotator:{name}"), [TEXT], "")


def test_an_endpoint_s_entities_go_on_across_passages_but_not_through_a_bad_reply():
    text = Text("d", [[name, *["x"] * 99] for name in ("Ann", "Ann", "Bad", "Ann")])
    with endpoint(lambda t: "No." if t.split()[-100] == "Bad" else capitals(t)) as mock:
        program = Program.read(f"{mock.url}(model=m)")
        found = [predictions_of(program, [text], "") for _ in range(2)]
    assert found == [Predictions([(((0, 0), (100, 100)), ((300, 300),))], ((0, 200, 299),))] * 2
    assert len(mock.requests) == 4
    with endpoint(lambda _: "No.") as mock, pytest.raises(AnnotatorError, match="no reply of m"):
        predictions_of(Program.read(f"{mock.url}(model=m)"), [text], "")


def test_what_a_checker_mends():
    gold = Document("d", [["w"] * 9], clusters=[[(0, 0), (2, 2), (4, 4)], [(6, 6)]])
    proposed = replace(gold, clusters=[[(0, 0), (2, 2), (6, 6)], [(3, 3)], [(8, 8)]])
    links = {0: None, 2: (0, 0), 4: (2, 2), 6: None}
    labels = tuple(Label.of_link(0, (word, word), before) for word, before in links.items())
    answers = Answers(labels, (Passage(document=0, last=(7, 7)),))
    missed, linked_wrongly, invented = (0, (4, 4)), (0, (6, 6)), (0, (3, 3))
    assert [*Checker([proposed], [gold]).mended(answers)] == [missed, linked_wrongly, invented]
    assert not [*Checker([gold], [gold]).mended(answers)]


@pytest.fixture(scope="module")
def split():
    return load_corpus("sample-dialogue").split(0, pool_documents=4)


@pytest.fixture(scope="module")
def run(small_model, split):
    simulation = Simulation(read_model(small_model).load(), split)

    def run(predictions=None, **keys):
        settings = TrialSettings(k=40, m=None, fine_tuning=FineTuning(method="threshold"), **keys)
        return list(simulation.run(settings, predictions=predictions))

    return run


def labels(records):
    return [label for record in records for label in record.labels]


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["ment-ent", "whole-doc", "random-passages"])
def test_a_program_s_answers_train_and_those_of_a_checked_one_are_people_s(run, split, strategy):
    keys = {"strategy": strategy, "spans": 40}
    apart = Predictions([[(span,) for c in d.clusters for span in c] for d in split.pool])
    people, alone = run(**keys), run(apart, annotator="a.jsonl", **keys)
    checked = run(apart, annotator="a.jsonl(checked=true)", **keys)
    linked = sum(label.answer == "linked" for label in labels(people))
    assert linked and not any(label.answer == "linked" for label in labels(alone))
    assert labels(checked) == labels(people) and checked[-1].corrections == linked
    assert alone[-1].hours == pytest.approx(40 * 0.1 / 3600)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["random", "whole-doc", "passages(words=30)"])
def test_text_with_an_unusable_reply_never_trains(run, split, strategy):
    predictions = Predictions([d.clusters for d in split.pool], ((0, 20, 60), (1, 0, 10**6)))
    records = run(predictions, annotator="m", strategy=strategy, spans=200)
    read = [(p.document, p.start, p.last[1]) for record in records for p in record.passages]
    read += [(label.document, *label.span) for label in labels(records)]
    assert {document for document, *_ in read} >= {2, 3}
    assert not [x for x in read if x[0] == 1 or (x[0] == 0 and x[1] <= 60 and x[2] >= 20)]


@pytest.mark.slow
def test_checking_is_paid_for_within_the_hours(run, split):
    nothing = Predictions([() for _ in split.pool])
    last = run(nothing, annotator="m(checked=true)", strategy="random-passages", hours=0.1)[-1]
    assert last.corrections == last.spans > 10
    assert 3600 * last.hours == pytest.approx(20.1 * last.spans + 0.13 * last.words_read)
    assert 360 - 40 < 3600 * last.hours <= 360
