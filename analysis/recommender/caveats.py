"""Why advice is what it is, how far it can be trusted, and what it has not been tested on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.names import WHOLE_DOCUMENT, counted, listed, points
from analysis.recommender.constraints import fits_a_cycle
from analysis.recommender.evidence import Evidence
from analysis.recommender.forecasts import Forecast
from analysis.recommender.messages import Confidence, Question
from analysis.recommender.outcomes import Budget, Outcomes
from analysis.recommender.profile import Profile
from analysis.recommender.similarity import oddities

FEWEST_WORDS = 500
FEWEST_DOMAINS = 4
FIRM_SEEDS = 5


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
    if not outcomes.reached[:, allowed].any():
        return [
            f"a budget of {budget} is beyond the evidence, so the gain is that of the longest run"
        ]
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
        return "high" if self._seeds >= FIRM_SEEDS else "medium"

    @property
    def reason(self) -> str:
        forecast, domains = self.forecast, counted(len(self.evidence.domains), "known domain")
        if self.doubts:
            return f"This is the best default over {domains}, because {'; and '.join(self.doubts)}."
        ties = counted(len(forecast.tied), "other setting")
        standing = f"tied with {ties}" if forecast.tied else "clear of every other setting"
        if self.own:
            return (
                f"{self.own} has been swept, and this came first over "
                f"{counted(self._seeds, 'seed')}, {standing}. The gain is that of seeds which had "
                "no say in the choice."
            )
        if forecast.profile_chose:
            return (
                f"This does best in domains like {self.nearest}, and over all {domains} it is "
                f"{standing}."
            )
        return (
            f"This does best on average over {domains}, {standing}. Your text is most like "
            f"{self.nearest}, but on held-out corpora the profile chooses no better than the "
            "average does, so it is not used to choose."
        )

    def untested(self) -> Iterator[str]:
        """Rollback has its own."""
        forecast, question, outcomes = self.forecast, self.question, self.outcomes
        names = np.array(list(self.evidence.domains))
        best, used = outcomes.settings[forecast.best], forecast.weights > 0
        ran = outcomes.tested[:, forecast.best]
        if not self.own:
            yield "No trial was run on this text at this budget: the pilot checks the advice."
            if not ran.all():
                yield f"{best} was run only on {listed(names[ran])}."
        if not outcomes.reached[used, forecast.best].any():
            hours = forecast.expected(outcomes.hours, forecast.best)
            spans = counted(forecast.expected(outcomes.spans, forecast.best), "span")
            yield f"Its trials ended at {spans} and {hours:.1f} hours; more is unknown."
        if best.strategy == WHOLE_DOCUMENT:
            yield self._about_whole_documents()
        known = self.evidence.domains[self.nearest]
        if question.singletons is False and known.singletons:
            yield "Singletons were left out of the scores, but the trials' labels marked them."
        if question.singletons and not known.singletons:
            yield f"{self.nearest} does not mark singletons."
        if question.entities and known.entities not in (None, question.entities):
            yield f"{self.nearest} marks {known.entities} types of entity, unlike your guidelines."
        if not self.own and self.profile.words > 5 * known.pool_words:
            yield f"{self.nearest} had only {known.pool_words:,} words to choose from."

    def _about_whole_documents(self) -> str:
        outcomes, forecast = self.outcomes, self.forecast
        note = (
            f"{WHOLE_DOCUMENT} counts only the mentions marked, at "
            f"{self.question.mention_seconds:g} s each, and assumes that none is overlooked."
        )
        queries = (i for i in forecast.ranking if outcomes.settings[i].strategy != WHOLE_DOCUMENT)
        if (other := next(queries, None)) is None:
            return note
        gain = points(forecast.gains[other], signed=True)
        return (
            f"{note} The best that asks about single spans is {outcomes.settings[other]}: {gain}."
        )

    @property
    def _seeds(self) -> int:
        """0 for a domain that is not answered from its own trials."""
        if not self.own:
            return 0
        domain = list(self.evidence.domains).index(self.own)
        return len(self.outcomes.sample(domain, self.forecast.best))
