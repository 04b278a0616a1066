"""Does `head` over a frozen encoder rank strategies as the paper's protocol does?

    python -m benchmarks.protocol FOLDER [--pool-words N] [--epochs N]

Each trial picks its labels under `head`. Its final labels are then fitted again as in the paper,
with every layer of MiniLM trained. With fewer than the paper's 50 epochs, the learning rates rise
in proportion. There is no early stopping.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.small_source import kept, points, small_source
from coref.active.evaluator import Evaluator
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.settings import PAPER_FINE_TUNING, FineTuning, TrialSettings
from coref.threads import use_one_thread

STRATEGIES = ("random", "ment-ent", "clust-ent", "joint-ent")


def shortened(epochs: int) -> FineTuning:
    paper = PAPER_FINE_TUNING.training
    names = ("learning_rate", "linker_learning_rate", "encoder_learning_rate")
    rates = {name: getattr(paper, name) * paper.epochs / epochs for name in names}
    training = paper.model_copy(update={"epochs": epochs, "patience": None, **rates})
    return FineTuning(method="gradient", training=training)


def trial(size: argparse.Namespace, strategy: str, seed: int) -> dict[str, float]:
    split = load_corpus(size.domain).split(seed, pool_words=size.pool_words)
    split = split.scored_on(size.documents, 0)
    simulation = Simulation(small_source(size.folder, size.source_words), split)
    settings = TrialSettings(strategy=strategy, seed=seed)
    records = list(simulation.run(settings))
    started = time.process_time()
    paper = settings.model_copy(update={"fine_tuning": shortened(size.epochs)})
    evaluator = Evaluator(split.evaluation, split.singletons)
    scores = evaluator.score(simulation.rebuild(paper, records).predict(evaluator.texts))
    return {
        "source": records[0].evaluation.scores["f1"],
        "head": records[-1].evaluation.scores["f1"],
        "paper": scores.scores["f1"],
        "seconds": time.process_time() - started,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--domain", default="friends")
    sizes = {"source-words": 40_000, "pool-words": 4000, "documents": 30, "epochs": 6, "seeds": 3}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    use_one_thread()
    key = {name: value for name, value in vars(size).items() if name not in ("folder", "seeds")}
    trials = [
        [
            kept(size.folder, [key, name, seed], partial(trial, size, name, seed))
            for name in STRATEGIES
        ]
        for seed in range(size.seeds)
    ]
    source, head, paper, seconds = (
        np.array([[each[column] for each in row] for row in trials])  # [seeds, strategies]
        for column in ("source", "head", "paper", "seconds")
    )
    print("| Strategy | `head` | Rank | Every layer trained | Rank | Difference |")
    print("|---" * 6 + "|")
    ranks = [stats.rankdata(-scores.mean(0), "min") for scores in (head, paper)]
    for at, name in enumerate(STRATEGIES):
        print(
            f"| `{name}` | {points(head[:, at])} | {ranks[0][at]} | {points(paper[:, at])} "
            f"| {ranks[1][at]} | {points(paper[:, at] - head[:, at])} |"
        )
    within = np.mean([stats.kendalltau(*pair).statistic for pair in zip(head, paper, strict=True)])
    print(f"\nThe source model scores {100 * source.mean():.1f}.")
    print(f"Kendall's tau: {stats.kendalltau(*ranks).statistic:.2f} of the means, ", end="")
    print(f"{within:.2f} within a seed.\nA refit takes {seconds.mean():.0f} CPU-seconds.")


if __name__ == "__main__":
    main()
