"""The report's speed and its statistics' error rates, on made-up tables with a known truth.

Run from the repository's root: python -m benchmarks.report speed|coverage
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from coref.active.strategies import DEFAULT_STRATEGIES
from tests.analysis import simulations, synthetic

REPEATS = 2000


def speed() -> None:
    large = synthetic.sweep(
        domains=[f"domain-{number}" for number in range(13)],
        gains={name: 0.12 - 0.015 * rank for rank, name in enumerate(DEFAULT_STRATEGIES)},
        ks=(10, 20, 50),
        ms=("1", "5", "all"),
        seeds=6,
        cycles=17,
        documents=10,
    )
    _time("tiny sweep", synthetic.sweep(documents=10))
    _time("13 domains, 72 plans", large.drop(columns="document_counts"))
    _time("the same, with counts for 10 documents", large)


def _time(name: str, table: pd.DataFrame) -> None:
    """The whole command, in one new process: imports, reading the file, and writing the report."""
    one_process = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.csv")
        table.to_csv(path, index=False)
        command = [Path(sys.executable).with_name("corefsweep"), "report", path, "-o", folder]
        started = sum(os.times()[2:4])
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=one_process)
        print(f"{name}: {len(table):,} rows, {sum(os.times()[2:4]) - started:.1f} CPU-seconds")


def coverage() -> None:
    for seeds in (3, 5):
        ours, percentile = simulations.seed_coverage(REPEATS, seeds)
        print(f"{seeds} seeds: covers {ours:.1%}; percentile bootstrap {percentile:.1%}")
    for spreads in ((1, 3, 2), (1, 0, 2), (0.2, 3, 0.5)):
        ours, plain = simulations.document_coverage(REPEATS, 5, 10, spreads)
        print(f"10 documents, spreads {spreads}: covers {ours:.1%}; seeds alone {plain:.1%}")
    for name, truths in {
        "8 equal": [0] * 8,
        "24 equal": [0] * 24,
        "1 of 8 far ahead": [4] + [0] * 7,
    }.items():
        ours, plain, bias, plain_bias = simulations.winner_coverage(REPEATS, 5, truths)
        print(f"winner of {name}: covers {ours:.1%}, bias {bias:+.2f} sd; ", end="")
        print(f"plain {plain:.1%}, {plain_bias:+.2f} sd")
    for name, truths in {"8 equal": [0.5] * 8, "4 equal, 20 worse": [0.5] * 4 + [0.4] * 20}.items():
        one, some, plain, _ = simulations.false_claims(REPEATS, 5, truths)
        print(f"{name}: a given best plan is called behind {one:.1%}; ", end="")
        print(f"any is {some:.1%}; uncorrected {plain:.1%}")
    *_, equal = simulations.false_claims(REPEATS, 5, [0.5, 0.4899], noise=0.004)
    print(f"a plan just over a point behind is called about equal: {equal:.1%}")
    for size in (0, 0.02):
        covered, most, larger = simulations.axis_claims(REPEATS, 5, [0, size], [0] * 4 + [size] * 4)
        print(f"8 strategies and 2 models, both {size} apart: covers {covered:.1%}; ", end="")
        print(f"the strategy mattered most {most:.1%}; has the larger range {larger:.1%}")
    for paired in (True, False):
        print(f"penalty wins of equals, {paired=}: {simulations.false_wins(20_000, 5, paired):.1%}")


if __name__ == "__main__":
    parts = {"speed": speed, "coverage": coverage}
    for part in sys.argv[1:] or parts:
        parts[part]()
