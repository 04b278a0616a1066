"""What 300 labels buy, and what the gain is made of: k = 50, m = 5, five seeds.

python benchmarks/labels.py [DOMAIN:dev|test ...]
"""

import sys

import numpy as np
import torch

from coref.active.evaluator import Evaluator
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.models.shortlists import ShortlistCache
from coref.models.store import read_model
from coref.settings import FineTuning, TrialSettings

RUNS = ("litbank:dev", "friends:dev", "gum-voyage:dev", "litbank:test")
COLUMNS = ("Source", "First cycle", "Worst first cycle", "300 spans", "Threshold only", "Links add")


def main() -> None:
    torch.set_num_threads(1)
    source = read_model().load()
    shortlists = ShortlistCache(source)
    print(f"| Domain | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for run in sys.argv[1:] or RUNS:
        domain, _, part = run.partition(":")
        corpus, rows = load_corpus(domain), []
        for seed in range(5):
            split = corpus.split(seed, "test" if part == "test" else "dev")
            simulation = Simulation(source, split)
            settings = TrialSettings(strategy="ment-ent", k=50, m=5, spans=300, seed=seed)
            records = list(simulation.run(settings))
            control = settings.model_copy(update={"fine_tuning": FineTuning(method="threshold")})
            *_, controlled = simulation.run(control)
            # The same labels and the same mentions, but the source model's linker.
            unlinked = simulation.rebuild(settings, records)
            unlinked.linker = source.linker
            evaluator = Evaluator(split.evaluation, split.singletons)
            without_links = evaluator.score(unlinked.resolve([*map(shortlists, evaluator.texts)]))
            evaluations = [r.evaluation for r in (*records[:2], records[-1], controlled)]
            rows.append([100 * e.scores["f1"] for e in (*evaluations, without_links)])
        start, first, last, threshold, unlinked_f1 = np.array(rows).T
        cells = [
            f"{start.mean():.1f}",
            f"{(first - start).mean():+.1f}",
            f"{(first - start).min():+.1f}",
            *(spread(gain) for gain in (last - start, threshold - start, last - unlinked_f1)),
        ]
        print(f"| {domain}, {part} | {' | '.join(cells)} |", flush=True)


def spread(values: np.ndarray) -> str:
    return f"{values.mean():+.1f} ± {values.std(ddof=1):.1f}"


if __name__ == "__main__":
    main()
