"""Speed, growth and memory of `ontonotes-rules` on LitBank, on one thread, in CPU-seconds.

python -m benchmarks.speed [rates] [trials] [growth] [long]
"""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from coref.active.learner import Learner
from coref.active.simulation import Simulation
from coref.active.strategies.uncertainty import binary_entropy, deciding_scores, joint_entropy
from coref.corpora import Split, load_corpus
from coref.document import Text
from coref.models import compiled
from coref.models.linker import NEW
from coref.models.model import Model
from coref.models.store import read_model
from coref.settings import TrialSettings
from tests.coref.models import plain

NO_LABELS = np.zeros((0, 3), dtype=int)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time of the repeats."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def operations(work: Callable[[], object], most_entities: int) -> int:
    """Floating-point operations in matrix products, in torch and in the compiled loops."""
    total = 0

    class Counter(TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            nonlocal total
            result = function(*arguments, **(keywords or {}))
            if function.__name__ in ("linear", "matmul", "addmm_"):
                left = arguments[function.__name__ == "addmm_"]
                total += 2 * result.numel() * left.shape[-1]
            return result

    def count_pairs(weights: compiled.Weights, antecedents: np.ndarray, ranks: np.ndarray) -> None:
        nonlocal total
        entities = np.concatenate([[0], np.cumsum(antecedents == NEW)])
        total += 2 * weights.pair.size * int(entities.clip(max=most_entities)[ranks].sum())

    link, entropies = compiled.link, compiled.cluster_entropies

    def counted_link(weights, *others):
        antecedents, probabilities = link(weights, *others)
        count_pairs(weights, antecedents, np.arange(len(antecedents)))
        return antecedents, probabilities

    def counted_entropies(weights, held, asked, alone, gates, entity):
        count_pairs(weights, np.where(entity == np.arange(len(entity)), NEW, entity), asked.rank)
        return entropies(weights, held, asked, alone, gates, entity)

    with (
        Counter(),
        patch.multiple(compiled, link=counted_link, cluster_entropies=counted_entropies),
    ):
        work()
    return total


def rates(model: Model, split: Split) -> None:
    texts = [document.text for document in split.pool]
    words = sum(len(text.words) for text in texts)
    matrix = torch.randn(1024, 1024)
    peak = 2 * 1024**3 / seconds(lambda: matrix @ matrix, repeats=20)
    learner = Learner(model, texts)
    learner.score(model, NO_LABELS).entropies(0, np.arange(1))  # Loads the compiled loops.
    # A span scorer that is not the source's is not served from the cache of shortlists.
    uncached = read_model("ontonotes-rules").load()

    def score(strategy: str, scorer: Model) -> None:
        pool = learner.score(scorer, NO_LABELS)
        if strategy == "ment-ent":
            binary_entropy(pool.mention_probability)
        else:
            joint_entropy(pool.mention_probability, pool.cluster_entropy)

    def pick(scorer: Model) -> None:
        deciding_scores(learner.score(scorer, NO_LABELS), joint_entropy, 50, TrialSettings())

    tasks: dict[str, Callable[[Model], object]] = {
        "ment-ent": partial(score, "ment-ent"),
        "joint-ent": pick,
        "joint-ent, every span": partial(score, "joint-ent"),
        "predicting": lambda scorer: learner.predict(scorer, texts),
    }
    sample, spans = texts[0], []
    finding = seconds(lambda: spans.extend(plain.candidates(model, sample)))
    links = plain.icoref(model, spans)[0]
    plain_seconds = {
        "ment-ent": finding,
        "joint-ent": finding + seconds(lambda: plain.icoref(model, spans, links)),
        "predicting": finding + seconds(lambda: plain.icoref(model, spans)),
    }
    same = plain.clusters(spans, links) == sorted(*model.predict([sample]))
    print(f"Matrix multiply: {peak / 1e9:.0f} GFLOP/s. Same clusters as the plain version: {same}.")
    print(
        "\n| Task | Cached | Words/s | Plain | Ratio | Share of matrix rate |\n" + "|---" * 6 + "|"
    )
    for name, task in tasks.items():
        slow = len(sample.words) / plain_seconds[name.partition(",")[0]]
        for cached, scorer in (("shortlists", model), ("features", uncached)):
            if name == "joint-ent, every span" and scorer is uncached:
                continue
            taken = seconds(partial(task, scorer))
            share = operations(partial(task, scorer), model.settings.max_entities) / taken / peak
            rate = words / taken
            figures = f"{rate:,.0f} | {slow:.0f} | {rate / slow:,.0f} | {share:.0%}"
            print(f"| {name} | {cached} | {figures} |")


def trial_seconds(model: Model, split: Split, strategy: str) -> float:
    """On a new `Simulation`, so with cycle 0 and the source's scores, which later cells share."""
    return seconds(lambda: list(Simulation(model, split).run(TrialSettings(strategy=strategy))))


def trials(model: Model, split: Split) -> None:
    trial_seconds(model, split, "ment-ent")  # Fills the caches.
    for strategy in ("ment-ent", "joint-ent"):
        print(f"A trial of {strategy}: {trial_seconds(model, split, strategy):.1f} s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")


def growth(model: Model, split: Split) -> None:
    for size in (8, 80):
        learner = Learner(model, [document.text for document in split.pool[:size]])
        learner.score(model, NO_LABELS)
        scoring = seconds(lambda one=learner: one.score(model, NO_LABELS).cluster_entropy)
        trial = trial_seconds(model, replace(split, pool=split.pool[:size]), "ment-ent")
        print(
            f"{size} documents: cluster entropies {scoring:.2f} s, a ment-ent trial {trial:.1f} s"
        )


def long(model: Model, split: Split) -> None:
    """Documents joined into one, with their own cached features, so that none is encoded."""
    stored = model.features
    for words in (10_000, 100_000):
        parts = list(islice(cycle(split.pool), round(words / 2100)))
        text = Text("long", tuple(chain.from_iterable(part.sentences for part in parts)))
        features = torch.cat([stored(part) for part in parts])
        model.features = Fixed(features, stored.device)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = megabytes("VmRSS")
        taken = seconds(lambda one=text: model.resolve([model.shortlists(one)]))
        extra = megabytes("VmHWM") - before
        print(f"One document of {len(text.words):,} words: {taken:.1f} s, {extra:.0f} MB more")
    model.features = stored


class Fixed:
    def __init__(self, features: torch.Tensor, device: torch.device) -> None:
        self.features, self.device = features, device

    def __call__(self, text: Text) -> torch.Tensor:
        return self.features


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def main() -> None:
    torch.set_num_threads(1)
    model, split = read_model("ontonotes-rules").load(), load_corpus("litbank").split(seed=0)
    model.features.fill([*split.pool, *split.evaluation])
    parts = {"trials": trials, "rates": rates, "growth": growth, "long": long}
    with torch.no_grad():
        for name in sys.argv[1:] or parts:
            parts[name](model, split)


if __name__ == "__main__":
    main()
