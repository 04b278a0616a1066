import numpy as np
import pytest
from scipy import stats

from analysis.recommender.calibration import Calibration


def true_curves(source, learned):
    """[2 plans, 3 amounts], which follow the calibration's form exactly."""
    gain = 0.3 * (1 - source) ** 2 + 0.8 * (learned - source)
    start = 0.2 + 0.7 * learned - gain
    return start + gain * np.array([[0, 0.2, 0.5], [0, 0.6, 1]])


def corpora(random, count):
    source = random.uniform(0.2, 0.8, count)
    return np.c_[source, source + random.uniform(0, 0.15, count)]


def test_a_forecast_recovers_curves_that_follow_its_form():
    known = corpora(np.random.default_rng(0), 8)
    curves = np.array([true_curves(*each) for each in known])
    probes = [np.tile(each, (1 + n % 3, 1)) for n, each in enumerate(known)]
    for row in Calibration(probes, curves).curves((0.5, 0.6)):
        assert row == pytest.approx(true_curves(0.5, 0.6), abs=1e-6)


def test_nothing_is_extrapolated_and_no_probe_foretells_a_loss():
    random = np.random.default_rng(0)
    known = corpora(random, 8)
    curves = np.array([true_curves(*each) for each in known])
    curves[..., 1:] += random.normal(0, 0.05, (8, 1, 1))
    fitted = Calibration(list(known[:, None]), curves)
    assert fitted.curves((1, 1)) == pytest.approx(fitted.curves(known.max(axis=0)))
    for probe in random.uniform(0, 1, (50, 2)):
        assert 0 <= fitted.curves(probe).min() <= fitted.curves(probe).max() <= 1
        mean = fitted.curves(probe).mean(axis=0)
        assert (mean >= mean[:, :1] - 1e-9).all() and mean[0, 0] == pytest.approx(mean[1, 0])


def test_the_spread_covers_a_new_corpus_with_one_noisy_probe():
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        truth = corpora(random, 13)
        curves = np.array([true_curves(*each) + random.normal(0, 0.02) for each in truth])
        probes = truth[:, None] + random.normal(0, 0.06, (13, 3, 1))
        ends = Calibration(list(probes[1:]), curves[1:]).curves(probes[0, 0])[:, 1, -1]
        margin = stats.t.ppf(0.95, 11) * ends.std(ddof=1) * np.sqrt(1 + 1 / 12)
        covered.append(abs(ends.mean() - curves[0, 1, -1]) <= margin)
    assert 0.86 < np.mean(covered) < 0.95
