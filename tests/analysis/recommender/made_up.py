"""Evidence whose true gains are known."""

import numpy as np
import pandas as pd

from analysis.recommender.files import (
    ONLINE_COLUMNS,
    TRIAL_COLUMNS,
    EvidenceFile,
    KnownDomain,
    SourceModel,
    columns_of,
)
from analysis.recommender.profile import FEATURES, Profile

MODEL = SourceModel(hash="made-up", encoder="none", train_mask="full")


def domain(name, place=0.0, corpus=None, data=None):
    """`place` is its position along one axis of the profile."""
    features = dict.fromkeys(FEATURES, 0.1) | {"dialogue_rate": place}
    return KnownDomain(
        corpus=corpus or name,
        data=data or name,
        texts=name,
        singletons=True,
        entities="all",
        mentions_per_word=0.2,
        pool_words=10_000,
        profile=Profile(documents=10, words=10_000, features=features, embedding=(place, 0.0)),
    )


def trial(name, strategy, seed, gain, k=50, m="5", budget=100):
    """A straight line from 0.4, at ten words read a span. Without singletons it gains half."""
    for cycle in range(budget // k + 1):
        spans = cycle * k
        rise = gain * spans / budget
        place = (name, strategy, k, m, seed, cycle, budget)
        yield (*place, spans, cycle, 10 * spans, 0.4 + rise, 0.4 + rise / 2)


def evidence_file(domains, gains, noise=0.0, seeds=5, random=None, name="made-up", **fields):
    """`gains` maps (domain, strategy) to the true gain at the end."""
    random = random or np.random.default_rng(0)
    options = {key: fields.pop(key) for key in ("k", "m", "budget") if key in fields}
    rows = [
        row
        for (where, strategy), gain in gains.items()
        for seed in range(seeds)
        for row in trial(where, strategy, seed, gain + noise * random.normal(), **options)
    ]
    parts = {
        "sweep": name,
        "spec": {},
        "model": MODEL,
        "method": {"version": 1},
        "domains": domains,
        "trials": columns_of(pd.DataFrame(rows, columns=TRIAL_COLUMNS), TRIAL_COLUMNS),
        "online": {column: [] for column in ONLINE_COLUMNS},
    }
    return EvidenceFile(**parts | fields)
