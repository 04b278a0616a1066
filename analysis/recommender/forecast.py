"""Forecasts learning curves for new text, and finds how much of a budget is worth spending.

A forecast is a set of `PlanCurves` in which each known corpus stands where a seed would. So it is
ranked, tested and corrected for luck by the very code that a swept domain's own trials are.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from analysis.axes import Plan, document_limit
from analysis.curves.budget import Budget
from analysis.curves.plan import SLACK, PlanCurves
from analysis.curves.standings import Comparison, luck_along, on_shared_seeds
from analysis.errors import EvidenceError, RequestError
from analysis.names import listed
from analysis.recommender.calibration import Calibration
from analysis.recommender.evidence import Evidence
from analysis.recommender.messages import AdviceRequest

LEAST_GAIN = 0.005
"""No labels are advised for less. The best stretch of a flat curve shows as much by chance."""
FEWEST_PROBED = 3
"""The corpora with probes that it takes to read a new probe by."""
_SCORES = ("f1", "muc_f1", "f1_without_singletons")
_POINTS = 32
_MOST_STEPS = 20_000


class KnownCorpora:
    """Each plan's mean curve on each corpus of the evidence, but for those in `left_out`.

    A domain counts with the source model for its guidelines, and only if it ran the plans that
    most domains ran, to at least half their usual length. A corpus's domains count as one.
    """

    def __init__(
        self, evidence: Evidence, request: AdviceRequest, left_out: Collection[str] = ()
    ) -> None:
        self._evidence, self._request = evidence, request
        names = (name for name, known in evidence.domains.items() if known.corpus not in left_out)
        self._ran = _comparable(
            {
                name: {curves.plan._replace(model=""): curves for curves in plans}
                for name in names
                if (plans := evidence.fitting_plans(name, request))
            }
        )
        self.corpora: dict[str, list[str]] = defaultdict(list)
        """The names of each corpus's domains."""
        for name in self._ran:
            self.corpora[evidence.domains[name].corpus].append(name)
        self.sources = {(n, c.plan.model) for n, own in self._ran.items() for c in own.values()}
        """The (domain, source model) pairs behind the curves."""
        self._plans = [self._mean_curves(plan) for plan in next(iter(self._ran.values()))]

    @cached_property
    def probes(self) -> dict[int, np.ndarray]:
        """By a corpus's position, the `signals` of its simulated probes. Empty if few have any."""
        found = ([p for name in own for p in self._probed(name)] for own in self.corpora.values())
        probes = {position: np.array(own) for position, own in enumerate(found) if own}
        return probes if len(probes) >= FEWEST_PROBED else {}

    def forecast(self, source: str, probe: Sequence[float] | None = None) -> list[PlanCurves]:
        """The curves to expect from a source model, given the `signals` of any probe of it."""
        plans = self._plans
        if probe is not None and self.probes:
            moved = {name: own.curves(probe) for name, own in self._calibrations.items()}
            plans = [
                curves.with_columns(**{name: rows[:, n] for name, rows in moved.items()})
                for n, curves in enumerate(self._probed_plans)
            ]
        return [
            PlanCurves(c.plan._replace(model=source), c.name, c.seeds, c.columns) for c in plans
        ]

    @cached_property
    def _probed_plans(self) -> list[PlanCurves]:
        return [curves.on(np.array([*self.probes])) for curves in self._plans]

    @cached_property
    def _calibrations(self) -> dict[str, Calibration]:
        scores = {name: np.stack([c[name] for c in self._probed_plans], 1) for name in _SCORES}
        return {
            name: Calibration([*self.probes.values()], curves)
            for name, curves in scores.items()
            if np.isfinite(curves).all()
        }

    def _probed(self, domain: str) -> list[tuple[float, float]]:
        known, source = self._evidence.domains[domain], next(iter(self._ran[domain].values()))
        singletons = known.singletons and self._request.singletons is not False
        probes = (probe for probe in known.probes.values() if source.plan.model in probe.learned)
        return [probe.signals(source.plan.model, singletons) for probe in probes]

    def _mean_curves(self, plan: Plan) -> PlanCurves:
        unit, ran = self._request.budget.unit, [own[plan] for own in self._ran.values()]
        first = np.median([np.median(curves[unit][:, 1]) for curves in ran])
        amounts = np.r_[0, np.geomspace(first, np.median([c.end(unit) for c in ran]), _POINTS)]

        def mean(column: str, domains: list[str]) -> np.ndarray:
            each = (self._ran[name][plan].along(column, unit, amounts) for name in domains)
            return np.mean([seeds.mean(axis=0) for seeds in each], axis=0)

        columns = {
            column: np.array([mean(column, domains) for domains in self.corpora.values()])
            for column in (*_SCORES, "spans", "hours")
        }
        columns[unit] = np.tile(amounts, (len(self.corpora), 1))
        columns["cycle"] = columns[unit] > 0
        return PlanCurves(plan, plan.strategy, np.arange(len(self.corpora)), columns)


def _comparable(ran: Mapping[str, dict[Plan, PlanCurves]]) -> dict[str, dict[Plan, PlanCurves]]:
    """The domains that ran the commonest set of plans at length, each with just those plans."""
    if not ran:
        raise EvidenceError("the evidence has no trial that this could be forecast from")
    counts = Counter(tuple(own) for own in ran.values())
    plans = max(counts, key=lambda own: (counts[own], len(own)))
    ran = {name: {p: own[p] for p in plans} for name, own in ran.items() if own.keys() >= {*plans}}
    lengths = {name: sum(c.end("spans") for c in own.values()) for name, own in ran.items()}
    usual = np.median([*lengths.values()])
    return {name: own for name, own in ran.items() if 2 * lengths[name] >= usual}


@dataclass(frozen=True)
class Spending:
    """Finds the amount with the most F1, less the worth of what it costs.

    A larger budget only adds to the choices, and at one price, so it never promises less.
    """

    plans: Sequence[PlanCurves]
    request: AdviceRequest
    mentions: float = math.inf
    """All that the text has to be labelled."""
    spent: float = 0.0
    """What a probe has cost already."""
    _compared: dict[float, Comparison] = field(default_factory=dict, init=False)

    @cached_property
    def allowed(self) -> list[PlanCurves]:
        """The plans that the request allows. If none has so low an m, `max_m` rules out none."""
        wanted = [c for c in self.plans if c.plan.strategy not in self.request.without]
        if not wanted:
            strategies = dict.fromkeys(curves.plan.strategy for curves in self.plans)
            raise RequestError("without", f"name some of {listed(strategies, 20)}, but not all")
        most = self.request.max_m or math.inf
        return [curves for curves in wanted if document_limit(curves.plan.m) <= most] or wanted

    @cached_property
    def evidence_limit(self) -> float:
        """Where the trials end, to two figures if that is in hours."""
        end = max(curves.end(self.request.budget.unit) for curves in self._paired)
        return float(f"{end:.2g}") if self.request.hours else end

    @cached_property
    def limit(self) -> float:
        """The most that can be advised: where the trials end, or the text runs out."""
        unit = self.request.budget.unit
        curves = ((c["spans"].mean(axis=0), c[unit].mean(axis=0)) for c in self._paired)
        by_text = min(np.interp(self.mentions, *curve, right=math.inf) for curve in curves)
        return float(min(self.evidence_limit, by_text))

    def at(self, amount: float) -> Comparison:
        """The allowed plans at an amount, with the best source model of any plan to gain on."""
        if amount not in self._compared:
            budget = Budget(amount, self.request.budget.unit)
            self._compared[amount] = Comparison(self.allowed, budget, self.plans)
        return self._compared[amount]

    def advised(self, budget: float) -> float:
        """How much of a budget to spend, a probe included. 0 if no label pays."""
        amounts, worth = self._options
        return float(
            amounts[np.where(amounts <= max(budget, self.spent) + SLACK, worth, -1).argmax()]
        )

    @cached_property
    def _paired(self) -> list[PlanCurves]:
        return on_shared_seeds(self.allowed)

    @cached_property
    def _options(self) -> tuple[np.ndarray, np.ndarray]:
        """Every whole span or hundredth of an hour, and the gain there less its cost."""
        unit, steps = self.request.budget.unit, 100 if self.request.hours else 1
        last = int(self.limit * steps + 1e-6)
        amounts = np.arange(min(last, _MOST_STEPS) + 1) / steps
        if last > _MOST_STEPS:  # Past these, the amounts are sparse, but include the budget.
            sparse = np.geomspace(_MOST_STEPS, last, _POINTS).round() / steps
            amounts = np.union1d(amounts, [*sparse, min(self.request.budget.amount, sparse[-1])])
        amounts = np.r_[self.spent, amounts[amounts > self.spent]]
        f1 = np.array([curves.along("f1", unit, amounts).mean(axis=0) for curves in self._paired])
        reach = np.array([[curves.reach(unit)] for curves in self._paired])
        best = np.where((amounts <= reach) | (reach == reach.max()), f1, 0).max(axis=0)
        sources = (*self._paired, self.at(self.evidence_limit).best_source)
        gains = best - luck_along(self._paired, unit, amounts) - max(c.source.mean for c in sources)
        worth = np.where(
            gains >= LEAST_GAIN, gains - self.request.price * (amounts - self.spent), -1
        )
        return np.r_[0, amounts], np.r_[0, worth]
