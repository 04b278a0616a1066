"""What labels buy on the development corpora, by each recipe and by choosing passages.

python -m benchmarks.labels FOLDER [TABLE ...]    trials are kept in FOLDER, and not run again
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.trials import FAR, NEAR, Trials
from coref.threads import use_one_thread

Measure = Callable[[str, int], float]
"""From a corpus and a seed to a fraction."""
Rows = Iterator[tuple[str, Measure]]

ONE_BATCH = {"k": 100_000, "m": None}
"""The hours end the only cycle. A cycle starts from the source, so earlier ones would not count."""


def f1(trials: Trials, cycle: int = -1, **plan: object) -> Measure:
    def measure(corpus: str, seed: int) -> float:
        return trials.records(corpus, seed=seed, **plan)[cycle].evaluation.scores["f1"]

    return measure


def _random(trials: Trials, recipe: str, hours: float, cycle: int = -1) -> Measure:
    plan = {"strategy": "random-passages", "fine_tuning": {"method": recipe}, "hours": hours}
    return f1(trials, cycle, **ONE_BATCH, **plan)


def head(trials: Trials) -> Rows:
    yield "No labels", _random(trials, "head", 0.25, cycle=0)
    for label, hours in (("15 minutes", 0.25), ("1 hour", 1), ("4 hours", 4)):
        yield f"`head`, {label}", _random(trials, "head", hours)
    yield "`adapt`, 4 hours", _random(trials, "adapt", 4)
    yield "The ceiling", lambda corpus, seed: trials.ceiling(corpus)


def encoder(trials: Trials) -> Rows:
    low_rank, frozen = _random(trials, "encoder", 4), _random(trials, "head", 4)
    yield "`encoder`, 4 hours", low_rank
    yield "Its lead over `head`", partial(_difference, low_rank, frozen)


def passages(trials: Trials) -> Rows:
    """At one hour. Each seed has three quarters of the pool, so that `passages` varies too."""
    chosen, drawn = (
        f1(trials, share=0.75, strategy=strategy, hours=1, **ONE_BATCH)
        for strategy in ("passages", "random-passages")
    )
    yield "`random-passages`", drawn
    yield "`passages`", chosen
    yield "Its lead", partial(_difference, chosen, drawn)


def _difference(one: Measure, other: Measure, corpus: str, seed: int) -> float:
    return one(corpus, seed) - other(corpus, seed)


TABLES = {
    "head": (head, (*FAR, *NEAR), range(3)),
    "encoder": (encoder, FAR[:3], range(3)),
    "passages": (passages, FAR, range(10, 18)),  # The strategy was chosen on other seeds.
}


def main(folder: str, *names: str) -> None:
    """The last column has the half-width of the mean's 95% interval over seeds."""
    use_one_thread()
    for name in names or TABLES:
        table, corpora, seeds = TABLES[name]
        rows = list(table(Trials(Path(folder))))
        points = 100 * np.array(
            [[[m(c, seed) for _, m in rows] for seed in seeds] for c in corpora]
        )
        print(f"\n| F1 | `{'` | `'.join(corpora)}` | Mean |\n{'|---' * (len(corpora) + 2)}|")
        for (label, _), own in zip(rows, points.transpose(2, 0, 1), strict=True):
            half = stats.t.ppf(0.975, len(seeds) - 1) * stats.sem(own.mean(0))
            mean = f"{own.mean():z.1f}" + f" ± {half:.1f}" * bool(half > 1e-9)
            cells = " | ".join(f"{value:z.1f}" for value in own.mean(1))
            print(f"| {label} | {cells} | {mean} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
