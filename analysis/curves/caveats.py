"""What a reader should know before trusting a comparison."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from analysis.axes import M, document_limit
from analysis.curves.budget import Budget
from analysis.curves.domain import DomainCurves
from analysis.curves.plan import FAR_SHORT, PlanCurves
from analysis.curves.standings import ABOUT_EQUAL, Comparison, Status
from analysis.names import counted, listed, points
from analysis.statistics import ROUNDING
from coref.active.strategies import question_of

_HARDLY_MORE = 1.25


def caveats(domain: DomainCurves, comparison: Comparison) -> list[str]:
    """A sentence or two for each reason to doubt the comparison of a domain's plans."""
    return [
        *domain.notes,
        *_unranked(domain.plans, comparison),
        *_unequal_starts(domain.plans),
        *_slack_limits(domain.plans),
        *_odd_trials(domain.plans, comparison.budget),
    ]


def _unranked(plans: Sequence[PlanCurves], comparison: Comparison) -> Iterator[str]:
    budget, leader = comparison.budget, comparison.leader
    if early := comparison.having(Status.EARLY):
        yield (
            f"Curves end early for {_names(each.curves for each in early)}, so they are not "
            f"ranked. Give --{budget.unit} to compare all plans at a smaller budget."
        )
    if further := [c for c in plans if FAR_SHORT * c.end(budget.unit) > budget.amount]:
        last = Budget(max(curves.end(budget.unit) for curves in further), budget.unit)
        yield f"Curves go on, as far as {last}, for {_names(further)}."
    if len({tuple(curves.seeds) for curves in plans}) > 1:
        lacking = _names(each.curves for each in comparison.having(Status.LACKS_SEEDS))
        yield (
            "Plans have unequal seeds. The ranked ones are all read on the same "
            f"{counted(len(leader.final), 'seed')}."
            + f" Not ranked, for lack of some of those: {lacking}."
            * bool(lacking)
        )
    ahead = [each.curves for each in comparison.unranked if (each.final - leader.final).mean > 0]
    if ahead:
        yield f"On the seeds that they share, the leader is behind the unranked {_names(ahead)}."


def _unequal_starts(plans: Sequence[PlanCurves]) -> Iterator[str]:
    """One model's scores differ by some tenths of a point between machines, which is harmless."""
    starts = defaultdict(list)
    for curves in plans:
        for seed, f1 in zip(curves.source.seeds, curves.source.values, strict=True):
            starts[curves.plan.model, seed].append(f1)
    gap, seed = max(((np.ptp(f1), seed) for (_, seed), f1 in starts.items()), default=(0, 0))
    if gap > ABOUT_EQUAL:
        yield (
            f"Trials with seed {seed} differ in F1 at cycle 0 by {points(gap)} points, though the "
            "table gives them one source model. They cannot share a model and a test set, so "
            "their comparison is unsound."
        )


def _slack_limits(plans: Sequence[PlanCurves]) -> Iterator[str]:
    """Only strategies that ask about spans count. Passages come from few documents by design."""
    by_k: dict[int, dict[str, list[PlanCurves]]] = defaultdict(lambda: defaultdict(list))
    for curves in plans:
        if not question_of(curves.plan.strategy).by_passage:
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
        return f"with m = {loosest}, a first cycle opens only {opened.mean():.1f} documents"
    last_cycle = max(int(curves["cycle"].max()) for curves in by_m[m])
    opened = _documents_read(by_m[m], last_cycle)
    if last_cycle > 1 and len(opened) and opened.max() <= limit:
        return "no whole trial opened more documents than one cycle may"
    return None


def _documents_read(plans: Sequence[PlanCurves], cycle: int) -> np.ndarray:
    read = np.concatenate([curves["documents_read"][curves["cycle"] == cycle] for curves in plans])
    return read[~np.isnan(read)]


def _odd_trials(plans: Sequence[PlanCurves], budget: Budget) -> Iterator[str]:
    if unfilled := [curves for curves in plans if _is_unfilled(curves, budget)]:
        yield (
            f"k could not always be filled for {_names(unfilled)}. A trial that labelled less than "
            "the budget counts with its last F1."
        )
    if constant := [c for c in plans if len(c.seeds) > 1 and np.ptp(c["f1"][:, -1]) < ROUNDING]:
        yield (
            f"Every seed gave the same final F1 for {_names(constant)}, "
            "so the seeds say nothing about its noise."
        )


def _is_unfilled(curves: PlanCurves, budget: Budget) -> bool:
    """Whether a cycle labelled fewer than k spans, other than a last one that the budget cut."""
    asked = curves["cycle"] * curves.plan.k
    within = curves["cycle"] < curves["cycle"][:, -1:]
    if budget.unit == "spans":
        within |= asked <= budget.amount
    return bool((within & (curves["spans"] < asked)).any())


def _names(plans: Iterable[PlanCurves]) -> str:
    return listed((curves.name for curves in plans), 4)
