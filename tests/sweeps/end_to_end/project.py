"""A user's folder, and the commands that they run in it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil

from coref.corpora.sample import read_sample
from coref.document import Document
from coref.formats import write_documents
from ray_jobs.cluster.connection import environment
from ray_jobs.tracking.reader import find_sweep
from ray_jobs.tracking.store import open_store
from sweeps.results.tables import sweep_table

PLANTED = "Zebulonia"
ROOT = Path(__file__).parents[3]
PATIENCE = 600
CYCLES = 3

SPEC = f"""\
name: study
domains: notes.jsonlines
model: model.safetensors
strategies: [troubled:first, troubled:second, troubled:third, ment-ent]
fine_tuning: adapt
k: 5
m: 2
spans: {5 * CYCLES}
seeds: 1
ceiling: {{epochs: 1}}
"""


def wait_for(condition, *processes):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        for process in processes:
            assert process.poll() is None, process.messages()
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return result


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log = log
        with log.with_suffix(".out").open("w") as out, log.open("w") as errors:
            super().__init__(
                command,
                stdout=out,
                stderr=errors,
                start_new_session=True,
                # A test run in a shell's background ignores Ctrl-C, and its children would too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **options,
            )

    def output(self):
        return self.log.with_suffix(".out").read_text()

    def messages(self):
        return self.log.read_text()

    def expect(self, code):
        assert self.wait(PATIENCE) == code, self.output() + self.messages()
        return self


class Project:
    """A spec beside its corpus, model and strategies. The corpus has a name planted all over it."""

    def __init__(self, folder, model):
        self.folder, self.home, self.trouble = (
            folder / "project",
            folder / "home",
            folder / "trouble",
        )
        self.logs = folder / "logs"
        for each in (self.folder, self.trouble, self.logs):
            each.mkdir()
        self.spec = self.folder / "spec.yaml"
        self.spec.write_text(SPEC)
        shutil.copy(model, self.folder / "model.safetensors")
        shutil.copy(Path(__file__).with_name("troubled.py"), self.folder)
        documents = [
            Document(
                f"{PLANTED}-{number}",
                [*document.sentences, ["Thanks", ",", PLANTED, "."]],
                [*document.speakers, PLANTED],
                document.clusters,
            )
            for number, document in enumerate(read_sample("dialogue")[:9])
        ]
        (self.folder / "notes.jsonlines").write_text(write_documents(documents, "jsonlines"))
        self.variables = {"COREFSWEEP_HOME": str(self.home), "TROUBLE": str(self.trouble)}
        self._processes = []

    def start(self, *command, cwd=None):
        process = Process(
            list(map(str, command)),
            self.logs / f"{len(self._processes)}.err",
            env=os.environ | self.variables,
            cwd=cwd or self.logs,
        )
        self._processes.append(process)
        return process

    def launch(self, *flags, spec=None, under=()):
        script = ROOT / "sweeps/al_grid.py"
        return self.start(*under, sys.executable, script, spec or self.spec, *flags)

    def move_home(self):
        """Gives its old path. The project must be active."""
        old, self.home = self.home, self.home.rename(self.home.with_name("moved home"))
        os.environ["COREFSWEEP_HOME"] = self.variables["COREFSWEEP_HOME"] = str(self.home)
        return old

    def plant(self, *troubles):
        for trouble in troubles:
            (self.trouble / trouble).touch()

    def calls(self):
        return Counter((self.trouble / "calls").read_text().split())

    @contextmanager
    def active(self):
        """Let this process see the project's store too, and end whatever it started."""
        try:
            with environment(self.variables):
                yield self
        finally:
            for process in self._processes:
                process.terminate()
                process.wait(PATIENCE)


def stored_steps(name):
    """The number of steps in MLflow, by strategy."""
    sweep = find_sweep(name)
    return {run.params.get("strategy"): len(run.curve) for run in sweep.runs} if sweep else {}


def checked_table(name):
    """The table, once MLflow itself shows one finished run a cell, with each step once."""
    table = sweep_table(name, document_counts=True)
    client = open_store()
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id])
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert len({run.info.run_name for run in runs}) == len(runs)
    trials = [run for run in runs if run.data.params.get("kind") == "trial"]
    assert len(trials) == len(table.groupby(["strategy", "seed"]))
    for run in trials:
        params = run.data.params
        rows = table[(table.strategy == params["strategy"]) & (table.seed == int(params["seed"]))]
        history = client.get_metric_history(run.info.run_id, "f1")
        assert sorted((m.step, m.value) for m in history) == list(
            zip(rows.spans, rows.f1, strict=True)
        )
    return table


def rows_of(table, *strategies):
    return table[table.strategy.isin(strategies)].reset_index(drop=True)
