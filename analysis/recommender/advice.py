"""Writes a situation up as the answer."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.curves.standings import Status
from analysis.recommender.caveats import Caveats
from analysis.recommender.decision import Decision
from analysis.recommender.forecasts import Forecast
from analysis.recommender.guidelines import IN_PLAIN_WORDS
from analysis.recommender.messages import (
    Advice,
    Alternative,
    CurvePoint,
    Neighbour,
    ProbeResult,
    UnderGuidelines,
)
from analysis.recommender.pilot import plan_pilot
from analysis.recommender.probe import hours_of
from analysis.recommender.rollback import advise_rollback
from analysis.recommender.similarity import Subject, distances
from analysis.recommender.situation import Situation
from analysis.recommender.wording import (
    Paths,
    annotate_command,
    predict_command,
    probe_command,
    work_of,
)

NEIGHBOURS = 3
CURVE_POINTS = 6
OUTLOOK_HOURS = (0, 0.5, 1, 2, 4, 8, 16)
_NOTABLE_GAIN = 0.005
"""A probe's labels are trained on if they should gain this much."""


def advice_for(situation: Situation, paths: Paths) -> Advice:
    question, evidence, forecast = situation.question, situation.basis.evidence, situation.forecast
    decision, caveats, profile = situation.decision, Caveats(situation), situation.profile
    choice, alternatives = situation.choice(decision), _alternatives(situation)
    subject = Subject(profile, question.singletons, question.entities)
    gaps = dict(
        zip(evidence.domains, distances(subject, [*evidence.domains.values()]), strict=True)
    )
    nearest = sorted(gaps, key=lambda name: (name != situation.domain, gaps[name]))
    rollback, untested = None, list(caveats.untested())
    if question.latency_ms:
        rollback, note = advise_rollback(evidence, nearest, question.latency_ms)
        untested.append(note)
    muc_gain = forecast.gain("muc_f1", *decision)
    ranked = [forecast.plans[plan] for plan in (decision.plan, *alternatives)]
    density = evidence.domains[nearest[0]].mentions_per_word
    wants_probe = not situation.domain and not situation.probe
    return Advice(
        **choice.model_dump(),
        work=_work(situation),
        command=_command(situation, paths),
        label_nothing=situation.labels_nothing,
        start_f1=round(forecast.at("f1", decision.plan, 0), 4),
        f1_interval=_rounded(forecast.f1_interval(*decision)),
        interval=_rounded(forecast.gain_interval(*decision)),
        muc_gain=None if math.isnan(muc_gain) else round(muc_gain, 4),
        gain_without_singletons=round(forecast.gain("f1_without_singletons", *decision), 4),
        stop_hours=caveats.stop_hours,
        stopping=caveats.stopping,
        guidelines=caveats.guidelines,
        other_guidelines=list(_under_other_guidelines(situation, paths)),
        outlook=list(_outlook(situation)),
        probe=_probe_result(situation),
        probe_command=probe_command(choice.source_model, question, paths) if wants_probe else None,
        latency_problem=untested[-1] if question.latency_ms and not rollback else None,
        confidence=caveats.confidence,
        reason=caveats.reason,
        domain=situation.domain,
        alternatives=list(alternatives.values()),
        similar_domains=[
            Neighbour(domain=name, distance=round(gaps[name], 2)) for name in nearest[:NEIGHBOURS]
        ],
        untested=untested,
        curve=[
            _point(forecast, Decision(decision.plan, amount))
            for amount in np.linspace(0, decision.amount, CURVE_POINTS + 1)
        ],
        rollback=rollback,
        model=situation.basis.described(choice.source_model),
        profile={"documents": profile.documents, "words": profile.words, **profile.features},
        pilot=plan_pilot(
            ranked, choice.spans, profile, density, question.singletons, question.costs
        ),
    )


def _work(situation: Situation) -> str:
    choice = situation.choice(situation.decision)
    if not situation.labels_nothing:
        return work_of(choice)
    if situation.probe and choice.expected_gain >= _NOTABLE_GAIN:
        return f"Label nothing more: train {choice.source_model} on the probe, and use that."
    more = " more" * bool(situation.probe)
    return f"Label nothing{more}: use the source model {choice.source_model} as it is."


def _command(situation: Situation, paths: Paths) -> str:
    choice = situation.choice(situation.decision)
    if situation.labels_nothing and choice.expected_gain < _NOTABLE_GAIN:
        return predict_command(choice.source_model, paths)
    return annotate_command(choice, situation.question, paths, bool(situation.probe))


def _alternatives(situation: Situation) -> dict[int, Alternative]:
    """Each strategy's and source's best, and the ties, given what the advised plan spends."""
    decider, (leader, amount), plans = (
        situation.decider,
        situation.decision,
        situation.forecast.plans,
    )
    amount = situation.question.budget.amount if situation.labels_nothing else amount
    decisions = [Decision(plan, min(amount, decider.limit(plan))) for plan in range(len(plans))]
    decisions.sort(key=lambda each: (each.plan != leader, -situation.forecast.at("f1", *each)))
    found, shown = {}, set()
    for rank, decision in enumerate(decisions):
        plan, status = plans[decision.plan], situation.standings[decision.plan]
        is_new = (plan.model, plan.strategy) not in shown
        shown.add((plan.model, plan.strategy))
        if rank == 0 and len(plans) > 1 and not situation.labels_nothing:
            continue
        if is_new or rank < 4 or (rank < 12 and status is not Status.BEHIND):
            found[decision.plan] = Alternative(
                **situation.choice(decision).model_dump(),
                tied=status is not Status.BEHIND,
                standing=status.value,
            )
    return found


def _under_other_guidelines(situation: Situation, paths: Paths) -> Iterator[UnderGuidelines]:
    sources = situation.basis.sources
    if situation.domain or len(set(sources.values())) == 1:
        return
    for name in sources:
        if name != situation.guidelines:
            other = situation.under(name)
            choice = other.choice(other.decision)
            yield UnderGuidelines(
                guidelines=name,
                marks=IN_PLAIN_WORDS[name],
                start_f1=round(other.forecast.at("f1", other.decision.plan, 0), 4),
                command=_command(other, paths),
                **choice.model_dump(include={"source_model", "expected_f1", "hours"}),
            )


def _outlook(situation: Situation) -> Iterator[CurvePoint]:
    """It ends with the text or the evidence."""
    decider = replace(situation.by_hours, price=0.0, spent=0.0)
    last = max(map(decider.limit, range(len(decider.forecast.plans))))
    for hours in sorted({min(hours, last) for hours in OUTLOOK_HOURS}):
        point = _point(decider.forecast, decider.decide(hours))
        yield point.model_copy(update={"hours": round(hours, 2)})


def _point(forecast: Forecast, decision: Decision) -> CurvePoint:
    low, high = _rounded(forecast.gain_interval(*decision))
    return CurvePoint(
        spans=round(forecast.at("spans", *decision), 1),
        hours=round(forecast.at("hours", *decision), 3),
        gain=round(forecast.gain("f1", *decision), 4),
        low=low,
        high=high,
        f1=round(forecast.at("f1", *decision), 4),
        f1_interval=_rounded(forecast.f1_interval(*decision)),
    )


def _probe_result(situation: Situation) -> ProbeResult | None:
    if not (probe := situation.probe):
        return None
    return ProbeResult(
        mentions=probe.mentions,
        hours=round(hours_of(probe, situation.question.costs), 2),
        f1={name: own.under(situation.singletons)[0] for name, own in probe.scores.items()},
    )


def _rounded(interval: tuple[float, float]) -> tuple[float, float]:
    return round(interval[0], 4), round(interval[1], 4)
