"""CPU-seconds and memory of a fit on 800 labels by each recipe, and of a whole trial.

python -m benchmarks.recipes [CORPUS ...]    each recipe runs in a new process

It empties the cache of activations, so that `encoder` pays for them.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from shutil import rmtree

from benchmarks.trials import simulation
from coref.cache import cache_folder
from coref.settings import FineTuning, TrialSettings
from coref.threads import use_one_thread

LABELS = 800


def seconds(task: Callable[..., object], *arguments: object) -> str:
    started = time.process_time()
    task(*arguments)
    return f"{time.process_time() - started:.1f}"


def costs(corpus: str, recipe: str) -> list[str]:
    """With what an actor pays for once, and not for each trial, already done."""
    use_one_thread()
    trials, tuning = simulation(corpus), FineTuning(method=recipe)
    list(trials.run(TrialSettings(strategy="random-passages", spans=10, fine_tuning=tuning)))
    rmtree(cache_folder() / "activations", ignore_errors=True)
    cheap = FineTuning(method="threshold")
    batch = TrialSettings(
        strategy="random-passages", k=LABELS, spans=LABELS, m=None, fine_tuning=cheap
    )
    records = list(trials.run(batch))
    cells = [seconds(trials.rebuild, batch.model_copy(update={"fine_tuning": tuning}), records)]
    for strategy in ("passages", "ment-ent"):
        trial = trials.run(TrialSettings(strategy=strategy, fine_tuning=tuning))
        cells.append("" if tuning.trains_encoder else seconds(list, trial))
    return [*cells, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f}"]


def main(*corpora: str) -> None:
    columns = f"Fit on {LABELS} labels | Trial by `passages` | By `ment-ent` | Peak MB"
    print(f"| Corpus | Recipe | {columns} |\n{'|---' * 6}|")
    for corpus in corpora or ("stm", "enron"):
        for recipe in ("adapt", "head", "encoder"):
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
                cells = process.submit(costs, corpus, recipe).result()
            print(f"| `{corpus}` | `{recipe}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
