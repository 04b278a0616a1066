import numpy as np
import pytest
from scipy import stats

from analysis.statistics import Estimate, Sample, holm, winners_luck
from tests.analysis import simulations


def sample(values, seeds=None):
    return Sample(np.array(seeds or range(len(values))), np.array(values, dtype=float))


def test_holm_steps_down_and_never_decreases():
    assert holm(np.array([0.04, 0.005, 0.011, 0.01, 0.9])) == pytest.approx(
        [0.08, 0.025, 0.04, 0.04, 0.9]
    )


def test_a_seed_interval_is_students():
    values = [0.02, 0.05, 0.01, 0.04, 0.00]
    estimate, expected = sample(values).estimate, stats.ttest_1samp(values, 0)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert estimate.p == pytest.approx(expected.pvalue)
    assert estimate.chance_positive == pytest.approx(stats.t.cdf(expected.statistic, 4))


def test_p_is_the_level_at_which_the_interval_touches_zero():
    margin = np.hypot(2.776445 * 0.01, 2.262157 * 0.02)  # t at 4 and at 9 degrees of freedom
    assert Estimate(margin, 5, 0.01**2, 0.02**2, documents=10).p == pytest.approx(0.05, rel=1e-4)


def test_differences_pair_on_shared_seeds():
    difference = sample([1, 2, 3], [0, 1, 2]) - sample([10, 20, 30], [1, 2, 7])
    assert (difference.seeds.tolist(), difference.values.tolist()) == ([1, 2], [-8, -17])


@pytest.mark.parametrize(("effect", "textbook"), [(0.5, 34), (1.0, 10)])
def test_seeds_needed_match_the_power_tables(effect, textbook):
    assert Estimate(effect, 4, seed_variance=1 / 4).seeds_needed(0.05) == textbook


def test_no_number_of_seeds_makes_up_for_few_documents():
    assert Estimate(1, 5, 0.2, document_variance=1, documents=10).seeds_needed(0.05) == np.inf


def test_a_win_owed_to_one_seed_is_discounted():
    assert winners_luck(np.array([[9, 0, 0], [2, 2, 2]])) == pytest.approx(3 - (2 + 0 + 0) / 3)
    assert winners_luck(np.array([[9], [2]])) == 0


def test_one_more_seed_lies_in_the_prediction_interval_at_its_rate():
    draws = np.random.default_rng(0).normal(size=(2000, 7))
    known = [sample(row[:-1]).estimate for row in draws]
    hits = [
        abs(e.mean - new) <= e.prediction_margin(0.1)
        for e, new in zip(known, draws[:, -1], strict=True)
    ]
    assert 0.88 < np.mean(hits) < 0.92


def test_intervals_cover_where_a_percentile_bootstrap_does_not():
    ours, percentile = simulations.seed_coverage(1000, seeds=5)
    assert 0.93 < ours < 0.97
    assert percentile < 0.88


@pytest.mark.parametrize("spreads", [(1, 3, 2), (1, 0, 2), (0.2, 3, 0.5)])
def test_intervals_cover_with_document_noise(spreads):
    assert 0.925 < simulations.document_coverage(600, 5, 10, spreads)[0] < 0.985


def test_the_winners_interval_allows_for_its_selection():
    ours, plain, bias, plain_bias = simulations.winner_coverage(400, 5, [0] * 8)
    assert ours > 0.93 > plain
    assert abs(bias) < 0.12 < 0.5 < plain_bias


def test_equal_strategies_are_seldom_called_apart():
    given, some, uncorrected, _ = simulations.false_claims(300, 5, [0.5] * 6)
    assert given < 0.05
    assert some < 0.15 < 0.25 < uncorrected


def test_plans_over_a_point_apart_are_seldom_called_about_equal():
    *_, equal = simulations.false_claims(300, 5, [0.5, 0.4899], noise=0.004)
    assert 0 < equal < 0.05


def test_an_axis_gains_nothing_from_having_many_values():
    covered, most, larger = simulations.axis_claims(60, 5, [0, 0], [0] * 6)
    assert (covered > 0.88, most, larger > 0.9) == (True, 0, True)
