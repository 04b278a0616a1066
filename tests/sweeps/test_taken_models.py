"""A model that is taken from a sweep gives the score that the sweep reported."""

import json
import re

import pytest
import torch

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.encoding import quick
from coref.models.store import read_model
from ray_jobs.tracking.store import tracking_uri
from sweeps.cli.app import main
from sweeps.results.tables import sweep_table
from tests.coref.encoding.test_quick import needs_avx2
from tests.shortcuts import without_ray

pytestmark = pytest.mark.slow

SPEC = {"domains": "sample-quiz", "strategies": "whole-doc", "k": 40, "spans": 40, "seeds": 1}


@pytest.fixture
def sweep(new_home, small_model, tmp_path, monkeypatch, capsys):
    """Launches as on a CPU without bfloat16, and gives the logged model's URI and its F1."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sweeps.launch._report", lambda recorder: None)

    def sweep(encoding):
        keys = SPEC | {"model": str(small_model), "encoding": encoding, "ceiling": False}
        (tmp_path / "taken.yaml").write_text(json.dumps(keys))
        with without_ray(), monkeypatch.context() as patch:
            patch.setattr(quick, "fastest_dtype", lambda device: torch.float32)
            patch.setattr(quick, "NAMES", [read_model(small_model).settings.encoder.name])
            assert main(["al", "taken.yaml"]) == 0
        printed = capsys.readouterr()
        assert "warning" not in printed.err
        return re.search(r"models:/\S+", printed.out)[0], sweep_table("taken").f1.iloc[-1]

    return sweep


@pytest.mark.parametrize("encoding", ["exact", pytest.param("quick", marks=needs_avx2)])
def test_a_taken_model_scores_what_the_sweep_reported(sweep, encoding, capsys, monkeypatch):
    """It is taken where a new sweep would have exact features, as on a CPU with bfloat16."""
    import mlflow

    def printed(*words):
        assert main(words) == 0
        out, err = capsys.readouterr()
        assert "warning" not in err
        return out

    def f1(clusters):
        return evaluator.score(clusters).scores["f1"]

    uri, reported = sweep(encoding)
    evaluator = Evaluator(load_corpus("sample-quiz").split(0).evaluation, True)

    printed("train", "--sweep", "taken", "--cell", "sample-quiz", "--output", "taken.safetensors")
    saved = read_model("taken.safetensors")
    assert saved.settings.encoder.quick == (encoding == "quick")
    lines = printed("predict", "sample-quiz", "--model", "taken.safetensors").splitlines()
    found = {line["doc_key"]: line["clusters"] for line in map(json.loads, lines)}
    predicted = [[tuple(map(tuple, own)) for own in found[text.id]] for text in evaluator.texts]
    assert f1(predicted) == pytest.approx(reported)

    errors = json.loads(printed("errors", "--sweep", "taken", "--json"))
    assert errors["conll_f1"] == pytest.approx(reported)
    assert errors["source"]["conll_f1"] == pytest.approx(sweep_table("taken").f1[0])

    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    served = mlflow.pyfunc.load_model(uri)._model_impl._resolver.loaded("en").model
    assert f1(served.predict(evaluator.texts)) == pytest.approx(reported)
    text, other = evaluator.texts[0], saved.with_features(quick=encoding != "quick")
    assert torch.equal(served.features(text), saved.load().features(text))
    assert not torch.equal(served.features(text), other.load().features(text))


@needs_avx2
def test_a_machine_that_cannot_give_that_score_says_what_it_gives(sweep, capsys, monkeypatch):
    """Its model finds nothing, so that the two scores are sure to differ."""
    _, reported = sweep("quick")
    monkeypatch.setattr("coref.encoding.int8.has_int8", lambda: False)
    monkeypatch.setattr("coref.models.model.Model.predict", lambda _, texts: [()] * len(texts))
    assert main(["train", "--sweep", "taken", "--cell", "sample-quiz", "--output", "taken"]) == 0
    said = capsys.readouterr().err
    assert f"scores 0.00, where the sweep reported {100 * reported:.2f}" in said
    assert "with features by cpu int8, and this model was made on cpu" in said
    assert not read_model("taken").settings.encoder.quick
