"""A forecast for text that has not been swept, from the known domains' trials."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from analysis.errors import EvidenceError
from analysis.recommender.evidence import Evidence
from analysis.recommender.files import KnownDomain
from analysis.recommender.forecasts import F1_LEVEL, GAIN_LEVEL, UNKNOWN_MARGIN, Forecast
from analysis.recommender.guidelines import declared_source, guidelines_of, guidelines_of_source
from analysis.recommender.outcomes import SCORES, Outcomes, known_mean
from analysis.recommender.predictor import Predictor
from analysis.recommender.probe import best_source


class Transfer:
    """The known domains' trials, each from the source that advice would have given it.

    Only plans that most domains ran are compared. With `probed`, a probe chose each source.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        domains: Mapping[str, KnownDomain],
        probed: bool = False,
        singletons: bool | None = None,
    ) -> None:
        rows = _rows(outcomes, domains, probed, singletons)
        if not rows:
            raise EvidenceError("the evidence has no trial that this could be forecast from")
        case, seed, guidelines, probes = map(np.array, zip(*rows, strict=True))
        names = np.array([outcomes.cases[index].domain for index in case])
        ends = outcomes.end[case, :, seed]
        ran = _comparable(ends, names)
        used, self.common = ran.any(1), np.asarray(ran.any(0))
        names, ran = names[used], ran[used][:, self.common]

        def taken(values: np.ndarray) -> np.ndarray:
            own = values[case[used], :, seed[used]][:, self.common]
            own[~ran] = np.nan
            return own

        self._outcomes, self._curves = outcomes, {n: taken(v) for n, v in outcomes.curves.items()}
        self._first, self._end = (np.nanmedian(taken(v), 0) for v in (outcomes.first, outcomes.end))
        corpora = np.array([domains[name].corpus for name in names])
        self._predictor = Predictor(names, corpora, guidelines[used], probes[used])
        self.domains = tuple(dict.fromkeys(names.tolist()))
        by_domain = [known_mean(self._curves["f1"][names == name], 0) for name in self.domains]
        self._samples = np.stack(by_domain, axis=1)
        self._levels, self._offsets = self._decomposed()

    def forecast(
        self, source: str, guidelines: str, allowed: np.ndarray, probe: tuple[float, ...] = ()
    ) -> Forecast:
        """`probe` is what the source scored on the user's own."""
        predictor, outcomes, kept = self._predictor, self._outcomes, allowed[self.common]
        weights = predictor.weights(guidelines, np.array(probe))
        curves = {name: weights @ self._levels[name] + self._offsets[name] for name in SCORES}
        curves = {name: values.clip(0, 1)[kept] for name, values in curves.items()}
        curves |= {name: self._mean(self._curves[name])[kept] for name in ("spans", "hours")}
        f1, gains = self._levels["f1"], curves["f1"] - curves["f1"][:, :1]
        f1_margin = predictor.margin(f1, F1_LEVEL, np.array(probe))
        margin = predictor.margin(f1 - f1[:, :1], GAIN_LEVEL, np.array(probe))
        if margin is None or f1_margin is None:
            f1_margin, bounds = np.array(UNKNOWN_MARGIN), (gains - abs(gains), gains + abs(gains))
        else:  # Gains are skewed, and none has been far below 0.
            worst = np.nanmin(self._curves["f1"] - f1[:, None, :1], axis=0)[kept]
            bounds = np.maximum(gains - margin, worst), gains + margin
        plans = [outcomes.plans[i]._replace(model=source) for i in np.flatnonzero(self.common)]
        return Forecast(
            tuple(plans[index] for index in np.flatnonzero(kept)),
            outcomes.budgets,
            curves,
            np.broadcast_to(f1_margin, gains.shape),
            np.stack(bounds),
            self._first[kept],
            self._end[kept],
            self._samples[kept],
            self.domains,
            is_own=False,
        )

    def _decomposed(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Each trial's score under the plan that is best overall, and how each plan differs.

        Plans differ too little for a regression to tell which suits whom, so they get plain means.
        """
        offsets = {}
        for name in SCORES:
            values = self._curves[name]
            # Against the rows that ran the most plans, so that no plan gains from easy domains.
            fullest = np.count_nonzero(~np.isnan(values[..., 0]), axis=1)
            full = fullest == fullest.max()
            within = self._mean(np.where(full[:, None, None], values, np.nan))
            relative = values - known_mean(values - np.nan_to_num(within), 1)[:, None]
            offsets[name] = np.where(np.isnan(within), self._mean(relative), within)
        best, along = offsets["f1"].argmax(0), np.arange(len(self._outcomes.budgets))
        levels = {}
        for name in SCORES:
            offsets[name] = offsets[name] - offsets[name][best, along]
            own = self._curves[name][:, best, along]
            levels[name] = np.where(
                np.isnan(own), known_mean(self._curves[name] - offsets[name], 1), own
            )
        return levels, offsets

    def _mean(self, values: np.ndarray) -> np.ndarray:
        """[rows, plans, budgets] to [plans, budgets]."""
        weights = self._predictor.prior[:, None, None] * ~np.isnan(values)
        total = weights.sum(0)
        return np.nansum(weights * values, axis=0) / np.where(total > 0, total, np.nan)


@lru_cache(maxsize=16)
def transfer(
    evidence: Evidence, outcomes: Outcomes, probed: bool, singletons: bool | None
) -> Transfer:
    return Transfer(outcomes, evidence.domains, probed, singletons)


def _rows(
    outcomes: Outcomes, domains: Mapping[str, KnownDomain], probed: bool, singletons: bool | None
) -> list[tuple[int, int, str, tuple[float, ...]]]:
    """Each trial's case, seed, guidelines and probe scores."""
    rows = []
    for name in dict.fromkeys(case.domain for case in outcomes.cases):
        known = domains[name]
        cases = {case.source: i for i, case in enumerate(outcomes.cases) if case.domain == name}
        own = guidelines_of(known.entities, known.singletons)
        for position, seed in enumerate(outcomes.seeds.tolist()):
            source, scores = declared_source(known, list(cases)), tuple[float, ...]()
            if probed:
                if not (probe := known.probes.get(seed)):
                    continue
                declared = declared_source(known, list(probe.scores)) or ""
                source = best_source(probe, declared, known.singletons)
                rule = known.singletons and singletons is not False
                scores = probe.scores[source].under(rule) if source in cases else ()
            if source in cases:
                rows.append((cases[source], position, guidelines_of_source(source, own), scores))
    return rows


def _comparable(ends: np.ndarray, domains: np.ndarray) -> np.ndarray:
    """[rows, plans]: the trials of plans that most domains ran, but for those cut far short."""
    ran = ~np.isnan(ends)
    counts = np.array([ran[domains == name].any(0) for name in set(domains)]).sum(0)
    ran &= 2 * counts > counts.max()
    usual = np.nanmedian(np.where(ran.any(0), ends, 0), axis=0)
    return ran & (2 * ends >= usual)
