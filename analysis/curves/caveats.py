"""What a reader should know before trusting a comparison."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from analysis.axes import M, document_limit
from analysis.curves.budget import Budget
from analysis.curves.domain import Domain
from analysis.curves.plan import PlanCurves
from analysis.names import listed
from analysis.statistics.testing import ROUNDING
from coref.active.strategies import question_of

_HARDLY_MORE = 1.25
_SAME_SOURCE = 1e-3
_NAMED = 4


def caveats(domain: Domain, budget: Budget) -> list[str]:
    return [
        *domain.notes,
        *_unpaired_sources(domain.plans),
        *_slack_limits(domain.plans),
        *_short(domain.plans, budget),
        *_seeds(domain.plans),
    ]


def _slack_limits(plans: Sequence[PlanCurves]) -> Iterator[str]:
    """Of the strategies that ask about spans. Passages come from few documents by design."""
    asking = [curves for curves in plans if not question_of(curves.plan.strategy).by_passage]
    by_k: dict[int, dict[str, list[PlanCurves]]] = defaultdict(lambda: defaultdict(list))
    for curves in asking:
        by_k[curves.plan.k][curves.plan.m].append(curves)
    for k, by_m in sorted(by_k.items()):
        for m in M.sorted(by_m):
            if reason := _why_slack(k, m, by_m):
                yield f"At k = {k}, m = {m} hardly binds: {reason}."


def _why_slack(k: int, m: str, by_m: dict[str, list[PlanCurves]]) -> str | None:
    limit, loosest = document_limit(m), M.sorted(by_m)[-1]
    if limit == np.inf:
        return None
    if limit >= k:
        return "k spans cannot come from more than k documents"
    if m != loosest:
        opened = _documents_read(by_m[loosest], cycle=1)
        if not len(opened) or opened.mean() > _HARDLY_MORE * limit:
            return None
        return (
            f"with m = {loosest}, the first cycle opens only {opened.mean():.1f} documents on "
            "average"
        )
    last_cycle = max(int(curves.cycles.max()) for curves in by_m[m])
    opened = _documents_read(by_m[m], last_cycle)
    if last_cycle > 1 and len(opened) and opened.max() <= limit:
        return "no whole trial opened more documents than one cycle may"
    return None


def _documents_read(plans: Sequence[PlanCurves], cycle: int) -> np.ndarray:
    read = np.concatenate([curves.documents_read[curves.cycles == cycle] for curves in plans])
    return read[~np.isnan(read)]


def _short(plans: Sequence[PlanCurves], budget: Budget) -> Iterator[str]:
    if early := [curves for curves in plans if curves.ended_early(budget)]:
        yield (
            f"Curves end early for {_names(early)}. Each is ranked by its last F1, and is not "
            f"tested. Give --{budget.unit} to compare all plans at a smaller budget."
        )
    if unfilled := [curves for curves in plans if _is_unfilled(curves, budget)]:
        yield (
            f"k could not always be filled for {_names(unfilled)}. A trial that labelled less than "
            "the budget counts with its last F1."
        )


def _is_unfilled(curves: PlanCurves, budget: Budget) -> bool:
    """The last cycle is short anyway where the budget runs out within it."""
    asked = curves.cycles * curves.plan.k
    within = curves.cycles < curves.cycles[:, -1:]
    if budget.unit == "spans":
        within |= asked <= budget.amount
    return bool((within & (curves.spans < asked)).any())


def _seeds(plans: Sequence[PlanCurves]) -> Iterator[str]:
    if len({tuple(curves.seeds) for curves in plans}) > 1:
        yield (
            "Plans have unequal seeds. Each comparison uses the seeds that both plans have, and "
            "the ranks allow for easy seeds, so they may not follow the plain means."
        )
    if constant := [c for c in plans if len(c.seeds) > 1 and np.ptp(c.f1[:, -1]) < ROUNDING]:
        yield (
            f"Every seed gave the same final F1 for {_names(constant)}, "
            "so the seeds say nothing about its noise."
        )


def _unpaired_sources(plans: Sequence[PlanCurves]) -> Iterator[str]:
    first: dict[tuple[str, int], float] = {}
    for curves in plans:
        for seed, f1 in zip(curves.source.seeds, curves.source.values, strict=True):
            if abs(first.setdefault((curves.plan.model, seed), f1) - f1) > _SAME_SOURCE:
                yield (
                    f"Trials with seed {seed} differ in F1 at cycle 0, though the table gives them "
                    "one source model. They do not share a model and test set, so their "
                    "comparison is unsound."
                )
                return


def _names(plans: Sequence[PlanCurves]) -> str:
    return listed((curves.name for curves in plans), _NAMED)
