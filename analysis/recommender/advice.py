"""Writes a decision up as the answer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.curves.standings import Status
from analysis.frontier import best_rollback, systems
from analysis.names import STRATEGY_SUMMARIES, points
from analysis.recommender import caveats, wording
from analysis.recommender.decision import Decision
from analysis.recommender.evidence import FAMILY_MEMBERS
from analysis.recommender.files import EvidenceFile, SourceModel
from analysis.recommender.messages import (
    Advice,
    Alternative,
    CurvePoint,
    Neighbour,
    ProbeResult,
    Rollback,
    UnderGuidelines,
)
from analysis.recommender.probe import hours_of
from analysis.recommender.profile import distances
from analysis.statistics import ALPHA
from analysis.tables.layouts import ONLINE
from analysis.tables.tidy import tidy
from coref.models.cards import CARDS
from coref.models.store import read_model

NEIGHBOURS = 3
CURVE_POINTS = 6
OUTLOOK = {"hours": (0, 0.5, 1, 2, 4, 8, 16), "spans": (0, 100, 200, 400, 800, 1600, 3200)}


def advice_for(decision: Decision, paths: wording.Paths, files: Sequence[EvidenceFile]) -> Advice:
    """The whole answer. `files` are searched for evidence on rollback."""
    request, target, plan = decision.request, decision.target, decision.plan
    known, leader = target.evidence.domains, decision.comparison.leader
    gaps = dict(
        zip(known, distances(target.profile, [d.profile for d in known.values()]), strict=True)
    )
    nearest = sorted(gaps, key=lambda name: (name != target.domain, gaps[name]))
    rollback, on_rollback = None, None
    if request.latency_ms:
        rollback, on_rollback = _rollback(files, target.evidence.model, nearest, request.latency_ms)
    amounts = np.linspace(0, decision.amount, CURVE_POINTS + 1)
    curve = [decision.point(amount, leader.curves) for amount in amounts]
    muc_gain, unscored = (
        round(decision.comparison.rise(name), 4) if decision.amount else 0.0
        for name in ("muc_f1", "f1_without_singletons")
    )
    outdated, (stop_hours, stopping) = caveats.outdated(decision), wording.stopping(decision)
    return Advice(
        **plan.model_dump(),
        verdict=wording.verdict(decision),
        command=wording.command(decision, paths),
        work=wording.work(decision),
        label_nothing=decision.labels_nothing,
        start_f1=round(decision.start_f1, 4),
        f1_interval=curve[-1].f1_interval,
        interval=(curve[-1].low, curve[-1].high),
        muc_gain=None if math.isnan(muc_gain) else muc_gain,
        gain_without_singletons=plan.expected_gain if request.singletons is False else unscored,
        curve=curve,
        outlook=list(_outlook(decision)),
        stop_hours=stop_hours,
        stopping=stopping,
        language=target.language,
        guidelines=wording.guidelines(decision),
        other_guidelines=list(_under_other_guidelines(decision, paths)),
        alternatives=list(_alternatives(decision)),
        probe=_probe_result(decision),
        probe_command=None
        if target.domain or target.probe
        else wording.probe_command(decision, paths),
        confidence=caveats.confidence(decision),
        reason=caveats.reason(decision),
        outdated=outdated,
        untested=[*caveats.untested(decision), *filter(None, [outdated, on_rollback])],
        rollback=rollback,
        latency_problem=None if rollback else on_rollback,
        domain=target.domain,
        similar_domains=[
            Neighbour(domain=n, distance=round(gaps[n], 2)) for n in nearest[:NEIGHBOURS]
        ],
        model=_described(plan.source_model, target.evidence.model),
        profile=target.profile.model_dump(include={"documents", "words"}) | target.profile.features,
    )


def _outlook(decision: Decision) -> Iterator[CurvePoint]:
    """The advice at the user's budget, and at others up to the end of the text or the evidence."""
    budget, spending = decision.request.budget, decision.spending
    others = (round(min(amount, spending.limit), 2) for amount in OUTLOOK[budget.unit])
    for amount in sorted(
        {budget.amount, *(each for each in others if not 0 < each < spending.spent)}
    ):
        point = decision.point(spending.advised(amount) if amount else 0)
        yield point.model_copy(update={budget.unit: amount})


def _alternatives(decision: Decision) -> Iterator[Alternative]:
    """Each strategy's and source's best plan, and the first of those that are not shown behind."""
    shown = set()
    for place, standing in enumerate(decision.comparison.standings):
        plan, status = standing.curves.plan, standing.status
        is_new, is_tied = (plan.model, plan.strategy) not in shown, status is not Status.BEHIND
        shown.add((plan.model, plan.strategy))
        is_advised = status is Status.LEADS and decision.amount
        if status is Status.LACKS_SEEDS or is_advised:
            continue
        if is_new or place < 4 or (place < 12 and is_tied):
            yield Alternative(
                **decision.expected(standing).model_dump(),
                summary=STRATEGY_SUMMARIES.get(plan.strategy.partition("(")[0], plan.strategy),
                tied=is_tied,
                standing=status.replace("seeds", "domains") if decision.corpora else status.value,
            )


def _under_other_guidelines(decision: Decision, paths: wording.Paths) -> Iterator[UnderGuidelines]:
    """The advice had the team declared each of the others. A probe shows the guidelines itself."""
    for source in (
        [] if decision.target.domain or decision.probe_counts else decision.target.sources
    ):
        if source != decision.source and source in FAMILY_MEMBERS:
            rules = CARDS[source].guidelines
            declared = {"entities": rules.entities, "singletons": rules.singletons}
            same_scores = rules.singletons == decision.singletons
            other = Decision(
                decision.request.model_copy(update=declared),
                replace(decision.target, sources=[source], probe=None),
                decision.corpora if same_scores else None,
            )
            yield UnderGuidelines(
                guidelines=rules.name,
                marks=wording.MARKS[rules.name],
                start_f1=round(other.start_f1, 4),
                command=wording.command(other, paths),
                **other.plan.model_dump(include={"source_model", "expected_f1", "hours"}),
            )


def _probe_result(decision: Decision) -> ProbeResult | None:
    if not (probe := decision.target.probe):
        return None
    f1 = {name: own.under(decision.singletons)[0] for name, own in probe.scores.items()}
    why = "The probe does not move that forecast."
    if decision.probe_counts:
        why = (
            "A probe's score is noisy, and is from short passages. So the forecast goes by how the "
            "known corpora's probes compared with their whole test documents."
        )
    return ProbeResult(
        mentions=probe.mentions,
        hours=round(hours_of(probe, decision.request.costs), 2),
        f1=f1,
        explanation=f"The source model scores {points(f1[decision.source])} on your probe, and is "
        f"expected to score {points(decision.start_f1)} on your documents. {why}",
    )


def _described(source: str, in_evidence: SourceModel) -> SourceModel:
    """The advised source model, with the hash that it has today."""
    if source not in CARDS:
        return in_evidence
    return in_evidence.model_copy(update={"hash": read_model(source).fingerprint, "name": source})


def _rollback(
    files: Sequence[EvidenceFile], model: SourceModel, nearest: Sequence[str], budget_ms: float
) -> tuple[Rollback | None, str]:
    """The best rollback on the nearest domain that measured any, and a sentence of caution.

    It is from the files of this model, or else of its encoder, and the last that has that domain.
    """
    fitting = [f for f in files if f.online.get("domain") and f.model.encoder == model.encoder]
    if not fitting:
        return None, "There is no evidence on rollback for this model's encoder."
    fitting = [file for file in fitting if file.model == model] or fitting
    measured = {str(name): file for file in fitting for name in file.online["domain"]}
    domain = next(name for name in [*nearest, *measured] if name in measured)
    file = measured[domain]
    table = tidy(file.online_table(), ONLINE)
    candidates = systems(table[table["domain"] == domain])
    if not (best := best_rollback(candidates, budget_ms)):
        quickest = min(system.latency_ms for system in candidates)
        return None, (
            f"No interval met your latency budget of {budget_ms:g} ms: on "
            f"{wording.domain_title(domain)}, the quickest took {quickest:.0f} ms a sentence."
        )
    rollback = Rollback(
        interval=best.system.rollback,
        latency_p95_ms=round(best.system.latency_ms, 1),
        final_f1_gain=round(float(np.nan_to_num(best.over_no_rollback.mean)), 4),
        measured_on=domain,
        model=file.model,
    )
    other = " with another source model," * (file.model != model)
    unsure = bool(best.system.rollback) and not best.adjusted_p < ALPHA
    return rollback, (
        f"Rollback was measured on {wording.domain_title(domain)},{other} on the sweep's hardware "
        "and not yours." + " Its lead over no rollback is within the noise." * unsure
    )
