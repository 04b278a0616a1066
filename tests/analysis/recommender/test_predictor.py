"""Forecasts and decisions, on evidence whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from analysis import AnnotationCosts
from analysis.recommender.decision import Decider
from analysis.recommender.evaluation import FIXED, RECOMMENDER, WITH_PROBE, evaluate
from analysis.recommender.files import TRIAL_COLUMNS, Probe, ProbeScores, columns_of
from analysis.recommender.forecasts import from_own_trials
from analysis.recommender.messages import Question
from analysis.recommender.predictor import GUIDELINE_PENALTY, PROBE_PENALTY, Predictor
from analysis.recommender.probe import best_source
from analysis.recommender.transfer import Transfer
from tests.analysis.recommender.made_up import domain, evidence_file, pooled, trial

NAMES = [str(number) for number in range(12)]


def along(evidence):
    return evidence.curves.along("spans", AnnotationCosts(), None)


def own_forecast(gains, **options):
    outcomes = along(pooled(evidence_file({"a": domain("a")}, gains, **options)))
    return from_own_trials(outcomes, "a", np.ones(len(outcomes.plans), dtype=bool))


def new_forecast(*files, probe=()):
    evidence = pooled(*files)
    known = Transfer(along(evidence), evidence.domains, probed=bool(probe))
    return known.forecast("mine", "all-entities", known.common, probe)


def probe(mentions=60, **scores):
    pairs = {
        n: ProbeScores(with_singletons=(f, f), without_singletons=(0, 0)) for n, f in scores.items()
    }
    return Probe(words=400, mentions=mentions, scores=pairs)


def test_the_weights_are_those_of_a_ridge_regression():
    random = np.random.default_rng(0)
    kinds, probes, scores = random.choice(["a", "b"], 12), random.random((12, 2)), random.random(12)
    corpora = np.array([*"xxxxyzzzzzzz"])
    plain, probed = (Predictor(np.array(NAMES), corpora, kinds, p) for p in (probes[:, :0], probes))
    assert plain.prior == pytest.approx([0.5] * 4 + [1] + [7**-0.5] * 7)

    fitted = Ridge(GUIDELINE_PENALTY).fit(kinds[:, None] == ["a", "b"], scores, plain.prior)
    assert plain.weights("b", np.zeros(0)) @ scores == pytest.approx(fitted.predict([[0, 1]])[0])
    fitted, asked = Ridge(PROBE_PENALTY).fit(probes, scores, plain.prior), np.array([0.5, 0.4])
    assert probed.weights("b", asked) @ scores == pytest.approx(fitted.predict([asked])[0])


def test_the_interval_covers_a_new_domain_at_its_stated_rate():
    random, covered = np.random.default_rng(0), []
    plain = Predictor(np.array(NAMES), np.array(NAMES), np.full(12, "a"), np.zeros((12, 0)))
    for *known, new in random.normal(0.6, 0.08, (2000, 13)):
        error = plain.weights("a", np.zeros(0)) @ known - new
        covered.append(abs(error) <= plain.margin(np.array(known)[:, None], 0.9, np.zeros(0))[0])
    assert 0.88 < np.mean(covered) < 0.94


@pytest.mark.parametrize("score", [0.5, 0.85])
def test_the_interval_covers_at_its_rate_whether_the_source_fits_well_or_badly(score):
    random, covered = np.random.default_rng(0), []
    probes = np.r_[np.linspace(0.4, 0.9, 12), score][:, None]
    predictor = Predictor(np.array(NAMES), np.array(NAMES), np.full(12, "a"), probes[:-1])
    for *known, new in random.normal(0.7, 0.2 * (1 - probes[:, 0]), (2000, 13)):
        error = predictor.weights("a", probes[-1]) @ known - new
        covered.append(abs(error) <= predictor.margin(np.array(known)[:, None], 0.9, probes[-1])[0])
    assert 0.87 < np.mean(covered) < 0.96


def test_the_winner_s_luck_is_not_promised():
    strategies = ("ment-ent", "random-ment", "random", "joint-ent", "badge", "core-set")
    gains, promised = {("a", name): 0.1 for name in strategies}, []
    for seed in range(40):
        forecast = own_forecast(gains, noise=0.03, random=np.random.default_rng(seed))
        promised.append(forecast.gain("f1", *Decider(forecast, 0).decide(100)))
    # The best of six means would be 0.117.
    assert np.mean(promised) == pytest.approx(0.1, abs=0.008)


@pytest.mark.parametrize(
    ("price", "mentions", "spent", "budget", "amount"),
    [
        (0.0009, np.inf, 0, 80, 80),
        (0.0009, np.inf, 0, 5000, 100),  # The evidence ends.
        (0.0009, 64, 0, 80, 64),  # The text ends.
        (0.0011, np.inf, 0, 80, 0),  # A label buys 0.001.
        (0.0011, np.inf, 30, 80, 30),  # The probe is spent already.
    ],
)
def test_a_plan_spends_what_pays_and_what_there_is(price, mentions, spent, budget, amount):
    forecast = own_forecast({("a", "ment-ent"): 0.1, ("a", "random"): 0.05})
    plan, found = Decider(forecast, price, mentions, spent).decide(budget)
    assert (forecast.plans[plan].strategy, found) == ("ment-ent", pytest.approx(amount))


@pytest.mark.parametrize("seed", range(5))
def test_more_budget_never_promises_less_however_ragged_the_curves(seed):
    random, files = np.random.default_rng(seed), []
    for strategy, k in (("ment-ent", 10), ("badge", 25), ("whole-doc", 100)):
        files.append(evidence_file({"a": domain("a")}, {("a", strategy): 0.03}, k=k, budget=400))
        files[-1].trials["f1"] = [
            f + random.normal(0, 0.03) * (f > 0.4) for f in files[-1].trials["f1"]
        ]
    forecast = from_own_trials(along(pooled(*files)), "a", np.ones(3, dtype=bool))
    decider = Decider(forecast, 1e-5, mentions=333)
    promised = [forecast.at("f1", *decider.decide(budget)) for budget in range(1, 450, 3)]
    assert np.diff(promised).min() > -1e-9 and promised[-1] > promised[0]


def test_a_plan_that_few_domains_ran_is_not_advised_for_others():
    domains = {name: domain(name) for name in NAMES}
    wide = evidence_file(domains, {(name, "random-ment"): 0.1 for name in NAMES})
    narrow = evidence_file(domains, {(name, "ment-ent"): 0.5 for name in NAMES[:3]})
    assert [plan.strategy for plan in new_forecast(wide, narrow).plans] == ["random-ment"]


def test_a_plan_gains_nothing_from_having_run_on_easy_domains():
    domains = {name: domain(name) for name in NAMES}
    gains = {(name, "random-ment"): 0.02 * int(name) for name in NAMES}
    gains |= {(name, "ment-ent"): 0.02 * int(name) - 0.01 for name in NAMES[4:]}
    forecast = new_forecast(evidence_file(domains, gains))
    assert [forecast.gain("f1", plan, 100) for plan in (0, 1)] == pytest.approx([0.1, 0.11])


def test_a_probe_chooses_another_source_only_on_clear_grounds():
    assert best_source(probe(one=0.6, two=0.64), "one", True) == "one"
    assert best_source(probe(one=0.6, two=0.66), "one", True) == "two"
    assert best_source(probe(one=0.6, two=0.9, mentions=10), "one", True) == "one"


@pytest.fixture(scope="module")
def probed():
    """Each domain's probes show its start, with a little noise."""
    random = np.random.default_rng(0)
    starts = {name: 0.3 + 0.04 * int(name) for name in NAMES}
    domains = {
        name: domain(
            name, probes={s: probe(30, mine=f1 + random.normal(0, 0.01)) for s in range(5)}
        )
        for name, f1 in starts.items()
    }
    gains = {(name, s): g for name in NAMES for s, g in (("ment-ent", 0.1), ("random", 0.02))}
    return evidence_file(domains, gains, noise=0.002, starts=starts)


def test_a_telling_probe_moves_the_forecast_and_narrows_it(probed):
    plain, informed = new_forecast(probed), new_forecast(probed, probe=(0.65, 0.65))
    assert plain.at("f1", 0, 100) == pytest.approx(0.62, abs=0.005)
    assert informed.at("f1", 0, 100) == pytest.approx(0.75, abs=0.01)
    assert 4 * np.ptp(informed.f1_interval(0, 100)) < np.ptp(plain.f1_interval(0, 100))


def test_evaluation_charges_the_probe_and_hides_the_target(probed):
    table = evaluate(pooled(probed), Question(spans=100), "corpus").set_index("policy")
    assert table["regret"][[RECOMMENDER, FIXED]].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert table["regret"][WITH_PROBE] == pytest.approx(0.03, abs=0.001)
    assert table["regret"]["no labels"] == pytest.approx(0.1, abs=0.002)

    domains = {name: domain(name) for name in NAMES[:4]}
    gains = {(name, s): g for name in domains for s, g in (("ment-ent", 0.1), ("random", 0.09))}
    odd = evidence_file(domains, gains | {("0", "random"): 0.5})
    table = evaluate(pooled(odd), Question(spans=100), "corpus").set_index("policy")
    # The odd domain misleads the other three, and they mislead it.
    assert table["regret"][RECOMMENDER] == pytest.approx((3 * 0.01 + 0.4) / 4)


def test_a_plan_gains_nothing_from_having_run_on_easy_seeds_only():
    def file(strategy, gain, seeds):
        rows = [
            row
            for seed in range(seeds)
            for row in trial("a", strategy, seed, gain, start=0.5 if seed < 2 else 0.3)
        ]
        trials = columns_of(pd.DataFrame(rows, columns=TRIAL_COLUMNS), TRIAL_COLUMNS)
        return evidence_file({"a": domain("a")}, {}, name=strategy, trials=trials)

    outcomes = along(pooled(file("ment-ent", 0.1, seeds=4), file("random", 0.05, seeds=2)))
    forecast = from_own_trials(outcomes, "a", np.ones(2, dtype=bool))
    ends = {plan.strategy: forecast.at("f1", n, 100) for n, plan in enumerate(forecast.plans)}
    assert ends == pytest.approx({"ment-ent": 0.5, "random": 0.45})
