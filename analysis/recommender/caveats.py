"""Why advice is what it is, how far it can be trusted, and what it has not been tested on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from analysis.curves.budget import Budget
from analysis.names import counted, listed, points
from analysis.recommender.constraints import fits_a_cycle
from analysis.recommender.evidence import Evidence
from analysis.recommender.forecasts import Forecast
from analysis.recommender.messages import Confidence, Question
from analysis.recommender.outcomes import ADVISED_AXES, Outcomes
from analysis.recommender.profile import Profile
from analysis.recommender.similarity import oddities
from coref.active.strategies import question_of

FEWEST_WORDS = 500
FEWEST_DOMAINS = 4
FIRM_SEEDS = 5
FIRM_STRATEGIES = 3


def doubts_about_text(profile: Profile, evidence: Evidence) -> list[str]:
    """Each of these, like those about the budget, makes the confidence low."""
    if profile.words < FEWEST_WORDS:
        return [
            f"{counted(profile.words, 'word')} cannot show what a domain is like "
            f"(give at least {FEWEST_WORDS})"
        ]
    if odd := oddities(profile, list(evidence.domains.values())):
        return [f"the text is unlike any known domain: {listed(odd, 3)}"]
    if len(evidence.domains) < FEWEST_DOMAINS:
        return [f"this model has evidence from {counted(len(evidence.domains), 'domain')} only"]
    return []


def doubts_about_budget(outcomes: Outcomes, allowed: np.ndarray, budget: Budget) -> list[str]:
    """For advice from other domains. One domain's long run is no evidence about another."""
    if outcomes.reached[:, allowed].any(1).sum() < min(2, len(outcomes.gain)):
        return [f"a budget of {budget} is beyond the evidence, whose longest runs give the gain"]
    if not fits_a_cycle(outcomes)[allowed].any():
        return [f"a budget of {budget} is less than the smallest cycle in the evidence"]
    return []


@dataclass(frozen=True)
class Case:
    """All that went into one answer."""

    evidence: Evidence
    question: Question
    outcomes: Outcomes
    forecast: Forecast
    profile: Profile
    own: str | None
    """The domain whose own trials answered."""
    nearest: str
    doubts: Sequence[str]

    @property
    def confidence(self) -> Confidence:
        if self.doubts or self._seeds == 1:
            return "low"
        is_firm = self._seeds >= FIRM_SEEDS and len(self._strategies) >= FIRM_STRATEGIES
        return "high" if is_firm and self._spends_all and not any(self._mismatches()) else "medium"

    @property
    def reason(self) -> str:
        forecast = self.forecast
        domains = counted(len(self.evidence.domains), "known domain")
        if self.doubts:
            return f"This is the best default over {domains}, because {'; and '.join(self.doubts)}."
        ties = counted(len(forecast.tied), "other plan")
        standing = f"tied with {ties}" if forecast.tied else "clear of every other plan"
        if self.own and len(forecast.ranking) == 1:
            return f"{self.own} has been swept, but with no other plan that fits."
        if self._seeds == 1:
            return f"{self.own} has been swept with one seed, so this may have come first by luck."
        if self.own:
            return (
                f"{self.own} has been swept, and this came first over {self._seeds} seeds, "
                f"{standing}. The gain is that of seeds which had no say in the choice."
            )
        if forecast.profile_chose:
            return (
                f"This does best in domains like {self.nearest}, and over all {domains} it is "
                f"{standing}."
            )
        role = "only scales the gain" if forecast.profile_scaled else "is not used"
        return (
            f"This does best on average over {domains}, {standing}. Your text is most like "
            f"{self.nearest}, but on held-out corpora the profile chooses no better than the "
            f"average does, so it {role}."
        )

    def untested(self) -> Iterator[str]:
        """Rollback has its own."""
        forecast, outcomes = self.forecast, self.outcomes
        names = np.array(list(self.evidence.domains))
        best, ran = outcomes.plans[forecast.best], outcomes.tested[:, forecast.best]
        if self.own:
            every = dict.fromkeys(plan.strategy for plan in outcomes.plans)
            if absent := [name for name in every if name not in self._strategies]:
                yield f"{listed(absent)} did not run on {self.own}."
        else:
            yield "No trial was run on this text at this budget: the pilot checks the advice."
            if ran.mean() < 0.5:
                yield f"{best.label(ADVISED_AXES)} was run only on {listed(names[ran])}."
        if not self._spends_all:
            hours = forecast.expected(outcomes.hours, forecast.best)
            spans = counted(forecast.expected(outcomes.spans, forecast.best), "span")
            yield f"Its trials ended at {spans} and {hours:.1f} hours; what more buys is unknown."
        if question_of(best.strategy).by_passage:
            yield self._about_passages(best.strategy)
        if departures := self.evidence.pooled[0].departures:
            yield f"All the trials behind this advice had {listed(departures)}."
        yield from self._mismatches()
        pool = self.evidence.domains[self.nearest].pool_words
        if not self.own and self.profile.words > 5 * pool:
            yield f"{self.nearest} had only {pool:,} words to choose from."

    def _mismatches(self) -> Iterator[str]:
        """Between the user's guidelines and those of the trials."""
        question, nearest = self.question, self.evidence.domains[self.nearest]
        used = compress(self.evidence.domains.values(), self.forecast.weights > 0)
        if question.singletons is False and any(domain.singletons for domain in used):
            yield "Singletons were left out of the scores, but the trials' labels marked them."
        if question.singletons and not nearest.singletons:
            yield f"{self.nearest} does not mark singletons."
        if question.entities and nearest.entities not in (None, question.entities):
            yield f"{self.nearest} marks {nearest.entities} types of entity, unlike you."

    def _about_passages(self, strategy: str) -> str:
        outcomes, forecast = self.outcomes, self.forecast
        seconds = getattr(self.question, question_of(strategy).price)
        note = (
            f"{strategy} counts only the mentions marked, at "
            f"{seconds:g} s each, and assumes that none is overlooked."
        )
        queries = (
            i for i in forecast.ranking if not question_of(outcomes.plans[i].strategy).by_passage
        )
        if (other := next(queries, None)) is None:
            return note
        gain = points(forecast.gains[other], signed=True)
        name = outcomes.plans[other].label(ADVISED_AXES)
        return f"{note} The best that asks about single spans is {name}: {gain}."

    @property
    def _spends_all(self) -> bool:
        progress = np.minimum(self.outcomes.progress, 1)
        return self.forecast.expected(progress, self.forecast.best) > 0.95

    @property
    def _seeds(self) -> int:
        """0 for a domain that is not answered from its own trials."""
        return len(self.outcomes.sample(self._index, self.forecast.best)) if self.own else 0

    @property
    def _strategies(self) -> set[str]:
        """Those that its own trials compared."""
        ran = compress(self.outcomes.plans, self.outcomes.tested[self._index])
        return {plan.strategy for plan in ran}

    @property
    def _index(self) -> int:
        return list(self.evidence.domains).index(self.nearest)
