"""Experiments with a known truth, to count how often the statistics are wrong."""

import numpy as np
import pandas as pd

from analysis import penalty_matrix
from analysis.curves.documents import RESAMPLES
from analysis.curves.domain import Setting
from analysis.curves.option import Option
from analysis.curves.standings import standings
from analysis.statistics.estimates import Sample
from analysis.statistics.selection import pick_winner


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
        samples = [Sample(np.arange(seeds), random.normal(truth, 1, seeds)) for truth in truths]
        winner = pick_winner(samples, samples)
        truth, plain = truths[winner.index], samples[winner.index].estimate
        covered = (winner.low <= truth <= winner.high, plain.low <= truth <= plain.high)
        rows.append((*covered, winner.held_out - truth, winner.observed - truth))
    return np.mean(rows, axis=0)


def false_claims(repeats, seeds, strategies):
    """How often any of several equal strategies is called behind: with Holm, and without."""
    random = np.random.default_rng(4)
    steps = np.tile([0, 1], (seeds, 1))
    shared = dict.fromkeys(("cycles", "spans", "documents_read", "words_read", "kinds"), steps)
    shared |= {"seeds": np.arange(seeds), "ceiling": np.ones(seeds), "f1_without_singletons": steps}
    claims = []
    for curves in random.normal(0.5, 0.02, (repeats, strategies, seeds, 2)):
        options = tuple(
            Option(str(number), 1, "all", f1=f1, shifts=None, test_documents=0, **shared)
            for number, f1 in enumerate(curves)
        )
        [rows] = standings([Setting(1, "all", options)])
        claims.append((any(not row.tied for row in rows), any(row.behind.p < 0.05 for row in rows)))
    return np.mean(claims, axis=0)


def false_wins(tests, seeds, paired):
    """The share of a penalty matrix's tests that one of two equal strategies wins."""
    index = pd.MultiIndex.from_product(
        [["a", "b"], range(seeds), range(1, tests + 1)], names=["strategy", "seed", "cycle"]
    )
    f1 = np.random.default_rng(5).normal(0.5, 0.02, len(index))
    table = index.to_frame(index=False).assign(domain="d", k=1, m="all", f1=f1)
    return penalty_matrix(table, paired=paired).matrix.sum()
