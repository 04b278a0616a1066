"""Advice from the shipped evidence and the real encoder."""

import json

import pytest

from analysis import recommend
from analysis.recommender.adviser import ask
from analysis.recommender.profile import ENCODED_SUBWORDS
from coref.errors import CorefsweepError
from coref.storage import home
from sweeps.cli.app import main
from sweeps.spec import ActiveSpec
from sweeps.spec_loading import load_spec
from tests.analysis.recommender.strange import strange_texts


@pytest.mark.parametrize("budget", [{"spans": 20}, {"spans": 300}, {"spans": 2000}, {"hours": 2.0}])
def test_every_swept_domain_gets_coherent_advice(adviser, budget):
    for name in adviser.evidence.domains:
        advice = adviser.about_domain(name, ask(**budget))
        assert advice.interval[0] <= advice.expected_gain <= advice.interval[1]
        assert advice.similar_domains[0].domain == name
        gains = [advice.expected_gain, *(other.expected_gain for other in advice.alternatives)]
        assert len(gains) > 1 and gains == sorted(gains, reverse=True)
        assert advice.curve[-1].gain == pytest.approx(advice.expected_gain, abs=0.005)
        assert advice.spans <= budget.get("spans", 10**6)
        assert advice.hours <= budget.get("hours", 10**6)


def test_a_swept_domain_is_answered_from_its_own_trials(adviser):
    advice = adviser.about_domain("GUM_Voyage", ask(spans=300, max_m=1, without=["whole-doc"]))
    rows = adviser.evidence.table.query(
        "domain == 'gum-voyage' & m == '1' & strategy != 'whole-doc'"
    )
    means = rows.pivot_table("f1", "strategy", "cycle")
    gains = means[6] - means[0]
    assert (advice.strategy, advice.m, advice.confidence) == (gains.idxmax(), 1, "high")
    assert gains.max() - 0.02 < advice.expected_gain <= gains.max() + 1e-4


def test_ordinary_text_gets_medium_confidence_and_leaves_nothing_behind(adviser, dialogues):
    before = set(home().rglob("*"))
    advice = adviser.about_texts(dialogues, ask())
    assert (advice.confidence, advice.domain) == ("medium", None)
    assert advice.similar_domains[0].domain in ("friends", "mudoco")
    assert set(home().rglob("*")) == before


@pytest.mark.parametrize("name", strange_texts())
def test_strange_text_gets_the_overall_default_with_low_confidence(adviser, name):
    advice = adviser.about_texts(strange_texts()[name], ask())
    little = adviser.about_texts(["She said that she would come."], ask())
    assert advice.confidence == little.confidence == "low"
    assert "unlike any known domain" in advice.reason and "at least 500" in little.reason
    assert advice.alternatives == little.alternatives
    assert (advice.strategy, advice.interval) == (little.strategy, little.interval)


@pytest.mark.parametrize(
    ("budget", "reason"),
    [({"spans": 50_000}, "beyond"), ({"hours": 500.0}, "beyond"), ({"spans": 3}, "less than")],
)
def test_a_budget_outside_the_evidence_gets_low_confidence(adviser, budget, reason):
    advice = adviser.about_domain("litbank", ask(**budget))
    assert advice.confidence == "low" and reason in advice.reason


def test_the_encoder_reads_a_bounded_sample(adviser, dialogues, monkeypatch):
    encoder, read = adviser._model.features.encoder, []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: read.extend(texts) or encode(texts))
    for texts in (dialogues * 200, ["😀🙂 " * 100_000], ["x" * 10**6], ["a"] * 10_000):
        read.clear()
        adviser.about_texts(texts, ask())
        pieces = sum(len(s.ids) for text in read for s in encoder.subwords.sentences(text))
        assert 0 < pieces <= 1.1 * ENCODED_SUBWORDS and len(read) < 60


def test_costs_move_the_advice(adviser):
    def strategy(seconds):
        return adviser.about_domain("gum-vlog", ask(hours=1.0, mention_seconds=seconds)).strategy

    assert strategy(10) == "whole-doc" != strategy(200)


def test_rollback_keeps_to_the_latency_budget(adviser):
    roomy = adviser.about_domain("gum-fiction", ask(latency_ms=10_000)).rollback
    assert (roomy.measured_on, roomy.model.train_mask) == ("litbank", "masked")
    tight = adviser.about_domain("gum-fiction", ask(latency_ms=roomy.latency_p95_ms - 1)).rollback
    assert tight is None or tight.latency_p95_ms < roomy.latency_p95_ms
    impossible = adviser.about_domain("gum-fiction", ask(latency_ms=0.01))
    assert impossible.rollback is None and "No interval met" in impossible.untested[-1]


def test_the_pilot_s_spec_is_valid_and_holds_the_advice(adviser, tmp_path):
    advice = adviser.about_domain("friends", ask(spans=200, singletons=False))
    (tmp_path / "pilot.yaml").write_text(advice.pilot.spec)
    spec = load_spec(ActiveSpec, str(tmp_path / "pilot.yaml"), {}).spec
    assert {advice.strategy, "random-ment"} <= set(spec.strategies)
    assert (spec.k, spec.domains[0].singletons) == ((advice.k,), False)


def test_the_command_and_the_function_agree(dialogues, tmp_path, capsys):
    for number, text in enumerate(dialogues):
        (tmp_path / f"{number:02}.txt").write_text(text)
    assert main(["recommend", str(tmp_path), "--hours", "2", "--no-singletons", "--json"]) == 0
    expected = recommend(dialogues, hours=2, singletons=False)
    assert json.loads(capsys.readouterr().out) == expected.model_dump(mode="json")


def test_a_swept_corpus_is_recognised_by_its_documents(mirror, tmp_path, capsys):
    copy = tmp_path / "copy.jsonlines"
    assert main(["corpus", "convert", "gum-court", "--to", "jsonlines"]) == 0
    copy.write_text(capsys.readouterr().out)
    assert main(["recommend", str(copy)]) == 0
    assert "gum-court has been swept" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "texts` or `domain"),
        ({"texts": [" "]}, "no words"),
        ({"domain": "mars"}, "has not been swept"),
        ({"domain": "litbank", "spans": 0}, "spans"),
        ({"domain": "litbank", "spans": 1, "hours": 1}, "not both"),
        ({"domain": "litbank", "without": ["wholedoc"]}, "without"),
        ({"domain": "litbank", "model": "default-c2f"}, "no evidence for the model"),
    ],
)
def test_bad_questions_are_refused(arguments, message):
    with pytest.raises(CorefsweepError, match=message):
        recommend(**arguments)
