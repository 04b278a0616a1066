"""`coref.load` and what it returns."""

import math
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coref
from coref.corpora import load_corpus
from coref.document import Text
from coref.errors import CorpusError, ModelError
from coref.formats import tokenise
from coref.models import confidence
from coref.models.confidence import Link
from coref.models.store import read_model
from coref.serving import ServedModel

STORY = "Zoë Marsh 😀 opened a café.\r\n\r\nShe says that it is doing well."


@pytest.fixture(scope="module")
def questions():
    return [" ".join(document.words) for document in load_corpus("sample-quiz").documents[:5]]


def test_mentions_are_characters_of_the_text_as_it_was_given(general):
    empty, result = general.predict(text for text in ("", STORY))
    assert (empty.clusters, empty.resolved()) == ([], "")
    assert ["a café", "it"] in [[mention.text for mention in own] for own in result.clusters]
    for mention in (mention for own in result.clusters for mention in own):
        assert STORY[mention.start : mention.end] == mention.text
        assert 0 < mention.confidence < 1


def test_it_finds_what_the_model_finds_in_words(small, small_model, questions):
    texts = [tokenise("", question) for question in questions]
    expected = [
        [list(map(text.stretch, cluster)) for cluster in clusters]
        for text, clusters in zip(texts, read_model(small_model).load().predict(texts), strict=True)
    ]
    found = small.predict(np.array(questions), singletons=True)
    assert [[[(m.start, m.end) for m in own] for own in one.clusters] for one in found] == expected
    assert [one.clusters for one in small.predict(pd.Series(questions))] == [
        [own for own in one.clusters if len(own) > 1] for one in found
    ]


def test_threads_and_a_pickled_copy_give_the_same_results(small, questions):
    expected = [small.predict(question)[0] for question in questions]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(small.predict, [questions] * 4)) == [expected] * 4
    assert list(small.stream(questions, threads=3)) == expected
    assert pickle.loads(pickle.dumps(small)).predict(questions) == expected
    assert pickle.loads(pickle.dumps(expected[0])).resolved(0) == expected[0].resolved(0)


def test_a_stream_reads_only_a_little_ahead(small, questions):
    numbers = count()
    assert len(list(islice(small.stream(questions[0] for _ in numbers), 2))) == 2
    assert next(numbers) < 100


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (pd.DataFrame({"text": ["Ann left."]}), "not a DataFrame"),
        ({"text": "Ann left."}, "not a dict"),
        (None, "not a NoneType"),
        (["Ann left.", math.nan], "position 1 is a float"),
        ([["Ann", "left"]], "position 0 is a list"),
        ([b"Ann left."], "is a bytes"),
    ],
)
def test_what_is_no_string_is_refused(small, texts, cause):
    with pytest.raises(CorpusError, match=cause):
        small.predict(texts)


def test_strings_do_not_pass_for_words(small_model):
    model, text = read_model(small_model).load(), Text("a", [["Ann", "said", "she", "left"]])
    assert model.predict(iter([text])) == model.predict([text])
    for wrong in (
        lambda: Text("a", ["Ann left."]),
        lambda: Text("a", "Ann left."),
        lambda: Text("a", [["Hi"], ["Bye"]], "Jo"),
        lambda: model.predict(["Ann left."]),
    ):
        with pytest.raises(CorpusError, match=r"coref\.load"):
            wrong()


def test_a_model_that_cannot_be_had_fails_at_once():
    with pytest.raises(ModelError, match="cannot read the model"):
        coref.load("generall")


def test_the_manual_s_examples_leave_nothing_and_import_little(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "using-a-model.md").read_text()
    program = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    program += "\nimport sys; assert not {'ray', 'mlflow', 'transformers'} & sys.modules.keys()"
    environment = os.environ | {"COREFSWEEP_HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


def test_a_confidence_is_the_regression_worked_by_hand(monkeypatch):
    monkeypatch.setattr(confidence, "WEIGHTS", {"linked": (1, 1, 2), "first": (0, 1, 1)})
    first, second = links = [Link((0, 0), -1, 0.8, math.log(1 / 2)), Link((2, 2), 0, 0.75, 5.0)]
    assert confidence.confidence(first, links) == round(2 / 3, 3)  # odds of 4 * 1/2
    odds = math.e * 3 * (1 / 2) ** 2
    assert confidence.confidence(second, links) == round(odds / (1 + odds), 3)


def test_a_served_model_takes_the_text_wherever_a_table_has_it(small_model, questions):
    served, params = ServedModel(read_model(small_model), "cpu"), {"language": "auto"}
    params["singletons"], text = True, questions[0]
    (expected,) = served.predict([text], params)
    assert expected["clusters"]
    for given in (
        text,
        np.array([text]),
        {"id": "a7", "text": text},
        [{"id": "a7", "Text": text}],
        pd.DataFrame({"id": ["a7"], "note": [text], "author": ["Jo"]}),
    ):
        assert served.predict(given, params) == [expected]
    for given in ([["Ann", "left"]], pd.DataFrame({"id": ["a7"]}), [1, 2]):
        with pytest.raises(CorpusError):
            served.predict(given, params)
