"""The ways to answer: from a domain's own trials, or from the other domains'."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.recommender.files import KnownDomain
from analysis.recommender.outcomes import Outcomes, seed_mean
from analysis.recommender.predictor import Predictor, fill_gaps
from analysis.recommender.similarity import Subject
from analysis.statistics.selection import pick_winner, ranking


@dataclass(frozen=True)
class Forecast:
    ranking: list[int]
    """Positions in `Outcomes.plans`, best first."""
    gains: np.ndarray
    """[plans]"""
    interval: tuple[float, float]
    tied: set[int]
    weights: np.ndarray
    """[domains]: how much each one's trials count."""
    profile_chose: bool = False
    profile_scaled: bool = False

    @property
    def best(self) -> int:
        return self.ranking[0]

    def expected(self, values: np.ndarray, plan: int) -> float:
        """The mean of another of the outcomes, over the domains that ran the plan."""
        means = seed_mean(values[:, plan])
        known = ~np.isnan(means)
        return float(np.average(means[known], weights=self.weights[known] + 1e-12))


def from_own_trials(outcomes: Outcomes, domain: int, allowed: np.ndarray) -> Forecast:
    """The winner's gain is what the choice scores on seeds that had no say in it."""
    plans = np.flatnonzero(allowed & outcomes.tested[domain]).tolist()
    samples = [outcomes.sample(domain, plan) for plan in plans]
    winner = pick_winner(samples, samples)
    # All move down together, so that no alternative seems better than the winner.
    gains = seed_mean(outcomes.gain[domain]) - (winner.observed - winner.held_out)
    interval = winner.low, winner.high
    if np.isnan(interval).any():  # One seed: the gain may be none, or double.
        interval = _around(winner.held_out, abs(winner.held_out))
    order = [plans[index] for index in ranking(samples)]
    tied = {plans[index] for index in winner.contenders}
    return Forecast(order, gains, interval, tied, np.eye(len(outcomes.gain))[domain])


def from_other_domains(
    outcomes: Outcomes, domains: Sequence[KnownDomain], subject: Subject | None, allowed: np.ndarray
) -> Forecast:
    predictor = Predictor(domains, outcomes.plans, seed_mean(outcomes.gain), allowed)
    found = predictor.predict(subject)
    best, *others = found.ranking
    return Forecast(
        found.ranking,
        found.gains,
        _around(float(found.gains[best]), found.margin),
        {other for other in others if predictor.is_tied(best, other)},
        found.weights,
        profile_chose=subject is not None and predictor.choice_share > 0,
        profile_scaled=subject is not None and predictor.gain_share > 0,
    )


def at_own_level(default: Forecast, outcomes: Outcomes, domain: int) -> Forecast:
    """The overall default, for a swept domain whose own trials ended before the budget.

    It gains what it did there, plus what going on added in the domains that went on.
    """
    ran = [index for index in default.ranking if outcomes.tested[domain, index]]
    if not ran:
        return default
    filled, _, margins = fill_gaps(seed_mean(outcomes.gain), outcomes.plans)
    gains = default.gains - default.gains[default.best] + filled[domain, default.best]
    own = outcomes.sample(domain, ran[0]).estimate
    unknown = 0.0 if ran[0] == default.best else margins[default.best]
    margin = math.hypot(own.margin() if own.seeds > 1 else own.mean, unknown)
    interval = _around(float(gains[default.best]), margin)
    return replace(default, gains=gains, interval=interval, weights=np.eye(len(filled))[domain])


def mean_gain(outcomes: Outcomes, forecast: Forecast) -> float:
    """The advised plan's gain at another budget, from the same domains in the same shares."""
    gains = seed_mean(outcomes.gain)
    used = forecast.weights > 0
    if np.isnan(gains[used, forecast.best]).any():
        gains, *_ = fill_gaps(gains, outcomes.plans)
    return float(forecast.weights[used] @ gains[used, forecast.best])


def _around(gain: float, margin: float) -> tuple[float, float]:
    return max(gain - margin, -1.0), min(gain + margin, 1.0)
