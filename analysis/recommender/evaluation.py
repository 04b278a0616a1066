"""How good the advice is on domains that it has not seen.

Each seed is scored in turn, and has no say in any choice. Regret is against the plan that the
domain's own other seeds would have picked, so it can be below zero.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.axes import Plan
from analysis.errors import EvidenceError
from analysis.names import BASELINE
from analysis.recommender.caveats import FEWEST_DOMAINS
from analysis.recommender.constraints import allowed_plans
from analysis.recommender.evidence import Evidence
from analysis.recommender.files import KnownDomain
from analysis.recommender.messages import Question
from analysis.recommender.outcomes import Outcomes, seed_mean
from analysis.recommender.predictor import Predictor
from analysis.recommender.similarity import Subject
from analysis.statistics.estimates import Sample

HeldOut = Literal["domain", "corpus"]
HELD_OUT: tuple[HeldOut, ...] = ("domain", "corpus")

RECOMMENDER = "the recommender"
FIXED = {
    f"always {name}, m = {m}": {"strategy": name, "k": 50, "m": m}
    for name, m in (("random", "5"), (BASELINE, "5"), ("ment-ent", "5"), ("ment-ent", "all"))
}
_HINDSIGHT = "best in hindsight, on other seeds"


def evaluate(evidence: Evidence, question: Question, held_out: HeldOut) -> pd.DataFrame:
    """A row for each policy: its mean regret with a 95% interval, over the units held out.

    `lead` is how much less regret the recommender has, with the margin of that paired difference.
    `covered` is the share of domains whose gain lies in its interval, which is `width` wide.
    """
    domains = list(evidence.domains.values())
    units = np.array(
        [domain.corpus if held_out == "corpus" else domain.texts for domain in domains]
    )
    outcomes = evidence.curves.at(question.budget).comparable
    allowed = allowed_plans(outcomes, question)
    scored = np.flatnonzero(outcomes.reached[:, allowed].any(1)).tolist()
    if len(set(units[scored])) < FEWEST_DOMAINS or len(outcomes.seeds) < 2:
        raise EvidenceError(
            f"holding out a {held_out} needs two seeds, and at least {FEWEST_DOMAINS} whose trials "
            f"reach {question.budget}"
        )
    rows = pd.DataFrame(
        record | {"unit": units[index], "domain": index}
        for index in scored
        for record in _trials(outcomes, domains, index, units != units[index], allowed)
    )
    if rows.empty:
        raise EvidenceError("the domains have no plan in common")
    by_domain = rows.groupby(["policy", "unit", "domain"], sort=False).mean()
    records = []
    for policy, own in by_domain.groupby("policy", sort=False):
        means = own.groupby("unit").mean()
        regret, lead = (
            Sample(np.arange(len(means)), means[name].to_numpy()).estimate
            for name in ("regret", "lead")
        )
        records.append(
            {
                "policy": policy,
                **{"regret": regret.mean, "low": regret.low, "high": regret.high},
                **{"lead": lead.mean, "lead_margin": lead.margin()},
                **own[["covered", "width"]].mean(),
            }
        )
    return pd.DataFrame(records)


def _trials(
    outcomes: Outcomes,
    domains: Sequence[KnownDomain],
    domain: int,
    training: np.ndarray,
    allowed: np.ndarray,
) -> Iterator[dict[str, object]]:
    known = [other for other, used in zip(domains, training, strict=True) if used]
    own = outcomes.gain[domain]
    plans = {name: Plan.of(outcomes.plans[0].params | values) for name, values in FIXED.items()}
    fixed = {name: outcomes.plans.index(p) for name, p in plans.items() if p in outcomes.plans}
    for seed, scored in enumerate(own.T):
        others = seed_mean(np.delete(outcomes.gain, seed, axis=2))
        open_ = allowed & ~np.isnan(scored + others[domain]) & ~np.isnan(others[training]).all(0)
        if not open_.any():
            continue
        predictor = Predictor(known, outcomes.plans, others[training], open_)
        advice = predictor.predict(Subject.of(domains[domain]))
        choices: dict[str, Any] = {
            RECOMMENDER: advice.ranking[0],
            "best on average": predictor.predict(None).ranking[0],
            **{name: index for name, index in fixed.items() if open_[index]},
            _HINDSIGHT: np.where(open_, others[domain], -np.inf).argmax(),
            "best in hindsight, on all seeds": np.where(open_, seed_mean(own), -np.inf).argmax(),
        }
        error = advice.gains[choices[RECOMMENDER]] - seed_mean(own)[choices[RECOMMENDER]]
        interval = {"covered": float(abs(error) <= advice.margin), "width": 2 * advice.margin}
        for policy, choice in choices.items():
            yield {
                "policy": policy,
                "regret": scored[choices[_HINDSIGHT]] - scored[choice],
                "lead": scored[choices[RECOMMENDER]] - scored[choice],
                **(interval if policy == RECOMMENDER else {}),
            }
