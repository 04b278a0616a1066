import numpy as np
import pytest

from analysis.axes import Plan
from analysis.recommender.evaluation import RECOMMENDER, evaluate
from analysis.recommender.evidence import Evidence
from analysis.recommender.forecasts import from_own_trials
from analysis.recommender.messages import Question
from analysis.recommender.outcomes import PricedBudget
from analysis.recommender.predictor import Predictor, fill_gaps
from analysis.recommender.similarity import Subject
from tests.analysis.recommender.made_up import MODEL, domain, evidence_file

TWO = [Plan.of({"strategy": name, "k": 50, "m": 5}) for name in ("ment-ent", "random-ment")]
BOTH = np.ones(2, dtype=bool)
PLACES = np.linspace(0, 1, 12)
DOMAINS = [domain(str(number), place) for number, place in enumerate(PLACES)]


def test_the_profile_chooses_where_it_tells_the_winner():
    gains = np.stack([np.full(12, 0.11), 0.2 * PLACES], 1)
    predictor = Predictor(DOMAINS, TWO, gains, BOTH)
    assert predictor.choice_share > 0
    winners = [
        predictor.predict(Subject.of(domain("new", place))).ranking[0] for place in (0.1, 0.9)
    ]
    assert winners == [0, 1]
    assert predictor.predict(None).ranking[0] == 0


def test_a_useless_profile_is_seldom_trusted_and_intervals_cover():
    random, trusted, covered = np.random.default_rng(0), [], []
    for _ in range(150):
        gains = random.normal(0, 0.04, (13, 1)) + random.normal([0.12, 0.1], 0.02, (13, 2))
        predictor = Predictor(DOMAINS, TWO, gains[:12], BOTH)
        found = predictor.predict(Subject.of(domain("new", random.random())))
        best = found.ranking[0]
        trusted.append(predictor.choice_share > 0)
        covered.append(abs(found.gains[best] - gains[12, best]) <= found.margin)
    assert np.mean(trusted) < 0.15
    assert 0.9 <= np.mean(covered) < 1


def test_siblings_count_for_less_than_strangers():
    domains = [*(domain(str(n), corpus="one") for n in range(4)), domain("a"), domain("b")]
    gains = np.array([[0.1, 0.0]] * 4 + [[0.0, 0.12]] * 2)
    found = Predictor(domains, TWO, gains, BOTH).predict(None)
    assert found.gains == pytest.approx([0.05, 0.06])  # Each sibling weighs 1 / sqrt(4).


def test_a_gap_is_filled_from_the_same_strategy_by_a_shrunk_difference():
    plans = [*TWO, TWO[0]._replace(k=10)]
    gains = np.array([[0.1, 0.0, 0.12], [0.2, 0.0, 0.26], [0.3, 0.0, np.nan]])
    filled, error, margin = fill_gaps(gains, plans)
    # The differences are 0.02 and 0.06: a mean of 0.04 with an error of 0.02, of which 3/4 is kept.
    assert filled[:, 2] == pytest.approx([0.12, 0.26, 0.33])
    assert error == pytest.approx([0, 0, 0.02])
    assert margin == pytest.approx([0, 0, 12.706 * 0.02 * 3**0.5], rel=1e-3)


def test_a_swept_domain_s_gain_is_not_flattered_by_picking_the_winner():
    random, observed, reported = np.random.default_rng(0), [], []
    equal = {("a", f"strategy:{number}"): 0.1 for number in range(8)}
    for _ in range(60):
        evidence = Evidence(
            [evidence_file({"a": domain("a")}, equal, 0.03, random=random)], MODEL.hash
        )
        outcomes = evidence.curves.at(PricedBudget(100))
        forecast = from_own_trials(outcomes, 0, np.ones(8, dtype=bool))
        observed.append(outcomes.gain[0, forecast.best].mean())
        reported.append(forecast.gains[forecast.best])
    assert np.mean(observed) > 0.115
    assert np.mean(reported) == pytest.approx(0.1, abs=0.007)


def regrets(gains, held_out, corpus=lambda name: name):
    domains = {name: domain(name, corpus=corpus(name)) for name, _ in gains}
    table = evaluate(
        Evidence([evidence_file(domains, gains)], MODEL.hash), Question(spans=100), held_out
    )
    return table.set_index("policy")["regret"]


def test_regret_by_hand_and_a_held_out_domain_has_no_say():
    gains = {(name, "ment-ent"): 0.1 for name in "abcde"}
    gains |= {(name, "random-ment"): 0.09 for name in "abcd"} | {("e", "random-ment"): 0.5}
    found = regrets(gains, "domain")
    assert found["always ment-ent, m = 5"] == pytest.approx(0.4 / 5)
    assert found["always random-ment, m = 5"] == pytest.approx(4 * 0.01 / 5)
    # With e in training it picks random-ment, and without e ment-ent: wrong every time.
    assert found[RECOMMENDER] == found["best on average"] == pytest.approx((4 * 0.01 + 0.4) / 5)


def test_a_held_out_corpus_takes_its_siblings_with_it():
    names = ["a", "b", "c", "g1", "g2", "g3"]
    gains = {(name, "ment-ent"): 0.1 for name in names}
    gains |= {(name, "random-ment"): 0.3 if "g" in name else 0.1 - 1e-4 for name in names}
    assert regrets(gains, "domain", lambda name: name[0])[RECOMMENDER] < 1e-3
    assert regrets(gains, "corpus", lambda name: name[0])[RECOMMENDER] == pytest.approx(
        0.05, abs=1e-3
    )
