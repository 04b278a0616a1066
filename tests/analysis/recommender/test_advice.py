"""Advice from the shipped evidence and the real encoder."""

import json
import shlex

import pytest

from analysis import compare_plans, recommend
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.decision import Target
from analysis.recommender.files import own_folder
from analysis.recommender.probe import SCORED_SUBWORDS, score_probe, simulated_probe
from analysis.recommender.profile import ENCODED_SUBWORDS, profile, profiler_of
from analysis.recommender.wording import Paths
from coref.annotation.storage.folder import read_manifest
from coref.corpora import load_corpus
from coref.document import Document
from coref.encoding.tensor_cache import TensorCache
from coref.errors import CorefsweepError
from coref.models.sources import fitting_sources
from coref.models.store import read_model
from coref.storage import home
from sweeps.cli.app import main
from tests.analysis.recommender.made_up import evidence_file
from tests.analysis.recommender.strange import strange_texts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def about_text(adviser, dialogues):
    """Advice on the dialogues, which are profiled once."""
    seen = profile({n: adviser._loaded(profiler_of(n)) for n in fitting_sources()}, dialogues)

    def advise(adviser=adviser, **question):
        request = ask(**question)
        sources = fitting_sources(request.entities, request.singletons)
        return adviser.about(Target(adviser.evidence_for(), seen, "en", sources), request, Paths())

    return advise


@pytest.mark.parametrize("budget", [{"spans": 20}, {"spans": 2000}, {"hours": 2.0}])
def test_every_swept_domain_gets_coherent_advice(adviser, budget):
    for name in adviser.domains:
        advice = adviser.about_domain(name, ask(**budget))
        assert advice.interval[0] <= advice.expected_gain <= advice.interval[1]
        assert advice.f1_interval[0] <= advice.expected_f1 <= advice.f1_interval[1]
        assert advice.start_f1 + advice.expected_gain == pytest.approx(advice.expected_f1, abs=2e-4)
        assert advice.similar_domains[0].domain == name and advice.alternatives
        assert advice.curve[-1].gain == pytest.approx(advice.expected_gain, abs=2e-4)
        assert advice.spans <= budget.get("spans", 10**6)
        assert advice.hours <= budget.get("hours", 10**6)
        assert advice.probe_command is None


def test_a_swept_domain_has_the_standings_of_its_report(adviser):
    advice = adviser.about_domain("MuDoCo", ask(hours=4))
    rows = compare_plans(adviser.evidence_for().table.query("domain == 'mudoco'"), hours=4)
    leader = rows.iloc[0]
    assert (advice.source_model, advice.strategy, advice.hours) == (
        leader.model,
        leader.strategy,
        4,
    )
    assert leader.final_f1 - 0.01 < advice.expected_f1 <= leader.final_f1 + 1e-4
    reported = rows.set_index(["model", "strategy", "k"])["standing"]
    for other in advice.alternatives:
        assert other.standing == reported[other.source_model, other.strategy, other.k]


def test_the_command_prints_the_verdict_first_and_the_rest_on_request(adviser, capsys):
    advice = adviser.about_domain("friends", ask(hours=3))
    for flags in ([], ["--details"]):
        assert main(["recommend", "friends", "--hours", "3", *flags]) == 0
        text = " ".join(capsys.readouterr().out.split())
        assert text.startswith(f"{advice.verdict} {advice.command} Hours")
        assert ("Alternatives" in text) == (advice.stopping in text) == bool(flags)


def test_a_named_model_answers_only_for_the_domains_that_were_swept_from_it():
    advice = recommend(domain="enron", hours=4, model="general-people-places")
    assert (advice.source_model, advice.fine_tuning) == ("general-people-places", "head")
    with pytest.raises(CorefsweepError, match="has not been swept"):
        recommend(domain="enron", model="general")


@pytest.mark.parametrize("entities", ["all", "some", "people"])
def test_more_budget_never_promises_less(about_text, entities):
    budgets = (0.1, 0.5, 1, 2.5, 3, 4, 9, 16, 500)
    answers = [about_text(hours=hours, entities=entities, words=10**6) for hours in budgets]
    for promised in ([a.expected_f1 for a in answers], [p.f1 for p in answers[0].outlook]):
        assert promised == sorted(promised)
    assert "beyond the evidence" in " ".join(answers[-1].untested)


def test_a_plan_needs_no_more_text_than_there_is(about_text):
    documents = load_corpus("sample-dialogue").documents
    mentions = sum(len(c) for d in read_model("all-entities").load().predict(documents) for c in d)
    small, large = (about_text(hours=16, point_hours=1000, words=words) for words in (None, 10**6))
    assert mentions / 2 < small.spans <= mentions < large.spans
    assert (
        "runs out" in small.stopping and "of your 16 hours, after which your text" in small.verdict
    )


def test_a_short_text_is_the_cause_wherever_more_would_have_paid(about_text):
    assert about_text(hours=8, words=10**6).hours > 4
    for words in range(150, 1500, 100):
        assert "stop paying" not in about_text(hours=40, words=words).verdict


def test_labels_that_cost_too_much_are_not_advised(about_text):
    advice = about_text(hours=4, point_hours=0.01)
    assert (advice.label_nothing, advice.spans, advice.expected_gain, advice.stop_hours) == (
        True,
        0,
        0,
        0,
    )
    assert advice.command == "corefsweep predict ./texts --model general"


def test_the_guidelines_choose_the_source_and_the_others_are_shown(about_text):
    assumed = about_text(hours=2)
    assert assumed.source_model == "general" and "did not say" in assumed.guidelines
    declared = ({"singletons": False}, {"entities": "some"}, {"entities": "people"})
    for other, given in zip(assumed.other_guidelines, declared, strict=True):
        advice = about_text(hours=2, **given)
        assert advice.source_model == other.source_model == f"general-{other.guidelines}"
        assert advice.expected_f1 == other.expected_f1


def test_a_probe_finds_the_source_and_leaves_nothing_behind(adviser, mirror, monkeypatch):
    monkeypatch.setattr(TensorCache, "put", lambda *_: pytest.fail("it wrote to the cache"))
    pool = load_corpus("friends").split(0).pool
    probe, before = simulated_probe(pool, seed=9), set(home().rglob("*"))
    advice = adviser.about_texts([each.text for each in pool[:40]], ask(hours=2), probe)
    assert advice.source_model == "general-characters" and "probe" in advice.guidelines
    assert advice.probe.hours == pytest.approx(0.36, abs=0.06) and advice.hours <= 2
    assert "--probe ./probe" in advice.command and advice.probe_command is None
    assert not advice.other_guidelines  # They would be forecast without the probe.
    assert set(home().rglob("*")) == before
    assert "--entities people" in advice.command


def test_the_commands_start_exactly_the_plan(dialogues, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "my notes").mkdir()
    for number, text in enumerate(dialogues):
        (folder / f"{number:02}.txt").write_text(text)
    flags = ["--hours", "1", "--entities", "people", "--mention-seconds", "12", "--json"]
    assert main(["recommend", "my notes", *flags]) == 0
    advice = recommend(dialogues, hours=1, entities="people", mention_seconds=12)
    printed = json.loads(capsys.readouterr().out)
    assert printed["expected_f1"] == advice.expected_f1
    assert main([*shlex.split(printed["command"])[1:], "--no-page"]) == 0
    settings = read_manifest(tmp_path / "my notes-labels").settings
    for key in ("strategy", "k", "growth", "hours"):
        assert getattr(settings, key) == printed[key]
    assert (settings.fine_tuning.method, settings.costs.mention_seconds) == ("head", 12)
    assert main([*shlex.split(printed["probe_command"])[1:], "--no-page"]) == 0
    assert main(["recommend", "my notes", "--probe", "probe"]) == 2
    assert "no confirmed passage" in capsys.readouterr().err


def test_ordinary_text_gets_medium_confidence(about_text):
    advice = about_text()
    assert (advice.confidence, advice.domain) == ("medium", None)
    assert {"friends", "mudoco"} & {one.domain for one in advice.similar_domains}


@pytest.mark.parametrize("name", strange_texts())
def test_strange_text_gets_low_confidence(adviser, name):
    advice = adviser.about_texts(strange_texts()[name], ask(), paths=Paths(language="en"))
    assert advice.confidence == "low" and "unlike any known domain" in advice.reason


def test_text_in_another_language_gets_a_plan_from_the_multilingual_model(adviser):
    advice = adviser.about_texts(strange_texts()["Spanish"], ask(hours=2))
    assert (advice.source_model, advice.language) == ("multilingual", "es")
    assert "--model multilingual" in advice.command and advice.expected_gain > 0
    assert "ancora-es" in {one.domain for one in advice.similar_domains}


def test_a_swept_domain_says_whether_its_source_learned_from_the_same_annotators(adviser):
    for name, is_sibling in (("craft", True), ("tne-reddit", True), ("ancor", False)):
        said = " ".join(adviser.about_domain(name, ask(hours=4)).untested)
        assert ("other documents of this corpus" in said) == is_sibling


def test_too_little_text_or_budget_gets_low_confidence(adviser):
    little = adviser.about_texts(["She said that she would come."], ask())
    assert little.confidence == "low" and "at least 500" in little.reason
    cheap = adviser.about_domain("litbank", ask(spans=3))
    assert cheap.confidence == "low" and "less than" in cheap.reason


def test_the_encoder_reads_a_bounded_sample(adviser, dialogues, monkeypatch):
    encoder, read = adviser._loaded("all-entities").features.quickest_encoder, []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: read.extend(texts) or encode(texts))
    probe = [Document("", [["😀🙂"] * 50] * 50, clusters=[[(0, 0)]])] * 30
    cases = (
        (dialogues * 200, ()),
        (["😀🙂 " * 100_000], probe),
        (["x" * 10**6], ()),
        (["a"] * 10_000, ()),
    )
    for texts, labelled in cases:
        read.clear()
        adviser.about_texts(texts, ask(), labelled, Paths(language="en"))
        pieces = sum(len(s.ids) for text in read for s in encoder.subwords.sentences(text))
        assert 0 < pieces <= 1.1 * (ENCODED_SUBWORDS + SCORED_SUBWORDS * bool(labelled))


def test_costs_move_the_advice(adviser):
    def strategy(seconds):
        return adviser.about_domain("friends", ask(hours=2.0, mention_seconds=seconds)).strategy

    assert strategy(5) in {"passages", "random-passages", "whole-doc"} - {strategy(500)}


def test_a_limit_on_documents_is_kept_and_called_untested(about_text):
    advice = about_text(hours=2, entities="people", max_m=5, without=["whole-doc", "random"])
    assert advice.m == 5 and "--m 5" in advice.command
    assert "not your limit of 5" in " ".join(advice.untested)


def test_rollback_keeps_to_the_latency_budget(adviser):
    roomy = adviser.about_domain("friends", ask(latency_ms=10_000)).rollback
    assert (roomy.measured_on, roomy.model.train_mask) == ("friends", "masked")
    tight = adviser.about_domain("friends", ask(latency_ms=roomy.latency_p95_ms - 1)).rollback
    assert tight is None or tight.latency_p95_ms < roomy.latency_p95_ms
    impossible = adviser.about_domain("litbank", ask(latency_ms=0.01))
    assert impossible.rollback is None and "No interval met" in impossible.latency_problem


def test_a_swept_corpus_is_recognised_by_its_documents(mirror, tmp_path, capsys):
    copy = tmp_path / "copy.jsonlines"
    assert main(["corpus", "convert", "gum-voyage", "--to", "jsonlines"]) == 0
    copy.write_text(capsys.readouterr().out)
    assert main(["recommend", str(copy)]) == 0
    assert "(Travel guides) has been swept" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "texts` or `domain"),
        ({"texts": [" "]}, "no words"),
        ({"texts": ["He left."], "probe": [Document("", [["He"]])]}, "no labelled mention"),
        ({"domain": "litbank", "probe": [Document("", [["He"]])]}, "needs no probe"),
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

    def add(gains, source="general", **options):
        like = adviser.evidence_for().domains["gum-voyage"]
        mine = like.model_copy(update=dict.fromkeys(("corpus", "data", "texts"), "mine"))
        own = {("mine", strategy): gain for strategy, gain in gains.items()}
        model = adviser.evidence_for().model.model_copy(
            update={"hash": f"old {source}", "name": source}
        )
        options |= {
            "noise": 0.001,
            "model": model,
            "method": adviser.evidence_for().files[0].method,
        }
        evidence_file({"mine": mine}, own, **options).save(own_folder())
        return Adviser()

    return add


@pytest.mark.parametrize(
    "sweep",
    [
        {"gains": {"passages": 0.02}, "k": 60, "budget": 60, "m": "all"},
        {"gains": {"ment-ent": 0.5}, "k": 25, "budget": 300, "seeds": 1},
        {"gains": {"mine:own": 0.5}, "k": 500, "budget": 5000, "seeds": 1},
    ],
    ids=["short pilot", "lucky trial", "long trial"],
)
def test_one_odd_sweep_does_not_move_the_advice_for_other_text(
    adviser, about_text, with_own, sweep
):
    other = with_own(**sweep)
    assert "mine" in other.evidence_for().domains
    kept = {"strategy", "k", "m", "expected_f1", "interval", "spans", "confidence"}
    for spans in (300, 5000):
        before, after = (about_text(each, spans=spans) for each in (adviser, other))
        assert before.model_dump(include=kept) == after.model_dump(include=kept)


@pytest.mark.parametrize("source", ["general", "ontogum-icoref"])
def test_a_user_s_sweep_answers_for_its_domain_from_any_shipped_model(with_own, source):
    advice = with_own({"random": 0.05}, source).about_domain("mine", ask(spans=100))
    assert (advice.source_model, advice.strategy, advice.confidence) == (source, "random", "medium")
    assert "No other plan" in advice.reason
    assert "earlier weights" in advice.outdated and advice.outdated in advice.untested


def test_evidence_is_called_earlier_only_where_it_is(adviser, monkeypatch):
    def said():
        return " ".join(adviser.about_domain("litbank", ask(hours=4)).untested)

    assert "earlier" not in said()
    monkeypatch.setattr("analysis.recommender.caveats.METHOD_VERSION", 99)
    assert "earlier learner" in said() and "earlier weights" not in said()


def test_each_source_is_scored_on_a_probe_with_its_own_features(small_model):
    probe = simulated_probe(load_corpus("sample-quiz").documents, seed=0)
    sources = {name: read_model(name).load() for name in ("all-entities", str(small_model))}
    alone = score_probe({"small": sources[str(small_model)]}, probe).scores["small"]
    assert score_probe(sources, probe).scores[str(small_model)] == alone


def test_each_half_of_a_probe_is_scored_after_learning_from_the_other_alone(adviser):
    def marking(word, sentences):
        """Passages that mark only one word, which is no mention by any usual guidelines."""
        return [
            Document("", [words], clusters=[[(at, at)] for at, w in enumerate(words) if w == word])
            for words in map(str.split, sentences)
        ]

    things = ["cat", "dog", "hen", "cow", "fox", "owl", "pig", "rat", "bee", "elk", "ant", "bat"]
    sentences = [" ".join(f"the {a} sat with a {b} and" for b in things[:5]) for a in things]
    sources, same = {"one": adviser._loaded("all-entities")}, marking("with", sentences)
    learned = score_probe(sources, same)
    assert learned.signals("one", True)[0] < 0.1 < 0.5 < learned.signals("one", True)[1]
    assert score_probe(sources, same) == learned

    halves = [" ".join(sentences[:6])], [" ".join(sentences[6:])]
    unlike = [*marking("with", halves[0]), *marking("and", halves[1])]
    assert score_probe(sources, unlike).signals("one", True)[1] < 0.1
    lone = score_probe(sources, marking("with", [" ".join(sentences)]))
    assert lone.signals("one", True)[1] > 0.3
