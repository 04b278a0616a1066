"""Predicts a score in a domain that has not been swept, as a weighted sum of the known trials'.

The weights are those of a ridge regression on a probe's scores, or else on the guidelines.
They do not depend on the scores that are predicted, so one set serves every budget and metric.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

GUIDELINE_PENALTY = 1.0
"""A guideline's own mean is shrunk as if one more domain had scored the overall mean under it."""
PROBE_PENALTY = 0.005
"""The same for a probe's scores, which are fractions that differ by about 0.1."""
FEWEST_GROUPS = 3
"""With fewer to hold out, the errors say nothing."""
_LEAST_WRONG = 0.1
"""A probe is short, so one that seems better than this may only be lucky."""


@dataclass(frozen=True)
class Predictor:
    """Each array has a row for each trial: a domain and a seed."""

    domains: np.ndarray
    corpora: np.ndarray
    guidelines: np.ndarray
    probes: np.ndarray
    """[rows, scores], with no columns if there is no probe."""

    @cached_property
    def prior(self) -> np.ndarray:
        """A corpus's n domains weigh 1/√n each, since they share their annotators' habits."""
        seeds = Counter(self.domains.tolist())
        sizes = Counter(dict(zip(self.domains, self.corpora, strict=True)).values())
        pairs = zip(self.domains, self.corpora, strict=True)
        return np.array([sizes[corpus] ** -0.5 / seeds[domain] for domain, corpus in pairs])

    def weights(self, guidelines: str, probe: np.ndarray) -> np.ndarray:
        """[rows], adding up to 1. Some may be below 0."""
        everything = np.ones(len(self.prior), dtype=bool)
        return self._weights(everything, np.array([guidelines]), probe[None])[0]

    def margin(self, scores: np.ndarray, level: float, probe: np.ndarray) -> np.ndarray | None:
        """For scores [rows, budgets]: half the width of an interval for one more trial.

        It comes from the errors when each corpus is predicted from the others. These are taken to
        grow with what the source gets wrong on a probe, which is what labels may or may not mend.
        """
        if self._held_out is None:
            return None
        squares = ((self._held_out @ scores - scores) / _share_wrong(self.probes)[:, None]) ** 2
        shares = np.bincount(np.unique(self.domains, return_inverse=True)[1], self.prior)
        freedom = shares.sum() ** 2 / (shares @ shares) - 1
        spread = np.sqrt(np.average(squares, axis=0, weights=self.prior))
        return stdtrit(freedom, (1 + level) / 2) * spread * _share_wrong(probe)

    @cached_property
    def _held_out(self) -> np.ndarray | None:
        """[rows, rows]: each row's weights on the rows of the other corpora, or else domains."""
        for groups in (self.corpora, self.domains):
            if len(set(groups)) >= FEWEST_GROUPS:
                result = np.zeros((len(groups), len(groups)))
                for own in (groups == group for group in set(groups)):
                    result[own] = self._weights(~own, self.guidelines[own], self.probes[own])
                return result
        return None

    def _weights(self, used: np.ndarray, guidelines: np.ndarray, probes: np.ndarray) -> np.ndarray:
        kinds, seen = np.unique(self.guidelines[used]), self.probes[used]
        kinds = kinds[:0] if seen.size else kinds  # A probe measures what guidelines only hint at.
        probes = probes.clip(seen.min(0), seen.max(0))  # A straight line is not trusted further.
        known = np.column_stack([np.ones(len(self.prior)), self.guidelines[:, None] == kinds])
        known = np.column_stack([known, self.probes])
        asked = np.column_stack([np.ones(len(probes)), guidelines[:, None] == kinds, probes])
        penalties = [0, *[GUIDELINE_PENALTY] * len(kinds), *[PROBE_PENALTY] * probes.shape[1]]
        weighted = known.T * self.prior * used
        return asked @ np.linalg.solve(weighted @ known + np.diag(penalties), weighted)


def _share_wrong(probes: np.ndarray) -> np.ndarray:
    """For scores [..., scores]. Without any, all trials are alike."""
    if not probes.shape[-1]:
        return np.ones(probes.shape[:-1])
    return np.maximum(1 - probes.mean(-1), _LEAST_WRONG)
