"""The strategy `passages`."""

import numpy as np
import pytest

from coref.active.answers import Answers
from coref.active.learner import Learner
from coref.active.loop import Loop
from coref.active.records import Passage
from coref.active.strategies import passages
from coref.corpora import load_corpus
from coref.document import Text
from coref.models.store import read_model
from coref.settings import TrialSettings


@pytest.fixture(scope="module")
def source():
    return read_model("general").load()


@pytest.fixture(scope="module")
def texts():
    return [document.text for document in load_corpus("sample-quiz").documents[:4]]


def batch(source, texts, k=500, read=(), words=1000, m=None):
    settings = TrialSettings(strategy=f"passages(words={words})", m=m)
    loop = Loop({"": Learner(source, texts)}, settings, Answers((), tuple(read)))
    rows = loop.query(k, cycle=1).rows.tolist()
    assert "model" not in vars(loop), "the latest model was fitted"
    return rows


def test_a_reduction_is_that_of_inverting_the_precision_again():
    random = np.random.default_rng(0)
    points, labelled, pool = (random.normal(size=(size, 5)) for size in (7, 3, 20))
    precision, target = np.eye(5) + labelled.T @ labelled, pool.T @ pool

    def variance(precision):
        return sum(point @ np.linalg.solve(precision, point) for point in pool)

    wanted = [variance(precision) - variance(precision + np.outer(x, x)) for x in points]
    assert passages.variance_reductions(points, precision, target) == pytest.approx(wanted)


def test_candidates_belong_to_the_passage_in_which_they_start():
    spans = np.array([[0, 0, 1], [0, 4, 4], [0, 5, 9], [1, 0, 0], [1, 3, 3]])
    rows, owner = passages._candidates_in(np.array([[1, 0, 3], [0, 1, 3], [0, 0, 4]]), spans)
    assert (rows.tolist(), owner.tolist()) == ([3, 4, 0, 1], [0, 0, 2, 2])


def test_a_copy_of_a_chosen_or_labelled_passage_waits_for_new_text(source, texts):
    pool = [*texts, *texts]
    order = [document % 4 for document, _, _ in batch(source, pool)]
    assert sorted(order[:4]) == [0, 1, 2, 3]
    end = len(texts[order[0]].words) - 1
    read = [Passage(document=order[0], start=0, last=(end, end))]
    after = [document % 4 for document, _, _ in batch(source, pool, read=read)]
    assert len(after) == 7 and order[0] not in after[:3]


def test_every_open_passage_is_listed_and_the_first_lie_in_m_documents(source, texts, monkeypatch):
    limited = batch(source, texts, words=1, m=2)
    assert len({*map(tuple, limited)}) == sum(len(text.sentences) for text in texts)
    assert len({document for document, _, _ in limited[:6]}) == 2
    monkeypatch.setattr(passages, "MOST_COMPARED", 3)
    assert sorted(batch(source, texts, k=1, words=1)) == sorted(limited)


def test_a_pool_of_one_word_is_asked_about(source):
    assert batch(source, [Text("", []), Text("", [["Hello"]])]) == [[1, 0, 0]]
