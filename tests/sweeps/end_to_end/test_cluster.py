"""A simulated cluster with declared GPUs and a home for each node, and MLflow on PostgreSQL."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import mlflow
import pytest
from pandas.testing import assert_frame_equal

from coref.encoding.hub import fetch_encoder, resolve
from coref.models.store import read_model, save_model
from ray_jobs import services
from ray_jobs.cells.protocol import Description, Step
from ray_jobs.cluster import connection, gpus
from ray_jobs.cluster.loopback import ray_environment
from ray_jobs.cluster.resources import Resources
from ray_jobs.errors import ClusterError
from ray_jobs.execution.progress import Progress
from ray_jobs.tracking import layout
from ray_jobs.tracking.lease import sweep_folder
from ray_jobs.tracking.reader import read_sweep
from ray_jobs.tracking.store import open_store
from sweeps.results.tables import sweep_table
from tests.ray_jobs.toys import StateStore, describe
from tests.sweeps.end_to_end.project import (
    PATIENCE,
    checked_table,
    free_port,
    stored_steps,
    wait_for,
)

pytestmark = pytest.mark.slow

OUTAGE_SECONDS = float(os.environ.get("OUTAGE_SECONDS", "0"))
"""The least time for which the server stays down. In any case it does until every cell is done."""


@pytest.fixture
def nodes(project, tmp_path):
    """A head with no cores, and two nodes with one GPU each. They are known by their homes."""
    with connection.environment(ray_environment()):
        from ray.cluster_utils import Cluster

        connection.stay_on_loopback()
        simulated = Cluster()
        try:
            simulated.add_node(num_cpus=0, include_dashboard=False)
            workers = {}
            for home in (tmp_path / "node-a", tmp_path / "node-b"):
                with connection.environment({"COREFSWEEP_HOME": str(home)}):
                    workers[home] = simulated.add_node(num_cpus=2, num_gpus=1)
            with connection.environment({"RAY_ADDRESS": simulated.address}):
                yield simulated, workers
        finally:
            simulated.shutdown()


@pytest.fixture
def postgres():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    tools, port = Path(found).resolve().parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            command = [tools / tool, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--username=mlflow", "--auth=trust", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "-l", "log")
        try:
            yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@dataclass
class Meeting:
    """Waits until `size` cells run at once. The cell named 0 then yields NaN."""

    description: Description
    folder: Path
    size: int
    needs: tuple = ()

    def steps(self, workspace, history, parent):
        (self.folder / self.description.name).touch()
        deadline = time.monotonic() + PATIENCE
        while len(list(self.folder.iterdir())) < self.size and time.monotonic() < deadline:
            time.sleep(0.05)
        yield Step(metrics={"sees_gpus": os.environ.get("CUDA_VISIBLE_DEVICES") != ""})
        yield Step(metrics={"f1": float("nan" if self.description.name == "0" else 1)})


def test_a_sweep_on_a_cluster_outlives_a_node_and_the_tracking_server(
    project, undisturbed, postgres, nodes, tmp_path
):
    simulated, workers = nodes
    check_gpu_sharing(tmp_path / "meeting")
    move_encoder_into(project.folder)
    with connection.environment({"MLFLOW_TRACKING_URI": postgres}):
        server = services.mlflow_server(free_port())
    project.plant("first.2.hang")
    project.spec.write_text(project.spec.read_text() + "trials_per_gpu: 1\n")
    with connection.environment({"MLFLOW_TRACKING_URI": server.url}):
        with services.running([server]):
            driver = project.launch()
            wait_for(lambda: "room for 2 at a time" in driver.messages(), driver)
            # The driver has read the user's files. No node may depend on them.
            shutil.rmtree(project.folder)
            wait_for(lambda: (project.trouble / "hanging").exists(), driver)
            wait_for(lambda: stored_steps("study").get("troubled:second"), driver)
            open_store().delete_run(read_sweep("study").summary.run_id)
        down_since = time.monotonic()
        simulated.remove_node(workers[Path((project.trouble / "home").read_text())])
        wait_for(lambda: "5/5 cells done" in driver.messages(), driver)
        time.sleep(max(0, down_since + OUTAGE_SECONDS - time.monotonic()))
        assert list(sweep_folder("study").glob("*.jsonl"))
        with services.running([server]):
            driver.expect(0)
            assert_frame_equal(checked_table("study"), undisturbed.table, check_exact=True)
            # A node made it, as the driver has no GPU, and the encoder's folder has gone.
            uri = re.search(r"model: +(\S+)", driver.output())[1]
            assert mlflow.pyfunc.load_model(uri).predict(["Ann said that she left."])[0]["clusters"]
            placements = [
                json.loads(run.tags[layout.PLACEMENT]) for run in read_sweep("study").runs
            ]
    with connection.environment({"MLFLOW_TRACKING_URI": postgres}):
        assert_frame_equal(
            sweep_table("study"),
            undisturbed.table.drop(columns="document_counts"),
            check_exact=True,
        )
    assert (
        "troubled:first k=5 m=2 model=model.safetensors fine_tuning=adapt seed=0 died"
        in driver.messages()
    )
    assert "the summary run was deleted" in driver.messages()
    assert project.calls() == {"first": 4, "second": 3, "third": 3}
    assert {placement["gpus"] for placement in placements} == {"0"}
    assert {placement["device"].split()[0] for placement in placements} == {"cpu"}
    assert "is not being used: torch" in driver.messages()
    # Each node has cores for two actors, but its one GPU was held by one.
    actors = {(placement["node"], placement["process"]) for placement in placements}
    assert len(actors) == len({node for node, _ in actors})
    for home in workers:
        assert list((home / "cache" / "features").rglob("*.safetensors"))
        assert list((home / "transferred").rglob("config.json"))


def check_gpu_sharing(folder):
    """Four cells run at once, two on each node, and a fifth takes over one of their actors."""
    from ray_jobs.execution.runner import run_cells

    folder.mkdir()
    cells = [Meeting(describe(str(number)), folder, size=4) for number in range(5)]
    ledger, progress = StateStore(), Progress([cell.description for cell in cells])
    with connection.connected():
        with pytest.raises(ClusterError, match="3 cores and 1 GPU, which no node can give"):
            run_cells(cells, ledger, progress, Resources(cpus_per_trial=3, device="cuda"))
        run_cells(cells, ledger, progress, Resources())
        assert not gpus.has_usable_gpu()
    states = list(ledger.latest.values())
    actors = {(each.placement["node"], each.placement["process"]) for each in states}
    assert len(actors) == 4
    assert len({node for node, _ in actors}) == 2
    assert not any(each.steps[0].metrics["sees_gpus"] for each in states)
    assert [each.description.name for each in states if each.status == "FAILED"] == ["0"]
    assert "f1 is nan" in ledger.latest["0"].traceback


def move_encoder_into(folder):
    """Make the project's model one whose encoder is a folder, which no node can download."""
    saved = read_model(folder / "model.safetensors")
    shutil.copytree(fetch_encoder(saved.settings.encoder), folder / "encoder")
    local = {"name": str(folder / "encoder"), "revision": None}
    encoder = resolve(saved.settings.encoder.model_copy(update=local))
    model = saved.load()
    model.settings = saved.settings.model_copy(update={"encoder": encoder})
    save_model(model, folder / "model.safetensors", saved.origin)
