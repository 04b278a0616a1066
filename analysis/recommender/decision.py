"""The figures of the advice: which source model and plan, how much labelling, and what F1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from analysis.axes import document_limit
from analysis.curves.plan import PlanCurves
from analysis.curves.standings import Comparison, Standing
from analysis.names import UNCONSTRAINED
from analysis.recommender.evidence import FAMILY_MEMBERS, Evidence
from analysis.recommender.files import ScoredProbe
from analysis.recommender.forecast import KnownCorpora, Spending
from analysis.recommender.messages import AdviceRequest, CurvePoint, ExpectedPlan
from analysis.recommender.probe import FEWEST_MENTIONS, best_source, hours_of
from analysis.recommender.profile import Profile
from analysis.statistics import ALPHA
from coref.models.cards import CARDS

F1_LEVEL = 0.9
UNKNOWN_MARGIN = 0.15
"""Half the width of an F1's interval, where one seed or one corpus cannot show its spread."""
USABLE_SHARE = 0.9
"""The share to count on, of the mentions that a sample suggests. It may be a dense part."""


@dataclass(frozen=True)
class Target:
    """The text that advice is for, and the evidence that answers for it."""

    evidence: Evidence
    profile: Profile
    language: str
    sources: Sequence[str]
    """The source models that may be advised, from the best fit for the guidelines on."""
    domain: str | None = None
    """The swept domain that the text is, whose own trials then answer."""
    probe: ScoredProbe | None = None


class Decision:
    """What to do about a target, within a request. `corpora` replace those of its evidence."""

    def __init__(
        self, request: AdviceRequest, target: Target, corpora: KnownCorpora | None = None
    ) -> None:
        self.request, self.target, probe = request, target, target.probe
        self.corpora = None if target.domain else corpora or KnownCorpora(target.evidence, request)
        self.singletons = request.singletons is not False
        """Whether a probe's singletons are scored."""
        self.source, spent = target.sources[0], 0.0
        """The source model for text that has not been swept."""
        if probe:
            self.source = best_source(probe, target.sources, self.singletons)
            spent = hours_of(probe, request.costs) if request.hours else probe.mentions
        self.spending = Spending(self._plans(), request, self.mentions, spent)
        self.amount = self.spending.advised(request.budget.amount)
        """How much to label, in the budget's unit. It includes a probe, unless it is 0."""

    @property
    def labels_nothing(self) -> bool:
        """Whether no label is advised, or none beyond the probe's."""
        return self.amount <= self.spending.spent

    @property
    def probe_counts(self) -> bool:
        """Whether a probe moves the forecast, for which the known corpora need probes too."""
        probe = self.target.probe
        is_enough = probe and probe.mentions >= FEWEST_MENTIONS and self.source in probe.learned
        return bool(is_enough and self.corpora and self.corpora.probes)

    @property
    def mentions(self) -> float:
        """About how many mentions the text has to label."""
        profile, probe = self.target.profile, self.target.probe
        if self.source not in profile.mentions_per_word or self.target.domain:
            return math.inf
        expected = (self.request.words or profile.words) * profile.mentions_per_word[self.source]
        return max(USABLE_SHARE * expected, probe.mentions if probe else 0)

    @cached_property
    def comparison(self) -> Comparison:
        """The plans at `amount`. Where that is 0, they are at the budget."""
        budget = min(self.request.budget.amount, self.spending.evidence_limit)
        return self.spending.at(self.amount or budget)

    @property
    def start_f1(self) -> float:
        """The F1 of the best source model with no labels, from which every gain is counted."""
        return self.comparison.best_source.source.mean

    @cached_property
    def plan(self) -> ExpectedPlan:
        """The advised plan. With no labels, that is the best source model as it is."""
        plan = self.expected(self.comparison.leader)
        if self.amount:
            return plan
        nothing = {"expected_gain": 0.0, "spans": 0, "hours": 0.0}
        nothing["expected_f1"] = round(self.start_f1, 4)
        source = self.comparison.best_source.plan.model
        return plan.model_copy(update=nothing | {"source_model": source})

    @property
    def marked(self) -> tuple[str | None, bool | None]:
        """The entities to mark, and whether singletons are: as asked, or else as assumed."""
        known = self.target.evidence.domains.get(self.target.domain or "")
        assumed = known or (
            CARDS[self.source].guidelines if self.source in FAMILY_MEMBERS else None
        )
        entities, singletons = self.request.entities, self.request.singletons
        if assumed is None:
            return entities, singletons
        return (
            entities or assumed.entities,
            assumed.singletons if singletons is None else singletons,
        )

    def expected(self, standing: Standing) -> ExpectedPlan:
        """What to expect of one of `comparison`'s plans."""
        plan, point = standing.curves.plan, self._point(standing)
        m = min(document_limit(plan.m), self.request.max_m or math.inf)
        return ExpectedPlan(
            source_model=plan.model,
            fine_tuning=plan.fine_tuning,
            strategy=plan.strategy,
            k=plan.k,
            growth=self.target.evidence.growth(plan.strategy, plan.k),
            m=UNCONSTRAINED if m == math.inf else int(m),
            expected_f1=point.f1,
            expected_gain=point.gain,
            spans=int(point.spans),
            hours=point.hours,
        )

    def point(self, amount: float, curves: PlanCurves | None = None) -> CurvePoint:
        """What to expect at an amount: of one plan, or else of the best there."""
        if not amount:
            f1 = round(self.start_f1, 4)
            margin = self.comparison.best_source.source.estimate.prediction_margin(1 - F1_LEVEL)
            nothing = dict.fromkeys(("spans", "hours", "gain", "low", "high"), 0.0)
            return CurvePoint(**nothing, f1=f1, f1_interval=_around(f1, margin))
        standings = self.spending.at(amount).standings
        return self._point(next(s for s in standings if not curves or s.curves.plan == curves.plan))

    def _point(self, standing: Standing) -> CurvePoint:
        """All plans lose the leader's luck alike, so that none seems better than the leader."""
        comparison, final = standing.comparison, standing.final.estimate
        f1 = round(final.mean - comparison.luck, 4)
        gain, (_, low, high) = f1 - round(self.start_f1, 4), comparison.expected_gain_of(standing)
        if self.corpora:  # The user's text is one more corpus, and not the mean of them.
            margin = comparison.gain_of(standing).prediction_margin(ALPHA)
            low, high = max(gain - margin, -self.start_f1), min(gain + margin, 1 - self.start_f1)
        if final.seeds < 2:  # The gain may be none, or double.
            low, high = gain - abs(gain), gain + abs(gain)
        spent = {name: standing.mean(name) for name in ("spans", "hours")}
        if standing.rank:
            spent[comparison.budget.unit] = comparison.budget.amount
        return CurvePoint(
            spans=round(spent["spans"], 1),
            hours=round(spent["hours"], 2),
            gain=round(gain, 4),
            low=round(min(low, gain), 4),
            high=round(max(high, gain), 4),
            f1=f1,
            f1_interval=_around(f1, final.prediction_margin(1 - F1_LEVEL)),
        )

    def _plans(self) -> list[PlanCurves]:
        target, probe = self.target, self.target.probe
        if self.corpora is None:
            plans = target.evidence.plans(str(target.domain), self.request)
            return [curves for curves in plans if curves.plan.model in target.sources]
        if probe and self.probe_counts:
            return self.corpora.forecast(self.source, probe.signals(self.source, self.singletons))
        return self.corpora.forecast(self.source)


def _around(f1: float, margin: float) -> tuple[float, float]:
    margin = UNKNOWN_MARGIN if math.isnan(margin) else margin
    return round(max(f1 - margin, 0), 4), round(min(f1 + margin, 1), 4)
