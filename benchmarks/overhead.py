"""What Ray and MLflow cost a sweep. docs/clusters.md has the figures.

    python benchmarks/overhead.py busy       real cells: how busy two actors stay
    python benchmarks/overhead.py scale      trivial cells: cost a cell, a result and a table
    python benchmarks/overhead.py long       one long trial: cost a step, early and late

All use a store of their own, which they delete. Features come from COREFSWEEP_HOME.
"""

import json
import os
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
from cyclopts import App

from coref.active.records import CycleRecord, Evaluation, Label
from ray_jobs.cells.active import cycle_step
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.protocol import Cell, CellState, Description, Step
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster import connection
from ray_jobs.cluster.resources import Resources
from ray_jobs.execution.progress import Progress
from ray_jobs.tracking import layout
from ray_jobs.tracking.reader import read_steps, read_sweep
from ray_jobs.tracking.recorder import Recorder, recording
from ray_jobs.tracking.store import open_store
from sweeps.planning.active import plan_active
from sweeps.results.tables import sweep_table
from sweeps.specs.active import ActiveSpec

SWEEP = "overhead"
ACTORS = 2
CYCLES = 6
SCORES = "f1 muc_f1 bcubed_f1 ceafe_f1 mention_f1 f1_with_singletons f1_without_singletons"

app = App()


@app.command
def busy(domain: str = "gum-voyage", model: str = "ontonotes-rules", seeds: int = 13) -> None:
    """Run eight strategies for each seed, and measure the time that actors spend in steps."""
    spec = ActiveSpec.model_validate(
        {
            "domains": domain,
            "model": model,
            "seeds": seeds,
            "fine_tuning": "adapt",
            "ceiling": False,
        }
    )
    cells = plan_active(spec).cells
    with _scratch_store():
        _run(cells)
        client = open_store()
        spans = defaultdict(list)
        for run in read_sweep(SWEEP).runs:
            actor = json.loads(run.tags[layout.PLACEMENT])["process"]
            for step in read_steps(client, run):
                spans[actor].append((step.time / 1000 - step.metrics["seconds"], step.time / 1000))
    # Start-up ends when the last actor begins its first step.
    start = max(min(each)[0] for each in spans.values())
    end = max(max(each)[1] for each in spans.values())
    steps = [span for each in spans.values() for span in each]
    working = sum(max(finish - max(begin, start), 0) for begin, finish in steps)
    print(f"{len(cells)} cells on {len(spans)} actors, {working / len(steps):.2f} s a step")
    print(f"busy after start-up: {working / (ACTORS * (end - start)):.1%}")


@app.command
def scale(cells: int = 5000) -> None:
    """Run cells that have a real trial's params and records, and compute nothing."""
    with _scratch_store():
        clock = _run([_Trivial(_description(number)) for number in range(cells)])
        started, cpu = time.perf_counter(), time.process_time()
        table = sweep_table(SWEEP)
        wall, cpu = time.perf_counter() - started, time.process_time() - cpu
    if sorted(table["seed"]) != sorted(list(range(cells)) * (CYCLES + 1)):
        raise SystemExit("the table lost or repeated rows")
    fifth = cells // 5
    print(f"{'cells':>11}  wall ms a cell  driver CPU ms a cell  driver CPU ms a result")
    for first in range(0, 5 * fifth, fifth):
        last = first + fifth - 1
        each = [
            1000 * (b - a) / (fifth - 1) for a, b in zip(clock[first], clock[last], strict=True)
        ]
        print(
            f"{first + 1:5}-{last + 1:<5}  {each[0]:14.0f}  {each[1]:20.0f}"
            f"  {each[1] / (CYCLES + 1):22.1f}"
        )
    print(f"driver's peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
    print(f"reading {len(table):,} rows of {cells:,} runs: {wall:.1f} s ({cpu:.1f} s of CPU)")


@app.command
def long(cycles: int = 1000) -> None:
    """Deliver each step of one trial before the next is written, which costs the most."""
    description, process = _description(0), psutil.Process()
    steps = tuple(_Trivial(description, cycles=cycles).steps(None, (), ()))
    readings = []
    with _scratch_store(), recording(SWEEP, [description]) as recorder:
        for count in range(len(steps) + 1):
            recorder.write(CellState(description=description, steps=steps[:count]))
            recorder._outbox.drain(600)
            readings.append((process.io_counters().write_chars, time.process_time()))
        recorder.write(CellState(description=description, steps=steps, status="FINISHED"))
        recorder.flush()
        total = process.io_counters().write_chars - readings[0][0]
    fifth = cycles // 5
    for first in range(0, 5 * fifth, fifth):
        size, cpu = (b - a for a, b in zip(readings[first], readings[first + fifth], strict=True))
        print(f"from {first:4}: {size / fifth / 1000:.0f} KB, {1000 * cpu / fifth:.0f} ms a step")
    print(f"{total / 10**6:.0f} MB in all, for steps of {len(steps[1].model_dump_json())} bytes")


@dataclass(frozen=True)
class _Trivial:
    description: Description
    needs: tuple[Shared[object], ...] = ()
    cycles: int = CYCLES

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step]:
        """Records the size of LitBank's: 50 labels a cycle, and ten test documents."""
        label = Label(document=1, span=(100, 101), answer="linked", antecedent=(90, 91))
        for cycle in range(len(history), self.cycles + 1):
            scores = dict.fromkeys(SCORES.split(), (cycle + 1) / 11)
            record = CycleRecord(
                cycle=cycle,
                spans=50 * cycle,
                documents_read=5 * cycle,
                words_read=5000 * cycle,
                kinds={"non_mention": cycle, "pronoun": cycle, "singleton": cycle, "linked": cycle},
                labels=(label,) * 50,
                evaluation=Evaluation(scores=scores, document_counts=((100 / 3,) * 16,) * 10),
                seconds={},
            )
            yield cycle_step(record)


def _description(number: int) -> Description:
    hashes = dict.fromkeys(("data_hash", "model_hash", "split_hash"), 32 * "0")
    settings = dict.fromkeys(("evaluate_on", "budget", "document_rule", "fine_tuning"), "setting")
    place = {"domain": "none", "strategy": "none", "k": "50", "m": "5", "seed": str(number)}
    return Description(
        kind="trial",
        name=f"cell {number}",
        params=hashes | settings | place,
        conditions={f"condition {index}": 16 * "0" for index in range(5)},
        tags=dict.fromkeys(("version", "model", "encoder", "settings"), "tag"),
        expected_steps=CYCLES + 1,
    )


class _Clocked:
    """Notes the wall and CPU clocks of the driver as each cell ends."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.history, self.check = recorder.history, recorder.check
        self.readings: list[tuple[float, float]] = []

    def write(self, state: CellState) -> None:
        self._recorder.write(state)
        if state.status != "RUNNING":
            self.readings.append((time.perf_counter(), time.process_time()))


def _run(cells: Sequence[Cell]) -> list[tuple[float, float]]:
    descriptions = [cell.description for cell in cells]
    print(f"load before: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with recording(SWEEP, descriptions) as recorder:
        ledger = _Clocked(recorder)
        with connection.connected():
            from ray_jobs.execution.runner import run_cells

            run_cells(cells, ledger, Progress(descriptions), Resources(actors=ACTORS))
        recorder.flush()
    return ledger.readings


@contextmanager
def _scratch_store() -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory() as folder,
        connection.environment({"MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db"}),
    ):
        yield


if __name__ == "__main__":
    app()
