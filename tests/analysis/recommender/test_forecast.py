"""Forecasts and decisions, on evidence whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from analysis.recommender.adviser import ask
from analysis.recommender.decision import Decision, Target
from analysis.recommender.evaluation import FIXED, NO_LABELS, RECOMMENDER, WITH_PROBE, evaluate
from analysis.recommender.files import TRIAL_COLUMNS, columns_of
from analysis.recommender.forecast import KnownCorpora, Spending
from analysis.recommender.probe import best_source
from tests.analysis.recommender.made_up import domain, evidence_file, pooled, probe, trial

NAMES = [str(number) for number in range(12)]
DOMAINS = {name: domain(name) for name in NAMES}
ONE = {"a": domain("a")}


def decide(*files, swept=None, probe=None, **request):
    target = Target(pooled(*files), ONE["a"].profile, "en", ["mine"], swept, probe)
    return Decision(ask(**{"spans": 100, "point_hours": 1e9} | request), target)


def expected_gains(decision):
    plans = map(decision.expected, decision.comparison.standings)
    return {plan.strategy: plan.expected_gain for plan in plans}


def test_the_winner_s_luck_is_not_promised():
    strategies = ("ment-ent", "random-ment", "random", "joint-ent", "badge", "core-set")
    gains = {("a", name): 0.1 for name in strategies}
    files = (evidence_file(ONE, gains, 0.03, random=np.random.default_rng(n)) for n in range(40))
    promised = [decide(file, swept="a").plan.expected_gain for file in files]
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
        (0.0009, np.inf, 0, 4, 0),  # The gain is too small to tell from chance.
    ],
)
def test_a_plan_spends_what_pays_and_what_there_is(price, mentions, spent, budget, amount):
    request = ask(spans=budget, mention_seconds=3600, point_hours=0.01 / price)
    evidence = pooled(evidence_file(ONE, {("a", "ment-ent"): 0.1, ("a", "random"): 0.05}))
    spending = Spending(evidence.plans("a", request), request, mentions, spent)
    assert spending.advised(budget) == amount
    assert spending.at(80).leader.curves.plan.strategy == "ment-ent"


def test_very_slow_annotators_get_a_plan_for_their_whole_budget():
    file = evidence_file(ONE, {("a", "ment-ent"): 0.1})
    decision = decide(file, swept="a", spans=None, hours=2e6, span_seconds=3.6e8)
    assert (decision.plan.hours, decision.plan.expected_gain) == (2e6, 0.02)


@pytest.mark.parametrize("seed", range(5))
def test_more_budget_never_promises_less_however_ragged_the_curves(seed):
    random, files = np.random.default_rng(seed), []
    for strategy, k in (("ment-ent", 10), ("badge", 25), ("whole-doc", 100)):
        files.append(evidence_file(ONE, {("a", strategy): 0.03}, k=k, budget=400))
        files[-1].trials["f1"] = [
            f + random.normal(0, 0.03) * (f > 0.4) for f in files[-1].trials["f1"]
        ]
    decision = decide(*files, swept="a", point_hours=4)
    promised = [decision.point(decision.spending.advised(n)).f1 for n in range(1, 450, 3)]
    assert np.diff(promised).min() >= 0 and promised[-1] > promised[0]


def test_a_plan_that_few_domains_ran_is_not_advised_for_others():
    wide = evidence_file(DOMAINS, {(name, "random-ment"): 0.1 for name in NAMES})
    narrow = evidence_file(DOMAINS, {(name, "ment-ent"): 0.5 for name in NAMES[:3]})
    assert expected_gains(decide(wide, narrow)) == {"random-ment": 0.1}


def test_a_plan_gains_nothing_from_having_run_on_easy_domains():
    gains = {(name, "random-ment"): 0.02 * int(name) for name in NAMES}
    gains |= {(name, "ment-ent"): 0.02 * int(name) - 0.01 for name in NAMES[4:]}
    found = expected_gains(decide(evidence_file(DOMAINS, gains)))
    assert found["random-ment"] - found["ment-ent"] == pytest.approx(0.01)


def test_a_plan_gains_nothing_from_having_run_on_easy_seeds_only():
    def file(strategy, gain, seeds):
        rows = [
            row
            for seed in range(seeds)
            for row in trial("a", strategy, seed, gain, start=0.5 if seed < 2 else 0.3)
        ]
        trials = columns_of(pd.DataFrame(rows, columns=TRIAL_COLUMNS), TRIAL_COLUMNS)
        return evidence_file(ONE, {}, name=strategy, trials=trials)

    plan = decide(file("ment-ent", 0.1, seeds=4), file("random", 0.05, seeds=2), swept="a").plan
    assert (plan.strategy, plan.expected_f1) == ("ment-ent", 0.5)


def test_a_corpus_s_domains_count_as_one():
    domains = {name: domain(name, corpus="many" if int(name) else "one") for name in NAMES}
    gains = {(name, "badge"): 0.1 if int(name) else 0.3 for name in NAMES}
    assert decide(evidence_file(domains, gains)).plan.expected_gain == 0.2


def test_a_probe_chooses_another_source_only_on_clear_grounds():
    assert best_source(probe(one=0.6, two=0.64), ["one", "two"], True) == "one"
    assert best_source(probe(one=0.6, two=0.66), ["one", "two"], True) == "two"
    assert best_source(probe(one=0.6, two=0.9), ["one"], True) == "one"
    assert best_source(probe(one=0.6, two=0.9, mentions=10), ["one", "two"], True) == "one"


@pytest.fixture(scope="module")
def probed():
    """Each domain's probes show its start, with a little noise. The lower, the more is gained."""
    random = np.random.default_rng(0)
    starts = {name: 0.3 + 0.04 * int(name) for name in NAMES}
    domains = {
        name: domain(name, probes={s: probe(30, mine=f1 + random.normal(0, 0.01)) for s in (0, 1)})
        for name, f1 in starts.items()
    }
    shares = {"ment-ent": 0.4, "random": 0.1}
    gains = {(n, s): share * (1 - starts[n]) ** 2 for n in NAMES for s, share in shares.items()}
    return evidence_file(domains, gains, noise=0.002, seeds=2, starts=starts)


def test_a_telling_probe_moves_the_forecast_and_narrows_it(probed):
    plain, informed = (decide(probed, probe=own).point(100) for own in (None, probe(mine=0.65)))
    assert (plain.f1, informed.f1) == pytest.approx((0.62, 0.7), abs=0.005)
    assert 4 * np.ptp(informed.f1_interval) < np.ptp(plain.f1_interval)


def test_a_corpus_that_is_left_out_has_no_say_in_the_forecast(probed):
    kept = {name: own for name, own in probed.domains.items() if name != "0"}
    trials = columns_of(probed.trial_table().query("domain != '0'"), TRIAL_COLUMNS)
    without = probed.model_copy(update={"domains": kept, "trials": trials})
    left_out, absent = (
        KnownCorpora(pooled(file), ask(), ["0"]).forecast("mine", (0.5, 0.5))
        for file in (probed, without)
    )
    assert left_out[0]["f1"] == pytest.approx(absent[0]["f1"]) and len(absent[0].seeds) == 11


def test_a_corpus_with_no_probe_does_not_keep_a_probe_from_counting(probed):
    bare = probed.domains | {"0": domain("0")}
    decision = decide(probed.model_copy(update={"domains": bare}), probe=probe(mine=0.65))
    assert decision.probe_counts and len(decision.comparison.leader.final) == 11
    assert decision.point(100).f1 == pytest.approx(0.7, abs=0.01)


def test_evaluation_charges_the_probe_and_hides_the_target(probed):
    table = evaluate(pooled(probed), ask(spans=100)).set_index("policy")
    assert table["regret"][[RECOMMENDER, FIXED]].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert table["regret"][[WITH_PROBE, NO_LABELS]].tolist() == pytest.approx(
        [0.03, 0.1], abs=0.001
    )
    assert 4 * table["gain_error"][WITH_PROBE] < table["gain_error"][RECOMMENDER]

    domains = {name: domain(name) for name in NAMES[:4]}
    gains = {(name, s): g for name in domains for s, g in (("ment-ent", 0.1), ("random", 0.09))}
    odd = evidence_file(domains, gains | {("0", "random"): 0.5})
    table = evaluate(pooled(odd), ask(spans=100)).set_index("policy")
    # The odd domain misleads the other three, and they mislead it.
    assert table["regret"][RECOMMENDER] == pytest.approx((3 * 0.01 + 0.4) / 4)
