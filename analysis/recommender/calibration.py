"""Forecasts learning curves from a probe, by how the known corpora's probes foretold theirs.

A probe has two scores: the source model's, and that of each half after learning from the other.
The second gives the F1 at the end. Both give the gain, which is larger the more the source gets
wrong and the more it learned. The curves keep the shape of the known corpora's mean.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls


class Calibration:
    """Fitted to each corpus's probes, as [probes, 2], and its `curves`: [corpora, plans, amounts].

    A corpus counts once, however many probes it has. There must be at least three.
    """

    def __init__(self, probes: Sequence[np.ndarray], curves: np.ndarray) -> None:
        sizes = np.array([len(own) for own in probes])
        owners, self._seen = np.arange(len(sizes)).repeat(sizes), np.concatenate(probes)
        known, weights = curves[owners], sizes[owners] ** -0.5
        best = curves[..., -1].mean(axis=0).argmax()
        ends, gains = known[:, best, -1], known[:, best, -1] - known[:, best, 0]
        self._end = np.polyfit(self._seen[:, 1], ends, 1, w=weights)
        usual = np.average(gains, weights=weights**2)
        shares = gains / usual if usual > 0 else np.ones_like(gains)
        self._share = nnls(weights[:, None] * _signs_of_gain(self._seen), weights * shares)[0]
        self._shape = (curves - curves[:, best, -1, None, None]).mean(axis=0)

        errors = known - np.array([self._expected(probe) for probe in self._seen])
        self._errors = _by_corpus(errors, owners)
        self._end_errors = self._errors[:, best, -1, None, None]

    def curves(self, probe: Sequence[float]) -> np.ndarray:
        """[corpora, plans, amounts]: the forecast, plus the error that it made on each corpus.

        A probe counts as no better or worse than any that is known. Where less is gained than
        usual, plans and amounts differ less, and so do their errors.
        """
        within = np.clip(probe, self._seen.min(axis=0), self._seen.max(axis=0))
        share = min(self._share @ _signs_of_gain(within), 1)
        errors = self._end_errors + share * (self._errors - self._end_errors)
        return (self._expected(within) + errors).clip(0, 1)

    def _expected(self, probe: np.ndarray) -> np.ndarray:
        return np.polyval(self._end, probe[1]) + self._share @ _signs_of_gain(probe) * self._shape


def _signs_of_gain(probes: np.ndarray) -> np.ndarray:
    """A constant, the square of the share that the source gets wrong, and any rise by learning."""
    source, learned = probes.T
    return np.stack([np.ones_like(source), (1 - source) ** 2, (learned - source).clip(0)], axis=-1)


def _by_corpus(errors: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Each corpus's mean of its probes' errors, centred, and as widely spread as single probes'.

    A user has one probe, whose noise a mean would hide.
    """
    each = [errors[owners == corpus] for corpus in np.unique(owners)]
    means = np.array([own.mean(axis=0) for own in each])
    variance = np.sum([(own**2).mean(axis=0) for own in each], axis=0) / (len(each) - 2)
    return (means - means.mean(axis=0)) * np.sqrt(variance / means.var(axis=0, ddof=1).clip(1e-12))
