"""Evidence whose true gains are known."""

import numpy as np
import pandas as pd

from analysis.recommender.evidence import Evidence
from analysis.recommender.files import (
    ONLINE_COLUMNS,
    TRIAL_COLUMNS,
    EvidenceFile,
    KnownDomain,
    ProbeScores,
    ScoredProbe,
    SourceModel,
    columns_of,
)
from analysis.recommender.profile import FEATURES, Profile

MODEL = SourceModel(hash="made-up", encoder="none", train_mask="full")


def pooled(*files):
    return Evidence(files, "mine")


def domain(name, corpus=None, data=None, entities="all", probes=None):
    features = dict.fromkeys(FEATURES, 0.1)
    return KnownDomain(
        corpus=corpus or name,
        data=data or name,
        texts=name,
        singletons=True,
        entities=entities,
        mentions_per_word=0.2,
        pool_words=10_000,
        profile=Profile(documents=10, words=10_000, features=features, embedding=(0.0, 0.0)),
        probes=probes or {},
    )


def probe(mentions=60, **scores):
    """A probe on which each named source has the given score, before learning and after."""
    pairs = {
        name: ProbeScores(with_singletons=(f1, f1), without_singletons=(f1, f1))
        for name, f1 in scores.items()
    }
    return ScoredProbe(words=400, mentions=mentions, scores=pairs, learned=pairs)


def trial(name, strategy, seed, gain, k=50, m="5", budget=100, start=0.4):
    """A straight line from `start`, at ten words read a span. Without singletons it gains half."""
    for cycle in range(budget // k + 1):
        spans = cycle * k
        rise = gain * spans / budget
        place = (name, strategy, k, m, seed, cycle, budget)
        yield (*place, spans, cycle, 10 * spans, start + rise, start + rise / 2)


def evidence_file(domains, gains, noise=0.0, seeds=5, random=None, name="made-up", **fields):
    """`gains` maps (domain, strategy) to the true gain at the end. `starts` is by domain."""
    random = random or np.random.default_rng(0)
    options = {key: fields.pop(key) for key in ("k", "m", "budget") if key in fields}
    starts = fields.pop("starts", {})
    rows = [
        row
        for (where, strategy), gain in gains.items()
        for seed in range(seeds)
        for row in trial(
            where,
            strategy,
            seed,
            gain + noise * random.normal(),
            start=starts.get(where, 0.4),
            **options,
        )
    ]
    parts = {
        "sweep": name,
        "spec": {"fine_tuning": {"method": "head"}},
        "model": MODEL,
        "method": {"version": 1, "fine_tuning": {"method": "head"}},
        "domains": domains,
        "trials": columns_of(pd.DataFrame(rows, columns=TRIAL_COLUMNS), TRIAL_COLUMNS),
        "online": {column: [] for column in ONLINE_COLUMNS},
    }
    return EvidenceFile(**parts | fields)
