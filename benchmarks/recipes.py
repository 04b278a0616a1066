"""CPU-seconds and memory of `head` beside the plain trainer, and of the batch strategies.

python -m benchmarks.recipes    each row runs in a new process, on LitBank's dev split
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.models.store import read_model
from coref.settings import FineTuning, TrainingSettings, TrialSettings
from coref.threads import use_one_thread

HEAD = FineTuning(method="head")
PLAIN = FineTuning(method="gradient", training=TrainingSettings(epochs=5, learning_rate=2e-3))


def seconds(task: Callable[..., object], *arguments: object) -> str:
    started = time.process_time()
    task(*arguments)
    return f"{time.process_time() - started:.1f}"


def warm(source: str, pool_words: int | None) -> Simulation:
    """With what a sweep pays for once, and not for each trial, already done."""
    use_one_thread()
    split = load_corpus("litbank").split(0, "dev", pool_words)
    simulation = Simulation(read_model(source).load(), split)
    list(simulation.run(TrialSettings(spans=50, fine_tuning=HEAD)))
    return simulation


def peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f}"


def fits(source: str, strategy: str) -> list[str]:
    simulation = warm(source, 40_000)
    trial = seconds(list, simulation.run(TrialSettings(strategy=strategy, fine_tuning=HEAD)))
    cells = [trial, peak()]
    for count, recipe in ((300, HEAD), (3000, HEAD), (300, PLAIN)):
        settings = TrialSettings(
            strategy=strategy, k=count, spans=count, m=5 if count < 999 else None
        )
        records = list(simulation.run(settings))
        tuned = settings.model_copy(update={"fine_tuning": recipe})
        cells.append(seconds(simulation.rebuild, tuned, records))
    return cells


def batches(source: str, strategy: str) -> list[str]:
    simulation = warm(source, None)
    plans = (TrialSettings(strategy=strategy, m=m, fine_tuning=HEAD) for m in (5, None))
    return [*(seconds(list, simulation.run(plan)) for plan in plans), peak()]


def table(
    measure: Callable[[str, str], list[str]], columns: str, rows: list[tuple[str, str]]
) -> None:
    print(f"\n| Source | Strategy | {columns} |\n{'|---' * (3 + columns.count('|'))}|")
    for row in rows:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
            cells = process.submit(measure, *row).result()
        print(f"| `{row[0]}` | `{row[1]}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    table(
        fits,
        "Trial | Peak MB | Fit on 300 | Fit on 3,000 | Plain trainer on 300",
        [(s, q) for s in ("people-places", "ontogum-icoref") for q in ("whole-doc", "ment-ent")],
    )
    table(
        batches,
        "Trial at m = 5 | At m = all | Peak MB",
        [("people-places", "badge"), ("people-places", "core-set")],
    )
