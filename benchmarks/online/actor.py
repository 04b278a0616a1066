"""The CPU time and peak memory of one actor that runs a whole online sweep, from cached features.

    python -m benchmarks.online.actor [--domain litbank] [--rollback 0 1 5] [--documents N]

The cells are those of `online_grid.py` with the same flags. They run in a new process that has
imported what an actor does, but with no Ray running. Only the features of whole texts are cached.
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from coref.storage import home
from ray_jobs.cells.protocol import Cell
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.resources import Allocation
from ray_jobs.execution.actor import Job


def act(cells: Sequence[Cell], inputs: dict[str, object]) -> None:
    workspace = Workspace(inputs.__getitem__, Allocation(cpus=1, gpus=0))
    print("| Cell | CPU-seconds | Peak MB so far |\n|---|---|---|")
    for cell in cells:
        started = time.process_time()
        list(Job(cell, (), ()).start(workspace))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        seconds = time.process_time() - started
        print(f"| {cell.description.name} | {seconds:.0f} | {peak:,.0f} |", flush=True)
    print(f"| All, with start-up | {time.process_time():.0f} | {peak:,.0f} |")


def fill(cells: Sequence[Cell], inputs: dict[str, object]) -> None:
    from coref.encoding.cache import FeatureCache
    from ray_jobs.cells.online import OnlineCell

    for cell in cells:
        if isinstance(cell, OnlineCell):
            encoder = inputs[cell.stage.source.model.key].settings.encoder
            features = FeatureCache(encoder.model_copy(update={"mask": cell.settings.mask}))
            features.fill(inputs[cell.stage.split.key].evaluation)


def main() -> None:
    from sweeps.planning.online import plan_online
    from sweeps.specs.online import OnlineSpec

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domain", default="litbank")
    parser.add_argument("--rollback", type=int, nargs="+", default=[0, 1, 5])
    parser.add_argument("--documents", type=int, help="scored and timed; all unless given")
    parser.add_argument("--train", type=int, metavar="WORDS", help="train on a pool of this size")
    given = parser.parse_args()
    keys = {"domains": given.domain, "rollback": given.rollback, "device": "cpu"}
    keys["model"] = "ontonotes-rules"
    if given.documents:
        keys |= {"evaluation_documents": given.documents, "timed_documents": given.documents}
        keys["timed_prefixes"] = 2 * given.documents
    if given.train:
        keys |= {"training": {"epochs": 1}, "pool_words": given.train}
    planned = plan_online(OnlineSpec.model_validate(keys))
    cells = sorted(planned.cells, key=lambda cell: cell.description.kind == "latency")
    inputs = {need.key: need.value for cell in cells for need in cell.needs}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as process:
        process.submit(fill, cells, inputs).result()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cache").mkdir()
        Path(folder, "cache", "features").symlink_to(home() / "cache" / "features")
        os.environ["COREFSWEEP_HOME"] = folder
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(act, cells, inputs).result()


if __name__ == "__main__":
    main()
