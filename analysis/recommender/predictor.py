"""Predicts gains in a domain that has not been swept, by shrinking toward the overall mean.

A prediction mixes two weighted means over the known domains: of all of them, and of those with a
similar profile. How much the second counts is decided by holding out each corpus in turn.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import stdtrit

from analysis.axes import Plan
from analysis.recommender.files import KnownDomain
from analysis.recommender.similarity import Subject, distances
from analysis.statistics.testing import ALPHA

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
"""The shares that the similar domains may be given."""
_FITTING_ROUNDS = 20


@dataclass(frozen=True)
class Prediction:
    ranking: list[int]
    """The allowed plans, best first."""
    gains: np.ndarray
    """[plans]"""
    margin: float
    """Half the width of the best plan's interval."""
    weights: np.ndarray
    """[domains]: their shares in the level of the gains."""


class Predictor:
    """`gains` is [domains, plans], with NaN for gaps. `allowed` says which may be chosen."""

    def __init__(
        self,
        domains: Sequence[KnownDomain],
        plans: Sequence[Plan],
        gains: np.ndarray,
        allowed: np.ndarray,
    ) -> None:
        ran = ~np.isnan(gains)
        shared = ran.sum(0) > 1
        # What only one domain ran says nothing of the plan, as that domain may just be easy.
        if not (shared & allowed).any():
            shared = ran.any(0)
        self._used = ran[:, shared].any(1)
        self._domains = list(compress(domains, self._used))
        self._observed = gains[self._used]
        self._shared, self._allowed = shared, shared & allowed
        self._gains, self._gap_error, self._gap_margin = fill_gaps(self._observed, plans)
        sizes = Counter(domain.corpus for domain in self._domains)
        self._prior = np.array([sizes[domain.corpus] ** -0.5 for domain in self._domains])

    def predict(self, subject: Subject | None) -> Prediction:
        """With no subject, the overall default."""
        means = self._weights(subject, np.ones(len(self._domains), dtype=bool))
        scores = _mix(means, self.choice_share) @ self._gains
        ranking = self._rank(scores, self._allowed)
        # The level is that of the overall best, so that no limit can raise a plan's gain.
        level = self._rank(means[0] @ self._gains, self._shared)[0]
        mixed, weights = _mix(means, self.gain_share), np.zeros(len(self._used))
        weights[self._used] = mixed
        gains = scores - scores[level] + mixed @ self._gains[:, level]
        margin = self._margin(ranking[0], self.gain_share if subject else 0.0)
        return Prediction(ranking, gains, margin, weights)

    def is_tied(self, best: int, other: int) -> bool:
        """Unless a paired t-test over the domains puts `best` ahead. Gaps add their own error."""
        differences = self._gains[:, best] - self._gains[:, other]
        mean, error, count = weighted_mean(differences, self._prior)
        return not mean > _quantile(count) * math.hypot(error, *self._gap_error[[best, other]])

    @cached_property
    def choice_share(self) -> float:
        """0 where the profile does not choose better than the overall mean does."""
        return self._least_share(-self._held_out_gains)

    @cached_property
    def gain_share(self) -> float:
        return self._least_share(self._held_out_errors(0.0, self._shared) ** 2)

    @cached_property
    def _folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each domain, its two sets of weights on the domains of the other corpora."""
        corpora = np.array([domain.corpus for domain in self._domains])
        groups = corpora if len(set(corpora)) >= 3 else np.arange(len(corpora))
        return [
            self._weights(Subject.of(domain), groups != group)
            for domain, group in zip(self._domains, groups, strict=True)
            if len(groups) > 1
        ]

    @cached_property
    def _held_out_gains(self) -> np.ndarray:
        """[domains, shares]: what each share's choice gains."""
        rows = [
            [
                own[self._rank(_mix(means, share) @ self._gains, self._allowed)[0]]
                for share in SHARES
            ]
            for own, means in zip(self._gains, self._folds, strict=False)
        ]
        return np.array(rows).reshape(-1, len(SHARES))

    def _held_out_errors(self, choice_share: float, allowed: np.ndarray) -> np.ndarray:
        """[domains, shares]: each share's error on the gain of the choice, luck included."""
        rows = []
        for own, means in zip(self._gains, self._folds, strict=False):
            choice = self._rank(_mix(means, choice_share) @ self._gains, allowed)[0]
            rows.append([_mix(means, t) @ self._gains[:, choice] - own[choice] for t in SHARES])
        return np.array(rows).reshape(-1, len(SHARES))

    def _least_share(self, losses: np.ndarray) -> float:
        """The least share whose loss is within a standard error of the best one's."""
        if len(losses) < 3:
            return 0.0
        best = losses[:, (self._prior @ losses).argmin()]
        excesses = (weighted_mean(column - best, self._prior) for column in losses.T)
        return next(
            t for t, (mean, error, _) in zip(SHARES, excesses, strict=True) if mean <= error
        )

    def _margin(self, plan: int, share: float) -> float:
        errors = self._held_out_errors(self.choice_share, self._allowed)[:, SHARES.index(share)]
        if len(errors) < 3:  # Too few to tell how domains differ: the gain may be none, or double.
            return float(np.abs(self._gains[:, plan]).max())
        spread = math.sqrt(np.average(errors**2, weights=self._prior))
        margin = _quantile(weighted_mean(errors, self._prior)[2]) * spread
        return math.hypot(margin, self._gap_margin[plan])

    def _weights(self, subject: Subject | None, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        overall = self._prior * used
        similar = overall.copy()
        if subject:
            known = [domain for domain, use in zip(self._domains, used, strict=True) if use]
            similar[used] /= (distances(subject, known) ** 2 + 0.1) ** 2
        return overall / overall.sum(), similar / similar.sum()

    def _rank(self, scores: np.ndarray, allowed: np.ndarray) -> list[int]:
        """An exact tie goes to the plan that more domains ran."""
        order = np.lexsort((np.isnan(self._observed).sum(0), -scores.round(9)))
        return order[allowed[order]].tolist()


def fill_gaps(
    gains: np.ndarray, plans: Sequence[Plan]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table with no NaN; each plan's error from that; and a filled entry's 95% margin.

    A plan that few domains ran is measured against the same strategy and m at the k that more
    ran, or else against the domain's level. That difference is shrunk by how uncertain it is.
    """
    ran, known = (~np.isnan(gains)).astype(float), np.nan_to_num(gains)
    in_row, in_column = np.maximum(ran.sum(1), 1), np.maximum(ran.sum(0), 1)
    level = np.zeros(len(gains))
    for _ in range(_FITTING_ROUNDS):  # Fits gain = the domain's level + the plan's effect.
        effect = (known.sum(0) - level @ ran) / in_column
        level = (known.sum(1) - ran @ effect) / in_row
    level += np.nanmean(gains - level[:, None])
    filled, errors, margin = gains.copy(), np.zeros(len(plans)), np.zeros(len(plans))
    bases: dict[Plan, int] = {}
    for index in np.argsort(np.isnan(gains).sum(0), kind="stable").tolist():
        base = bases.setdefault(plans[index]._replace(k=0), index)
        if (missing := np.isnan(gains[:, index])).any():
            reference = level if base == index else filled[:, base]
            differences = (gains[:, index] - reference)[~missing]
            mean, error, count = weighted_mean(differences, np.ones(len(differences)))
            kept = max(0.0, 1 - (error / mean) ** 2) if count > 1 and mean else 0.0
            filled[missing, index] = reference[missing] + kept * mean
            errors[index] = error if count > 1 else abs(mean)
            margin[index] = (
                _quantile(count) * error * math.sqrt(count + 1) if count > 1 else abs(mean)
            )
    return filled, errors, margin


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The mean, its standard error, and the effective number of values."""
    if len(values) < 2:
        return float(values.sum()), math.nan, len(values)
    shares = weights / weights.sum()
    mean, count = shares @ values, 1 / (shares @ shares)
    error = math.sqrt(shares @ (values - mean) ** 2 / (count - 1))
    return float(mean), error, float(count)


def _quantile(count: float) -> float:
    return float(stdtrit(count - 1, 1 - ALPHA / 2))


def _mix(means: tuple[np.ndarray, np.ndarray], share: float) -> np.ndarray:
    return (1 - share) * means[0] + share * means[1]
