"""One question with all that is known of its text: the forecast, and the decision from it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from analysis.axes import document_limit
from analysis.curves.budget import Unit
from analysis.curves.standings import Status
from analysis.names import UNCONSTRAINED
from analysis.recommender.basis import Basis
from analysis.recommender.decision import Decider, Decision, allowed_plans
from analysis.recommender.files import Probe
from analysis.recommender.forecasts import Forecast, from_own_trials
from analysis.recommender.guidelines import guidelines_of, guidelines_of_source
from analysis.recommender.messages import Choice, Question
from analysis.recommender.probe import FEWEST_MENTIONS, best_source, hours_of
from analysis.recommender.profile import Profile
from analysis.recommender.transfer import transfer
from coref.models.cards import GUIDELINES

USABLE_SHARE = 0.9
"""Of the mentions that a sample leads the model to expect. The sample may be a dense part."""


@dataclass(frozen=True)
class Situation:
    basis: Basis
    question: Question
    profile: Profile
    domain: str | None = None
    """The swept domain whose own trials answer."""
    probe: Probe | None = None

    @cached_property
    def declared(self) -> str:
        """The guidelines, as far as the question gives them and the sources follow them."""
        wanted = guidelines_of(self.question.entities, self.question.singletons)
        return wanted if wanted in self.basis.sources else next(iter(self.basis.sources))

    @cached_property
    def source(self) -> str:
        """For text that has not been swept."""
        declared = self.basis.sources[self.declared]
        return best_source(self.probe, declared, self.singletons) if self.probe else declared

    @property
    def guidelines(self) -> str:
        return guidelines_of_source(self.source, self.declared)

    @property
    def singletons(self) -> bool:
        return self.question.singletons is not False

    @property
    def probe_counts(self) -> bool:
        """Whether a probe moves the forecast, for which the known domains need probes too."""
        is_known = any(domain.probes for domain in self.basis.evidence.domains.values())
        return bool(self.probe and self.probe.mentions >= FEWEST_MENTIONS and is_known)

    @property
    def mentions(self) -> float:
        """All that the text has left to label, and those of the probe."""
        if self.domain:
            return math.inf
        words = self.question.words or self.profile.words
        expected = USABLE_SHARE * words * self.profile.mentions_per_word[self.source]
        return max(expected, self.probe.mentions if self.probe else 0)

    @cached_property
    def decider(self) -> Decider:
        return self._decider(self.question.budget.unit)

    @cached_property
    def by_hours(self) -> Decider:
        return self.decider if self.question.hours else self._decider("hours")

    @property
    def forecast(self) -> Forecast:
        return self.decider.forecast

    @cached_property
    def decision(self) -> Decision:
        return self.decider.decide(self.question.budget.amount)

    @property
    def labels_nothing(self) -> bool:
        return self.decision.amount <= self.decider.spent

    @cached_property
    def standings(self) -> list[Status]:
        """At what the plan spends, or where it spends nothing, at the budget."""
        plan, amount = self.decision
        return self.forecast.standings(
            plan, self.question.budget.amount if self.labels_nothing else amount
        )

    def choice(self, decision: Decision) -> Choice:
        forecast, unit, most = self.forecast, self.question.budget.unit, self.question.max_m
        plan = forecast.plans[decision.plan]
        amounts = {name: forecast.at(name, *decision) for name in ("spans", "hours")}
        amounts[unit] = decision.amount
        m = min(document_limit(plan.m), most or math.inf)
        return Choice(
            source_model=plan.model,
            fine_tuning=plan.fine_tuning,
            strategy=plan.strategy,
            k=plan.k,
            growth=self.basis.evidence.curves.growth[plan._replace(model="")],
            m=UNCONSTRAINED if m == math.inf else int(m),
            expected_f1=round(forecast.at("f1", *decision), 4),
            expected_gain=round(forecast.gain("f1", *decision), 4),
            spans=int(amounts["spans"] + 1e-6),
            hours=round(amounts["hours"], 2),
        )

    def under(self, guidelines: str) -> Self:
        """The same text and budget, had the team declared these. A probe is under its own."""
        rules = GUIDELINES[guidelines]
        declared = {"entities": rules.entities, "singletons": rules.singletons}
        return replace(self, question=self.question.model_copy(update=declared), probe=None)

    def _decider(self, unit: Unit) -> Decider:
        question, evidence, probe = self.question, self.basis.evidence, self.probe
        outcomes = evidence.curves.along(unit, question.costs, question.singletons)
        if self.domain:
            own = [case.domain == self.domain for case in outcomes.cases]
            forecast = from_own_trials(
                outcomes, self.domain, self._allowed(outcomes.ran[own].max(0))
            )
        else:
            known = transfer(evidence, outcomes, self.probe_counts, question.singletons)
            scores = probe.scores[self.source].under(self.singletons) if probe else ()
            allowed = self._allowed(known.common)
            forecast = known.forecast(
                self.source, self.guidelines, allowed, scores if self.probe_counts else ()
            )
        spent = 0.0
        if probe:
            spent = hours_of(probe, question.costs) if unit == "hours" else probe.mentions
        return Decider(forecast, question.price(unit), self.mentions, spent)

    def _allowed(self, ran: np.ndarray) -> np.ndarray:
        plans, allowed = self.basis.evidence.curves.plans, ran.copy()
        allowed[ran] = allowed_plans(list(compress(plans, ran)), self.question)
        return allowed
