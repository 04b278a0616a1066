"""Answers questions from the evidence of one source model."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ValidationError

from analysis.names import UNCONSTRAINED, listed
from analysis.recommender.caveats import Case, doubts_about_budget, doubts_about_text
from analysis.recommender.constraints import allowed_plans, fits_a_cycle
from analysis.recommender.evidence import Evidence, all_evidence
from analysis.recommender.files import texts_hash
from analysis.recommender.forecasts import (
    Forecast,
    at_own_level,
    from_other_domains,
    from_own_trials,
    mean_gain,
)
from analysis.recommender.messages import Advice, Alternative, CurvePoint, Neighbour, Question
from analysis.recommender.outcomes import Outcomes
from analysis.recommender.pilot import plan_pilot
from analysis.recommender.profile import Profile, profile
from analysis.recommender.rollback import advise_rollback
from analysis.recommender.similarity import Subject, distances
from coref.document import Text
from coref.errors import SettingsError
from coref.models.store import read_model

if TYPE_CHECKING:
    from coref.models.model import Model

logger = logging.getLogger(__name__)

ALTERNATIVES = 8
TIES = 12
NEIGHBOURS = 3
CURVE_POINTS = 6


def recommend(
    texts: Sequence[str] | None = None,
    *,
    domain: str | None = None,
    model: str | Path = "default",
    **question: Any,
) -> Advice:
    """Advice for unlabelled texts, or for a swept domain by name.

    The other keywords are the fields of `Question`, as in the body of `POST /v1/recommend`.
    """
    if (texts is None) == (domain is None):
        raise SettingsError("give `texts` or `domain`, and not both")
    asked, adviser = ask(**question), Adviser(model)
    if texts is None:
        return adviser.about_domain(str(domain), asked)
    return adviser.about_texts([texts] if isinstance(texts, str) else texts, asked)


def ask(**fields: Any) -> Question:
    """A question from keywords, of which those that are None keep their default."""
    try:
        return Question(**{name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        raise SettingsError(": ".join([*map(str, problem["loc"]), message])) from None


class Adviser:
    def __init__(self, model: str | Path = "default") -> None:
        self._saved = read_model(model)
        self.evidence = Evidence(all_evidence(), self._saved.fingerprint)
        if own := self.evidence.left_out:
            logger.warning("not pooled, being of another model or method: %s", listed(own))

    @cached_property
    def _model(self) -> Model:
        return self._saved.load()

    def about_domain(self, name: str, question: Question) -> Advice:
        name = self.evidence.find(name)
        return self._advise(self.evidence.domains[name].profile, name, question)

    def about_texts(self, texts: Sequence[str | Text], question: Question) -> Advice:
        """The documents of a swept domain are recognised."""
        if texts and all(isinstance(text, Text) for text in texts):
            given = texts_hash(text for text in texts if isinstance(text, Text))
            for name, known in self.evidence.domains.items():
                if known.texts == given:
                    return self.about_domain(name, question)
        return self._advise(profile(self._model, texts), None, question)

    def _advise(self, profile: Profile, name: str | None, question: Question) -> Advice:
        evidence, budget = self.evidence, question.budget
        names, domains = list(evidence.domains), list(evidence.domains.values())
        outcomes = evidence.curves.at(budget, question.singletons)
        allowed = allowed_plans(outcomes, question)
        subject = Subject(profile, question.singletons, question.entities)
        own = None
        if name and fits_a_cycle(outcomes)[allowed].any():
            own = self._best_swept(name, outcomes.reached[:, allowed])
        if own:
            name, doubts, forecast = own, [], from_own_trials(outcomes, names.index(own), allowed)
        else:
            outcomes = outcomes.comparable
            doubts = doubts_about_budget(outcomes, allowed, budget)
            if name:
                doubts = doubts or [f"the trials on {name} do not cover this budget"]
            else:
                doubts += doubts_about_text(profile, evidence)
            forecast = from_other_domains(outcomes, domains, None if doubts else subject, allowed)
            if name:
                forecast = at_own_level(forecast, outcomes, names.index(name))

        gaps = dict(zip(names, distances(subject, domains).tolist(), strict=True))
        nearest = sorted(names, key=lambda known: (known != name, gaps[known]))
        case = Case(evidence, question, outcomes, forecast, profile, own, nearest[0], doubts)
        rollback, untested = None, list(case.untested())
        if question.latency_ms:
            rollback, note = advise_rollback(evidence, nearest, question.latency_ms)
            untested.append(note)
        choice = _choice(outcomes, forecast, forecast.best)
        density = domains[names.index(nearest[0])].mentions_per_word
        ranked = [outcomes.plans[index] for index in forecast.ranking]
        return Advice(
            **choice,
            interval=(round(forecast.interval[0], 4), round(forecast.interval[1], 4)),
            confidence=case.confidence,
            reason=case.reason,
            domain=own,
            alternatives=[
                Alternative(**_choice(outcomes, forecast, index), tied=index in forecast.tied)
                for index in _alternatives(outcomes, forecast)
            ],
            similar_domains=[
                Neighbour(domain=known, distance=round(gaps[known], 2))
                for known in nearest[:NEIGHBOURS]
            ],
            untested=untested,
            curve=list(self._curve(question, forecast, outcomes)),
            rollback=rollback,
            model=evidence.model,
            profile={"documents": profile.documents, "words": profile.words, **profile.features},
            pilot=plan_pilot(
                ranked, choice["spans"], profile, density, question.singletons, budget.costs
            ),
        )

    def _best_swept(self, name: str, reached: np.ndarray) -> str | None:
        """The domain itself if it reached the budget, or else another sweep of the same texts."""
        domains = self.evidence.domains
        covered = compress(domains, map(any, reached))
        fitting = [other for other in covered if domains[other].texts == domains[name].texts]
        return name if name in fitting else next(reversed(fitting), None)

    def _curve(
        self, question: Question, forecast: Forecast, final: Outcomes
    ) -> Iterator[CurvePoint]:
        """The interval is the last point's, in proportion to the gain so far."""
        budget, best = question.budget, forecast.best
        budget = budget.times(min(1.0, forecast.expected(final.progress, best)))
        end, (low, high) = float(forecast.gains[best]), forecast.interval
        correction = end - mean_gain(final, forecast)
        yield CurvePoint(spans=0, hours=0, gain=0, low=0, high=0)
        for share in np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS:
            outcomes = self.evidence.curves.at(budget.times(share), question.singletons)
            outcomes = outcomes.only_where(final)
            gain = mean_gain(outcomes, forecast) + share * correction
            scale = max(share, min(abs(gain / end), 1.0) if end else 0.0)
            yield CurvePoint(
                spans=round(forecast.expected(outcomes.spans, best), 1),
                hours=round(forecast.expected(outcomes.hours, best), 3),
                gain=round(gain, 4),
                low=round(gain + scale * (low - end), 4),
                high=round(gain + scale * (high - end), 4),
            )


def _alternatives(outcomes: Outcomes, forecast: Forecast) -> list[int]:
    """The runners-up, the leading ties, and each other strategy's best."""
    best_of: dict[str, int] = {}
    for index in forecast.ranking:
        best_of.setdefault(outcomes.plans[index].strategy, index)
    shown = {
        *forecast.ranking[:4],
        *(forecast.tied & {*forecast.ranking[:TIES]}),
        *list(best_of.values())[:ALTERNATIVES],
    }
    return [index for index in forecast.ranking[1:] if index in shown] or [forecast.best]


def _choice(outcomes: Outcomes, forecast: Forecast, index: int) -> dict[str, Any]:
    plan = outcomes.plans[index]
    return {
        "strategy": plan.strategy,
        "k": plan.k,
        "m": plan.m if plan.m == UNCONSTRAINED else int(plan.m),
        "expected_gain": round(float(forecast.gains[index]), 4),
        "spans": round(forecast.expected(outcomes.spans, index)),
        "hours": round(forecast.expected(outcomes.hours, index), 2),
    }
