"""Each plan's expected curve, and how a swept domain's own trials give it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import stdtrit

from analysis.axes import Plan
from analysis.curves.plan import FAR_SHORT
from analysis.curves.standings import Status, settled_status
from analysis.recommender.outcomes import Outcomes, known_mean, read_at
from analysis.statistics.estimates import UNKNOWN, Sample, sample_of
from analysis.statistics.selection import without_seed_effects
from analysis.statistics.testing import holm

F1_LEVEL, GAIN_LEVEL = 0.9, 0.95
UNKNOWN_MARGIN = 0.15
"""Of an F1 whose spread the evidence is too small to show."""
_SMOOTHED_BUDGETS = 5
"""The winner's luck is averaged over this many, or its noise would choose where to stop."""


@dataclass(frozen=True, eq=False)
class Forecast:
    plans: tuple[Plan, ...]
    budgets: np.ndarray
    curves: dict[str, np.ndarray]
    """[plans, budgets], keyed as `Outcomes.curves`."""
    f1_margin: np.ndarray
    """[plans, budgets]: where one run's F1 will lie."""
    gain_bounds: np.ndarray
    """[2, plans, budgets]"""
    first: np.ndarray
    """[plans]: what the first cycle costs."""
    end: np.ndarray
    """[plans]: where the trials end."""
    samples: np.ndarray
    """[plans, seeds or domains, budgets]: the F1 by which plans are compared, in pairs."""
    domains: tuple[str, ...]
    """Those that it is from."""
    is_own: bool

    def at(self, name: str, plan: int, amount: float) -> float:
        return float(np.interp(amount, self.budgets, self.curves[name][plan]))

    def gain(self, name: str, plan: int, amount: float) -> float:
        return self.at(name, plan, amount) - float(self.curves[name][plan, 0])

    def f1_interval(self, plan: int, amount: float) -> tuple[float, float]:
        f1 = self.at("f1", plan, amount)
        margin = float(np.interp(amount, self.budgets, self.f1_margin[plan]))
        return max(f1 - margin, 0), min(f1 + margin, 1)

    def gain_interval(self, plan: int, amount: float) -> tuple[float, float]:
        low, high = read_at(self.budgets, self.gain_bounds[:, plan], amount).tolist()
        gain, start = self.gain("f1", plan, amount), self.at("f1", plan, 0)
        return min(max(low, -start), gain), max(min(high, 1 - start), gain)

    def sample(self, plan: int, amount: float) -> Sample:
        values = read_at(self.budgets, self.samples[plan], amount)
        return sample_of(np.arange(len(values)), values)

    def standings(self, leader: int, amount: float) -> list[Status]:
        """Of each plan against the leader, by the rule that reports use."""
        early = self.end < FAR_SHORT * min(amount, self.end[leader])
        gaps = [
            UNKNOWN
            if plan == leader or early[plan]
            else (self.sample(leader, amount) - self.sample(plan, amount)).estimate
            for plan in range(len(self.plans))
        ]
        unsettled = Status.FEW_SEEDS if self.is_own else Status.FEW_DOMAINS
        found = [
            Status.EARLY if ended else settled_status(gap, p) or unsettled
            for gap, p, ended in zip(gaps, holm(np.array([g.p for g in gaps])), early, strict=True)
        ]
        found[leader] = Status.LEADS
        return found


def from_own_trials(outcomes: Outcomes, domain: str, allowed: np.ndarray) -> Forecast:
    """The best plan's F1 is what choosing scores on seeds that had no say in the choice."""
    seeds = np.count_nonzero(~np.isnan(outcomes.end), axis=2) * allowed
    seeds *= np.array([case.domain == domain for case in outcomes.cases])[:, None]
    kept = seeds >= np.clip(seeds.max(), 1, 2)
    samples, count = outcomes.curves["f1"][kept], seeds[kept][:, None]
    curves = {name: known_mean(values[kept], 1) for name, values in outcomes.curves.items()}
    # As in reports, a plan gains nothing from having run on easy seeds only.
    adjusted = without_seed_effects(samples)
    luck = known_mean(samples - adjusted, 1)
    curves["f1"] -= luck - luck[count.argmax()]
    f1_spread, gain_spread = (_deviation(v, count) for v in (samples, samples - samples[..., :1]))
    # All move down together, so that no alternative seems better than the winner.
    curves["f1"][:, 1:] -= uniform_filter1d(
        _optimism(adjusted)[1:], _SMOOTHED_BUDGETS, mode="nearest"
    )
    gains, freedom = curves["f1"] - curves["f1"][:, :1], np.maximum(count - 1, 1)
    f1_margin = stdtrit(freedom, (1 + F1_LEVEL) / 2) * f1_spread * np.sqrt(1 + 1 / count)
    margin = stdtrit(freedom, (1 + GAIN_LEVEL) / 2) * gain_spread / np.sqrt(count)
    margin = np.where(count > 1, margin, np.abs(gains))  # The gain may be none, or double.
    return Forecast(
        tuple(
            outcomes.plans[plan]._replace(model=outcomes.cases[case].source)
            for case, plan in np.argwhere(kept)
        ),
        outcomes.budgets,
        curves,
        np.where(count > 1, f1_margin, UNKNOWN_MARGIN),
        np.stack([gains - margin, gains + margin]),
        known_mean(outcomes.first[kept], 1),
        known_mean(outcomes.end[kept], 1),
        samples,
        (domain,),
        is_own=True,
    )


def _deviation(values: np.ndarray, count: np.ndarray) -> np.ndarray:
    squares = (values - known_mean(values, 1)[:, None]) ** 2
    return np.sqrt(np.nansum(squares, axis=1) / np.maximum(count - 1, 1))


def _optimism(samples: np.ndarray) -> np.ndarray:
    """[budgets]: what the winner scores, less what each seed scores under the others' choice."""
    along, losses = np.arange(samples.shape[2]), [np.full(samples.shape[2], np.nan)]
    winner = np.nanargmax(known_mean(samples, 1), axis=0)
    for seed in range(samples.shape[1]):
        scored, others = samples[:, seed], known_mean(np.delete(samples, seed, axis=1), 1)
        choice = np.where(np.isnan(scored + others), -np.inf, others).argmax(0)
        loss = scored[winner, along] - scored[choice, along]
        losses.append(np.where(np.isnan(others[choice, along]), np.nan, loss))
    return np.nan_to_num(known_mean(np.array(losses), 0)).clip(0)
