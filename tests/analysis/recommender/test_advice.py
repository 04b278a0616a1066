"""Advice from the shipped evidence and the real encoder."""

import json

import pytest

from analysis import recommend
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.files import own_folder
from analysis.recommender.profile import ENCODED_SUBWORDS
from coref.errors import CorefsweepError
from coref.storage import home
from sweeps.cli.app import main
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from tests.analysis.recommender.made_up import evidence_file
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
    assert {"friends", "mudoco"} <= {one.domain for one in advice.similar_domains[:3]}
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


@pytest.fixture
def with_own(adviser, tmp_path, monkeypatch):
    """An adviser that also has a made-up sweep of the domain `mine`."""
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))

    def add(gains, **options):
        like = adviser.evidence.domains["gum-essay"]
        domains = {
            "mine": like.model_copy(update=dict.fromkeys(("corpus", "data", "texts"), "mine"))
        }
        own = {("mine", strategy): gain for strategy, gain in gains.items()}
        evidence_file(
            domains,
            own,
            noise=0.001,
            model=adviser.evidence.model,
            method=adviser.evidence.method,
            **options,
        ).save(own_folder())
        other = Adviser()
        assert "mine" in other.evidence.domains
        return other

    return add


@pytest.mark.parametrize(
    "sweep",
    [
        {"gains": {"ment-ent": 0.02, "random-ment": 0.01}, "budget": 50, "m": "all"},
        {"gains": {"ment-ent": 0.5}, "k": 25, "budget": 300, "seeds": 1},
        {"gains": {"mine:own": 0.5}, "k": 500, "budget": 5000, "seeds": 1},
    ],
    ids=["short pilot", "lucky trial", "long trial"],
)
def test_one_odd_sweep_does_not_move_the_advice_for_other_text(adviser, with_own, sweep):
    profile, other = adviser.evidence.domains["gum-whow"].profile, with_own(**sweep)
    for question in (ask(spans=300), ask(spans=5000)):
        before, after = (each._advise(profile, None, question) for each in (adviser, other))
        kept = {"strategy", "k", "m", "expected_gain", "interval", "spans", "confidence"}
        assert before.model_dump(include=kept) == after.model_dump(include=kept)


def test_a_sweep_of_one_strategy_is_no_firm_advice(with_own):
    advice = with_own({"random": 0.05}).about_domain("mine", ask(spans=100))
    assert (advice.strategy, advice.confidence) == ("random", "medium")
    assert "no other plan" in advice.reason and "ment-ent" in advice.untested[0]


def test_past_its_own_trials_a_domain_keeps_its_level_with_low_confidence(adviser):
    for name in ("mudoco", "gicoref"):
        within, past = (adviser.about_domain(name, ask(spans=spans)) for spans in (300, 1000))
        assert past.confidence == "low" and name in past.reason
        assert past.expected_gain == pytest.approx(within.expected_gain, abs=0.06)


def test_a_limit_never_raises_the_expected_gain(adviser):
    for known in adviser.evidence.domains.values():
        gains = [
            adviser._advise(known.profile, None, ask(max_m=m)).expected_gain for m in (1, None)
        ]
        assert gains[0] <= gains[1]
