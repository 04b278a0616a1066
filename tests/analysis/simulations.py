"""Experiments with a known truth, to count how often the statistics are wrong."""

import numpy as np
import pandas as pd

from analysis import penalty_matrix
from analysis.axes import Plan
from analysis.curves.budget import Budget
from analysis.curves.documents import RESAMPLES
from analysis.curves.effects import effects, not_clearly_less
from analysis.curves.plan import PlanCurves
from analysis.curves.standings import Comparison, Status
from analysis.statistics import Sample, less_luck, winners_luck


def covers_zero(estimate):
    return estimate.low <= 0 <= estimate.high


def seed_coverage(repeats, seeds):
    """Shares of intervals that hold the true mean: ours, and a percentile bootstrap's."""
    random = np.random.default_rng(1)
    hits = []
    for values in random.normal(size=(repeats, seeds)):
        low, high = np.quantile(random.choice(values, (500, seeds)).mean(axis=1), [0.025, 0.975])
        hits.append((covers_zero(Sample(np.arange(seeds), values).estimate), low <= 0 <= high))
    return np.mean(hits, axis=0)


def document_coverage(repeats, seeds, documents, spreads):
    """Coverage with documents resampled, and without. `spreads` is (seed, document, both)."""
    random = np.random.default_rng(2)
    weights = random.multinomial(documents, [1 / documents] * documents, RESAMPLES).T / documents
    hits = []
    for _ in range(repeats):
        shapes = ((seeds, 1), (1, documents), (seeds, documents))
        scores = sum(random.normal(0, *pair) for pair in zip(spreads, shapes, strict=True))
        values = scores.mean(axis=1)
        both = Sample(np.arange(seeds), values, scores @ weights - values[:, None], documents)
        hits.append([covers_zero(s.estimate) for s in (both, Sample(np.arange(seeds), values))])
    return np.mean(hits, axis=0)


def winner_coverage(repeats, seeds, truths):
    """Coverage of the chosen option's truth, ours and plain, then each estimate's bias."""
    random = np.random.default_rng(3)
    rows = []
    for _ in range(repeats):
        scores = np.array([random.normal(truth, 1, seeds) for truth in truths])
        samples, best = [Sample(np.arange(seeds), row) for row in scores], scores.mean(1).argmax()
        truth, plain = truths[best], samples[best].estimate
        leads = [
            (samples[best] - other).estimate for other in samples if other is not samples[best]
        ]
        winner = less_luck(plain, winners_luck(scores), leads)
        covered = (winner.low <= truth <= winner.high, plain.low <= truth <= plain.high)
        rows.append((*covered, winner.mean - truth, plain.mean - truth))
    return np.mean(rows, axis=0)


def _plans(truths, seeds, random, noise):
    """Plans of one cycle, from {(model, strategy): the true F1}. Some seeds are harder."""
    steps = np.tile([0.0, 1.0], (seeds, 1))
    hardness = random.normal(0, noise, (seeds, 1))
    return [
        PlanCurves(
            Plan.of({"model": model, "strategy": strategy, "k": 1, "m": None}),
            strategy,
            np.arange(seeds),
            {
                "cycle": steps,
                "spans": steps,
                "f1": truth + hardness + random.normal(0, noise, (seeds, 2)),
            },
        )
        for (model, strategy), truth in truths.items()
    ]


def false_claims(repeats, seeds, truths, noise=0.02):
    """How often the first plan, which is among the best, is called behind; any plan as good is;
    one of those is before the correction; and a plan over a point from the leader is about equal.
    """
    random, claims = np.random.default_rng(4), []
    for _ in range(repeats):
        plans = _plans({("m", str(n)): f1 for n, f1 in enumerate(truths)}, seeds, random, noise)
        ranked = Comparison(plans, Budget(1)).standings
        truth = {row: truths[int(row.curves.name)] for row in ranked}
        best = [row for row in ranked if truth[row] == truths[0]]
        far = [row for row in ranked if abs(truth[row] - truth[ranked[0]]) > 0.01]
        behind = [row.curves for row in best if row.status is Status.BEHIND]
        uncorrected = any(row.behind.p < 0.05 for row in best)
        equal = any(row.status is Status.EQUAL for row in far)
        claims.append((plans[0] in behind, bool(behind), uncorrected, equal))
    return np.mean(claims, axis=0)


def axis_claims(repeats, seeds, models, strategies):
    """From each value's true effect: how often the strategy's interval holds its true range, the
    strategy is said to matter most, and it merely has the larger range."""
    random, claims = np.random.default_rng(6), []
    truths = {
        (str(i), str(j)): 0.5 + model + strategy
        for i, model in enumerate(models)
        for j, strategy in enumerate(strategies)
    }
    for _ in range(repeats):
        plans = tuple(_plans(truths, seeds, random, 0.02))
        found = effects(Comparison(plans, Budget(1)))
        own = next(effect for effect in found if effect.axis.name == "strategy")
        first = own is found[0]
        covered = own.size.low <= np.ptp(strategies) <= own.size.high
        claims.append((covered, first and not not_clearly_less(found), first))
    return np.mean(claims, axis=0)


def false_wins(tests, seeds, paired):
    """The share of a penalty matrix's tests that one of two equal strategies wins."""
    index = pd.MultiIndex.from_product(
        [["a", "b"], range(seeds), range(1, tests + 1)], names=["strategy", "seed", "cycle"]
    )
    f1 = np.random.default_rng(5).normal(0.5, 0.02, len(index))
    table = index.to_frame(index=False).assign(domain="d", k=1, m="all", f1=f1)
    return penalty_matrix(table, paired=paired).matrix.sum()
