"""How good the advice is on domains that it has not seen.

Each seed is scored in turn, and has no say in any choice. Regret is against the plan that the
domain's own other seeds would have picked, so it can be below zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.errors import EvidenceError
from analysis.recommender.caveats import FEWEST_DOMAINS
from analysis.recommender.decision import Decider, allowed_plans
from analysis.recommender.evidence import Evidence
from analysis.recommender.guidelines import declared_source, guidelines_of, guidelines_of_source
from analysis.recommender.messages import Question
from analysis.recommender.outcomes import Case, Outcomes, known_mean, read_at
from analysis.recommender.probe import best_source, hours_of
from analysis.recommender.transfer import Transfer
from analysis.statistics.estimates import Sample

HeldOut = Literal["domain", "corpus"]
HELD_OUT: tuple[HeldOut, ...] = ("domain", "corpus")

RECOMMENDER = "the recommender"
WITH_PROBE = "the recommender, with a probe"
FIXED = "the best fixed plan"
RIVAL_MODEL = "ontogum-icoref"
RIVAL = f"the best plan from `{RIVAL_MODEL}`"
NO_LABELS = "no labels"
HINDSIGHT = "best in hindsight, on other seeds"


def evaluate(
    evidence: Evidence, question: Question, held_out: HeldOut, rival: Evidence | None = None
) -> pd.DataFrame:
    """A row for each group of targets and each policy: means over domains, with 95% intervals.

    `lead` is how much more F1 the recommender has, with the margin of that paired difference.
    `covered` is the share of trials whose F1 lies in its interval, which is `width` wide. `rival`
    is the evidence of another source model, whose best plan on each domain is a policy too.
    """
    rows = pd.DataFrame(_Trials(evidence, question, held_out, rival).records())
    by_domain = rows.groupby(["policy", "domain"], sort=False).mean().reset_index()
    groups = {"all": by_domain}
    if by_domain["sibling"].nunique() > 1:
        groups["sibling source"] = by_domain[by_domain["sibling"] > 0]
        groups["no sibling source"] = by_domain[by_domain["sibling"] == 0]
    records = []
    for targets, group in groups.items():
        for policy, own in group.groupby("policy", sort=False):
            regret, lead = (
                Sample(np.arange(len(own)), own[name].to_numpy()).estimate
                for name in ("regret", "lead")
            )
            records.append(
                {
                    "policy": policy,
                    **{"regret": regret.mean, "low": regret.low, "high": regret.high},
                    **{"lead": lead.mean, "lead_margin": lead.margin()},
                    **own[["covered", "width", "f1", "spent"]].mean(),
                    **{"targets": targets, "domains": len(own)},
                }
            )
    return pd.DataFrame(records)


@dataclass(frozen=True)
class _Trials:
    evidence: Evidence
    question: Question
    held_out: HeldOut
    rival: Evidence | None

    def records(self) -> Iterator[dict[str, Any]]:
        domains, outcomes = self.evidence.domains, self._outcomes
        units = {n: d.corpus if self.held_out == "corpus" else d.texts for n, d in domains.items()}
        if len(set(units.values())) < FEWEST_DOMAINS or len(outcomes.seeds) < 2:
            raise EvidenceError(
                f"holding out a {self.held_out} needs two seeds, and at least {FEWEST_DOMAINS}"
            )
        for unit in dict.fromkeys(units.values()):
            others = np.array([units[case.domain] != unit for case in outcomes.cases])
            for name in (name for name in units if units[name] == unit):
                fitted = self._fitted(others, None if domains[name].singletons else False)
                for seed in range(len(outcomes.seeds)):
                    yield from self._policies(fitted, name, seed)

    def _fitted(self, cases: np.ndarray, singletons: bool | None) -> dict[str, Transfer]:
        question, domains = self.question, self.evidence.domains
        seen = self.evidence.curves.along(question.budget.unit, question.costs, singletons)
        seen = seen.of_cases(cases)
        fitted = {RECOMMENDER: Transfer(seen, domains, False, singletons)}
        if any(domains[case.domain].probes for case in seen.cases):
            fitted[WITH_PROBE] = Transfer(seen, domains, True, singletons)
        return fitted

    @cached_property
    def _outcomes(self) -> Outcomes:
        return self.evidence.curves.along(self.question.budget.unit, self.question.costs, None)

    @cached_property
    def _final(self) -> np.ndarray:
        """[cases, plans, seeds], with NaN for plans that may not be advised."""
        outcomes = self._outcomes
        f1 = read_at(outcomes.budgets, outcomes.curves["f1"], self.question.budget.amount)
        return np.where(allowed_plans(outcomes.plans, self.question)[:, None], f1, np.nan)

    def _policies(
        self, fitted: dict[str, Transfer], name: str, seed: int
    ) -> Iterator[dict[str, Any]]:
        outcomes, budget = self._outcomes, self.question.budget.amount
        own = np.array([case.domain == name for case in outcomes.cases])
        advised = {
            policy: self._advised(known, name, seed, policy) for policy, known in fitted.items()
        }
        if not (first := advised[RECOMMENDER]):
            return
        scored, others = self._final[own][..., seed], np.delete(self._final[own], seed, axis=2)
        merits = np.nan_to_num(known_mean(others, 2) + 0 * scored, nan=-np.inf)
        best = scored.flat[merits.argmax()]
        plain = {
            FIXED: self._fixed.get(name, np.full(seed + 1, np.nan))[seed],
            RIVAL: self._rivals.get((name, outcomes.seeds[seed]), np.nan),
            HINDSIGHT: best,
        }
        results = {policy: result for policy, result in advised.items() if result}
        results |= {policy: {"f1": f1, "spent": budget} for policy, f1 in plain.items()}
        results[NO_LABELS] = {"f1": first["start"], "spent": 0}
        for policy, result in results.items():
            if not np.isnan(f1 := result["f1"]):
                place = {"policy": policy, "domain": name, "sibling": first["sibling"]}
                yield result | place | {"regret": best - f1, "lead": first["f1"] - f1}

    def _advised(self, known: Transfer, name: str, seed: int, policy: str) -> dict[str, Any]:
        """What following the advice scores. A probe is paid for, but its labels are not used."""
        outcomes, question, domain = self._outcomes, self.question, self.evidence.domains[name]
        source = declared_source(domain, [c.source for c in outcomes.cases if c.domain == name])
        spent, scores = 0.0, tuple[float, ...]()
        if policy == WITH_PROBE:
            if not (probe := domain.probes.get(int(outcomes.seeds[seed]))):
                return {}
            declared = declared_source(domain, list(probe.scores)) or ""
            source = best_source(probe, declared, domain.singletons)
            scores = probe.scores[source].under(domain.singletons)
            spent = hours_of(probe, question.costs) if question.hours else probe.mentions
        if (case := Case(name, source or "")) not in outcomes.cases:
            return {}
        curves = outcomes.curves["f1"][outcomes.cases.index(case), :, seed]
        allowed = known.common & ~np.isnan(curves[:, 0])
        if not allowed.any():
            return {}
        allowed[allowed] = allowed_plans(list(compress(outcomes.plans, allowed)), question)
        guidelines = guidelines_of_source(
            case.source, guidelines_of(domain.entities, domain.singletons)
        )
        forecast = known.forecast(case.source, guidelines, allowed, scores)
        decider = Decider(forecast, question.price(question.budget.unit), spent=spent)
        plan, amount = decider.decide(question.budget.amount)
        f1 = float(read_at(outcomes.budgets, curves[allowed][plan], amount - spent))
        low, high = forecast.f1_interval(plan, amount)
        return {
            **{"f1": f1, "spent": amount, "covered": float(low <= f1 <= high), "width": high - low},
            **{"start": curves[allowed][plan, 0], "sibling": case in self.evidence.curves.siblings},
        }

    @cached_property
    def _fixed(self) -> dict[str, np.ndarray]:
        """Each domain's F1 by seed under one kind of source and one plan, chosen in hindsight."""
        candidates: dict[tuple[str, int], dict[str, np.ndarray]] = {}
        for case, plan in np.argwhere(~np.isnan(self._final).all(2)).tolist():
            name, source = self._outcomes.cases[case]
            kind = guidelines_of_source(source, source)
            candidates.setdefault((kind, plan), {})[name] = self._final[case, plan]
        return max(candidates.values(), key=lambda f1: (len(f1), sum(map(np.nanmean, f1.values()))))

    @cached_property
    def _rivals(self) -> dict[tuple[str, int], float]:
        """By domain and seed. Its plan is chosen in hindsight, for each domain."""
        if self.rival is None:
            return {}
        budget = self.question.budget
        outcomes = self.rival.curves.along(budget.unit, self.question.costs, None)
        final = read_at(outcomes.budgets, outcomes.curves["f1"], budget.amount)
        best = np.nanargmax(known_mean(final, 2), axis=1)
        return {
            (case.domain, seed): f1
            for case, own, plan in zip(outcomes.cases, final, best, strict=True)
            for seed, f1 in zip(outcomes.seeds.tolist(), own[plan], strict=True)
        }
