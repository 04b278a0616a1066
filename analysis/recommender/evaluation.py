"""How good the advice is on domains that it has not seen.

Each seed is scored in turn, and has no say in any choice. Regret is against the setting that the
domain's own other seeds would have picked, so it can be below zero.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.errors import EvidenceError
from analysis.names import BASELINE
from analysis.recommender.caveats import FEWEST_DOMAINS
from analysis.recommender.constraints import allowed_settings
from analysis.recommender.evidence import Evidence
from analysis.recommender.messages import Question
from analysis.recommender.outcomes import Outcomes, Setting, seed_mean
from analysis.recommender.predictor import Predictor
from analysis.recommender.similarity import Subject
from analysis.recommender.study import KnownDomain
from analysis.statistics.estimates import Sample

HeldOut = Literal["domain", "corpus"]
HELD_OUT: tuple[HeldOut, ...] = ("domain", "corpus")

RECOMMENDER = "the recommender"
FIXED = {f"always {name}": Setting(name, 50, "5") for name in ("random", BASELINE, "ment-ent")}
_HINDSIGHT = "best in hindsight, on other seeds"


def evaluate(evidence: Evidence, question: Question, held_out: HeldOut) -> pd.DataFrame:
    """A row for each policy: its mean regret with a 95% interval, over the units held out.

    `covered` is the share of domains whose gain lies in the recommender's interval.
    """
    domains = list(evidence.domains.values())
    units = np.array(
        [d.corpus for d in domains] if held_out == "corpus" else list(evidence.domains)
    )
    outcomes = evidence.curves.at(question.budget)
    if len(set(units)) < FEWEST_DOMAINS or len(outcomes.seeds) < 2:
        raise EvidenceError(
            f"holding out a {held_out} needs at least {FEWEST_DOMAINS} of them, and two seeds"
        )
    allowed = allowed_settings(outcomes, question)
    rows = pd.DataFrame(
        record | {"unit": unit, "domain": index}
        for index, unit in enumerate(units)
        for record in _trials(outcomes, domains, index, units != unit, allowed)
    )
    if rows.empty:
        raise EvidenceError("the domains have no setting in common")
    by_domain = rows.groupby(["policy", "unit", "domain"], sort=False).mean()
    records = []
    for policy, own in by_domain.groupby("policy", sort=False):
        regrets = own["regret"].groupby("unit").mean().to_numpy()
        estimate = Sample(np.arange(len(regrets)), regrets).estimate
        interval = {"regret": estimate.mean, "low": estimate.low, "high": estimate.high}
        records.append({"policy": policy, **interval, "covered": own["covered"].mean()})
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
    for seed, scored in enumerate(own.T):
        others = seed_mean(np.delete(outcomes.gain, seed, axis=2))
        open_ = allowed & ~np.isnan(scored + others[domain]) & ~np.isnan(others[training]).all(0)
        if not open_.any():
            continue
        predictor = Predictor(known, outcomes.settings, others[training], open_)
        advice = predictor.predict(Subject.of(domains[domain]))
        fixed = {n: outcomes.settings.index(s) for n, s in FIXED.items() if s in outcomes.settings}
        choices: dict[str, Any] = {
            RECOMMENDER: advice.ranking[0],
            "best on average": predictor.predict(None).ranking[0],
            **{name: index for name, index in fixed.items() if open_[index]},
            _HINDSIGHT: np.where(open_, others[domain], -np.inf).argmax(),
            "best in hindsight, on all seeds": np.where(open_, seed_mean(own), -np.inf).argmax(),
        }
        error = advice.gains[choices[RECOMMENDER]] - seed_mean(own)[choices[RECOMMENDER]]
        for policy, choice in choices.items():
            covered = float(abs(error) <= advice.margin) if policy == RECOMMENDER else np.nan
            regret = scored[choices[_HINDSIGHT]] - scored[choice]
            yield {"policy": policy, "regret": regret, "covered": covered}
