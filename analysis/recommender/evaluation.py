"""How good the advice is on corpora that it has not seen.

Each corpus is left out in turn, and everything is fitted on the others. Each seed is scored in
turn, and has no say in any choice. Regret is against the plan that the domain's other seeds would
have picked, so it can be below zero.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.curves.plan import PlanCurves
from analysis.errors import EvidenceError
from analysis.recommender.caveats import FEWEST_CORPORA
from analysis.recommender.decision import Decision, Target
from analysis.recommender.evidence import Evidence
from analysis.recommender.forecast import KnownCorpora, Spending
from analysis.recommender.messages import AdviceRequest
from analysis.statistics import Sample, interval_columns

RECOMMENDER = "the recommender"
WITH_PROBE = "the recommender, with a probe"
FIXED = "the other corpora's best plan, for the whole budget"
NO_LABELS = "no labels"
_MEASURES = ["f1", "spent", "gain_error", "f1_error", "width", "covered"]


def evaluate(evidence: Evidence, request: AdviceRequest) -> pd.DataFrame:
    """A row for each policy: means over corpora, and a 95% interval for its regret.

    The errors are absolute. `covered` is the share of trials whose F1 lies in the advice's 90%
    interval, which is `width` wide. Without a probe, the forecast is the other corpora's mean.
    """
    corpora = KnownCorpora(evidence, request).corpora
    if len(corpora) < FEWEST_CORPORA:
        raise EvidenceError(f"leaving out a corpus needs at least {FEWEST_CORPORA} of them")
    records = [
        record | {"corpus": corpus}
        for corpus, domains in corpora.items()
        for others in [KnownCorpora(evidence, request, left_out=[corpus])]
        for domain in domains
        for record in _trials(evidence, request, others, domain)
    ]
    if not records:
        raise EvidenceError("measuring regret needs trials with two seeds")
    by_corpus = pd.DataFrame(records).groupby(["policy", "corpus"], sort=False).mean()
    return pd.DataFrame(
        {
            "policy": policy,
            **interval_columns(
                "regret", Sample(np.arange(len(own)), own["regret"].to_numpy()).estimate
            ),
            **own[_MEASURES].mean(),
            "corpora": len(own),
        }
        for policy, own in by_corpus.groupby("policy", sort=False)
    )


def _trials(
    evidence: Evidence, request: AdviceRequest, others: KnownCorpora, domain: str
) -> Iterator[dict[str, Any]]:
    """What each policy scores on each seed. A probe is charged for, but its labels are not used."""
    known, budget = evidence.domains[domain], request.budget
    ran = {curves.plan: curves for curves in evidence.plans(domain, request)}
    declared = evidence.fitting_plans(domain, request)[0]
    asked = request.model_copy(update={"singletons": known.singletons})
    fold = others if known.singletons else KnownCorpora(evidence, asked, [known.corpus])

    def score(curves: PlanCurves, seed: int, amount: float) -> float:
        return float(curves.on(np.array([seed])).along("f1", budget.unit, np.array([amount]))[0, 0])

    for seed in declared.seeds.tolist() if len(declared.seeds) > 1 else ():
        rivals = [c for c in Spending([*ran.values()], request).allowed if seed in c.seeds]
        unseen = [c.on(c.seeds[c.seeds != seed]) for c in rivals if len(c.seeds) > 1]
        best = Spending(unseen, request).at(budget.amount).leader.curves.plan
        results = {NO_LABELS: {"f1": score(declared, seed, 0), "spent": 0.0}}
        probes = {RECOMMENDER: None} | (
            {WITH_PROBE: known.probes[seed]} if seed in known.probes else {}
        )
        for policy, probe in probes.items():
            target = Target(
                evidence, known.profile, known.language, [declared.plan.model], probe=probe
            )
            decision = Decision(asked, target, fold)
            amount, curves = decision.amount, ran.get(decision.comparison.leader.curves.plan)
            if curves is None or seed not in curves.seeds:
                continue
            expected, f1 = decision.point(amount), score(curves, seed, amount)
            low, high = expected.f1_interval
            results[policy] = {
                "f1": score(curves, seed, max(amount - decision.spending.spent, 0)),
                "spent": max(amount, decision.spending.spent),
                "gain_error": abs(expected.gain - (f1 - score(curves, seed, 0))),
                "f1_error": abs(expected.f1 - f1),
                "width": high - low,
                "covered": float(low <= f1 <= high),
            }
            if not probe:
                fixed = ran[decision.spending.at(budget.amount).leader.curves.plan]
                results[FIXED] = {"f1": score(fixed, seed, budget.amount), "spent": budget.amount}
        for policy in (RECOMMENDER, WITH_PROBE, FIXED, NO_LABELS):
            if result := results.get(policy):
                regret = score(ran[best], seed, budget.amount) - result["f1"]
                yield result | {"policy": policy, "regret": regret}
