"""Made-up results with known truths, for tests and benchmarks. They are findings about nothing."""

import itertools
import json

import numpy as np
import pandas as pd

from coref.metrics import f1_scores

GAINS = {"ment-ent": 0.12, "random-ment": 0.06, "random": 0.01, "whole-doc": 0.04}


def curves(results, **columns):
    """A table from {strategy: one list of F1 a seed}, whose first value is cycle 0."""
    rows = [
        {
            "domain": "d",
            "strategy": strategy,
            "k": 10,
            "m": "5",
            "seed": seed,
            "cycle": cycle,
            "f1": f1,
        }
        for strategy, seeds in results.items()
        for seed, curve in enumerate(seeds)
        for cycle, f1 in enumerate(curve)
    ]
    return pd.DataFrame(rows).assign(**columns)


def document_counts(qualities, sizes):
    """[documents, 16] counts whose precision and recall are each document's quality."""
    return np.tile(np.stack([qualities * sizes, sizes], axis=-1), 8)


def sweep(
    domains=("news", "novels"),
    gains=GAINS,
    ks=(50,),
    ms=("5",),
    seeds=3,
    cycles=6,
    documents=0,
    noise=0.006,
):
    """Every column of a real sweep. With `documents`, seeds share a test set of that size."""
    random = np.random.default_rng(0)
    rows = []
    for domain in domains:
        sizes = random.integers(20, 60, documents).astype(float)
        hardness = random.normal(0, 0.04, documents)
        sources = 0.4 + random.normal(0, 0 if documents else 0.015, seeds)
        for (strategy, gain), k, m, seed in itertools.product(gains.items(), ks, ms, range(seeds)):
            opened = 1 if strategy == "whole-doc" else k // 2 if m == "all" else int(m)
            shares = np.random.default_rng(list(strategy.encode())).dirichlet([3] * 4)
            for cycle in range(cycles + 1):
                progress = (1 - np.exp(-2.5 * cycle / cycles)) * (1 - 0.3 / opened) / 0.92
                f1 = sources[seed] + gain * progress + (cycle > 0) * random.normal(0, noise)
                spans = cycle * k
                row = {
                    "domain": domain,
                    "strategy": strategy,
                    "k": k,
                    "m": m,
                    "seed": seed,
                    "cycle": cycle,
                }
                if documents:
                    qualities = f1 + hardness + (cycle > 0) * random.normal(0, noise, documents)
                    counts = document_counts(qualities, sizes).round(3)
                    f1 = float(f1_scores(counts.sum(axis=0))["f1"])
                    row["document_counts"] = json.dumps(counts.tolist())
                picked = np.round(shares * spans).astype(int)
                rows.append(
                    row
                    | {
                        "spans": spans,
                        "documents_read": cycle * opened,
                        "words_read": cycle * opened * 600,
                        "f1": f1,
                        "f1_without_singletons": 0.3 + f1 / 2,
                        "muc_f1": 0.2 + f1 / 4,
                        "ceiling_f1": 0.6,
                        "picked_non_mention": picked[0],
                        "picked_pronoun": picked[1],
                        "picked_singleton": picked[2],
                        "picked_linked": picked[3],
                    }
                )
    return pd.DataFrame(rows)


def grid(
    sources=(("ontogum-icoref", 0.0), ("default-c2f", -0.04)),
    recipes=(("adapt", 1.0), ("threshold", 0.3)),
    gains=(("ment-ent", 0.12), ("badge", 0.11), ("core-set", 0.09)),
    seeds=5,
    noise=0.006,
    seed=0,
):
    """A source moves its curves and its ceiling, and a recipe scales the strategies' gains."""
    random = np.random.default_rng(seed)
    hardness = random.normal(0, 0.015, seeds)
    rows = [
        {
            **{"domain": "d", "model": model, "fine_tuning": recipe, "strategy": strategy},
            **{"k": 50, "m": "5", "seed": number, "cycle": cycle, "spans": 50 * cycle},
            **{"words_read": 3000 * cycle, "ceiling_f1": 0.7 + offset},
            "f1": 0.4
            + offset
            + hardness[number]
            + scale * gain * (cycle / 3) ** 0.5
            + (cycle > 0) * random.normal(0, noise),
        }
        for (model, offset), (recipe, scale), (strategy, gain), number, cycle in itertools.product(
            sources, recipes, gains, range(seeds), range(4)
        )
    ]
    table = pd.DataFrame(rows)
    return table.assign(muc_f1=0.2 + table.f1 / 4, f1_without_singletons=0.3 + table.f1 / 2)


def online(seeds=3):
    """`icoref` gains with r up to 8, and pays for it in latency."""
    random = np.random.default_rng(0)
    systems = [
        ("offline", 0, 0.63, np.nan, 700, 700),
        ("naive-c2f", 0, 0.62, 0.66, 650, 900),
        ("icoref", 0, 0.57, 0.61, 20, 30),
        ("icoref", 2, 0.58, 0.615, 32, 60),
        ("icoref", 4, 0.595, 0.62, 41, 110),
        ("icoref", 8, 0.61, 0.625, 55, 220),
        ("icoref", 16, 0.60, 0.62, 70, 400),
    ]
    return pd.DataFrame(
        {
            "domain": "novels",
            "system": system,
            "rollback": rollback,
            "seed": seed,
            "train_mask": "masked",
            "inference_mask": "masked",
            "final_f1": final + random.normal(0, 0.001),
            "running_f1": running + random.normal(0, 0.001),
            "wait_ms": wait,
            "latency_p95_ms": p95,
            "rollback_rate": 1 / rollback if rollback else 0,
        }
        for system, rollback, final, running, wait, p95 in systems
        for seed in range(seeds)
    )
