"""A real Ray with two declared GPUs, whose every process has the simulated device for CUDA."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch

from coref.models.store import read_model
from ray_jobs.cells.device_check import ENCODING, TRIAL, Measures, sample_split
from ray_jobs.cells.features import encode
from ray_jobs.cells.protocol import Description, Step
from ray_jobs.cluster import connection
from ray_jobs.cluster.agents import agents_not_awaited
from ray_jobs.cluster.loopback import ray_environment
from ray_jobs.cluster.resources import Resources
from ray_jobs.execution.capacity import phases
from ray_jobs.execution.gpu_check import compare
from ray_jobs.execution.progress import Progress
from sweeps.cli.app import main
from tests.coref.devices.fake_node import VISIBLE, simulate
from tests.ray_jobs.toys import StateStore, describe
from tests.sweeps.end_to_end.project import PATIENCE, wait_for


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    import ray

    home = tmp_path_factory.mktemp("node")
    own = {"COREFSWEEP_HOME": str(home), "PYTHONPATH": str(Path(__file__).parents[3])}
    with connection.environment(own), connection.environment(ray_environment()):
        connection.stay_on_loopback()
        hook = {"worker_process_setup_hook": f"{simulate.__module__}.simulate"}
        with agents_not_awaited():
            connection._initialise(
                "local", num_cpus=1, num_gpus=2, include_dashboard=False, runtime_env=hook
            )
        yield home
        ray.shutdown()


@dataclass
class Encoding:
    """Encodes its own texts, and says what its process could see."""

    description: Description
    model: Path
    words: int
    trains_encoder: bool = False
    needs: tuple = ()

    def steps(self, workspace, history, parent):
        features = read_model(self.model).load(workspace.device).features
        texts = [document.text for document in sample_split(4, self.words).pool]
        yield from encode(features, texts)
        for text in texts:
            expected = read_model(self.model).load("cpu").features(text)
            torch.testing.assert_close(features(text), expected, atol=5e-3, rtol=2e-3)
        yield Step(metrics={}, checkpoint={"sees": os.environ[VISIBLE]})


def run(node, *cells):
    """Gives the cells' states, and the GPU and the process of each call of an encoder."""
    from ray_jobs.execution.runner import run_cells

    store, log = StateStore(), node / "encoders"
    log.write_text("")
    for group, resources in phases(cells, Resources()):
        run_cells(group, store, Progress([cell.description for cell in group]), resources)
    assert not "".join(state.traceback for state in store.latest.values())
    return list(store.latest.values()), [line.split() for line in log.read_text().splitlines()]


@dataclass
class Waiting(Encoding):
    def steps(self, workspace, history, parent):
        import ray

        yield from super().steps(workspace, history, parent)
        wait_for(lambda: ray.available_resources().get("GPU") == 2)


@pytest.mark.slow
def test_one_actor_encodes_on_both_gpus_at_once_and_then_books_neither(node, tiny_source):
    (node / "meet").touch()
    (state,), calls = run(node, Waiting(describe("shares"), tiny_source("icoref"), 100))
    assert state.steps[0].checkpoint == {"sees": ""}
    assert state.steps[0].device == "cpu float32, with features by fake float32"
    assert sorted(gpu for gpu, _ in calls) == ["0", "1"]
    (node / "meet").unlink()


@pytest.mark.slow
def test_a_shared_gpu_s_broken_process_is_replaced_while_another_job_holds_the_other(
    node, tiny_source
):
    import ray

    held = ray.util.placement_group([{"GPU": 1}])
    assert held.wait(PATIENCE)
    (node / "fault").touch()
    _, (broken, one, other) = run(node, Encoding(describe("waits"), tiny_source("icoref"), 150))
    ray.util.remove_placement_group(held)
    assert one == other != broken


@pytest.mark.slow
def test_an_actor_that_trains_an_encoder_owns_a_gpu_and_is_replaced_if_that_breaks(
    node, tiny_source, caplog
):
    cell = Encoding(describe("owns"), tiny_source("icoref"), 200, trains_encoder=True)
    (node / "fault").touch()
    (state,), (broken, *calls) = run(node, cell)
    assert caplog.text.count("died (AcceleratorError: an illegal memory access); it will") == 1
    assert {*map(tuple, calls)} == {(state.placement["gpus"], state.placement["process"])}
    assert state.placement["process"] != broken[1]
    assert state.steps[0].device == "fake float32"


@pytest.mark.slow
def test_the_command_compares_both_ways_of_using_a_gpu_with_the_cpu(node, tiny_source, capsys):
    sizes = "--documents", "2", "--words", "50", "--spans", "10"
    assert main(["gpu", "--model", str(tiny_source("icoref")), *sizes]) == 0
    printed = capsys.readouterr().out
    assert "GPUs shared: cpu float32, with features by fake float32" in printed
    assert "one GPU owned: fake float32" in printed
    assert len(re.findall(r" yes +yes$", printed, re.MULTILINE)) == 7
    assert [float(x) > 0.999 for x in re.findall(r"cosine ([\d.]+)", printed)] == [True] * 3


@pytest.mark.parametrize("wrong", [0.0, float("nan")])
def test_one_wrong_word_or_a_far_score_is_a_disagreement(wrong):
    seconds, features = {ENCODING: 1, TRIAL: 1}, torch.ones(100, 2)
    cpu = Measures("cpu", seconds, {ENCODING: features.clone(), TRIAL: 0.6})
    features[7, 0] = wrong
    gpu = Measures("gpu", seconds, {ENCODING: features, TRIAL: wrong})
    assert [(row.agrees, row.repeats) for row in compare(cpu, gpu, cpu)] == [(False, False)] * 2
