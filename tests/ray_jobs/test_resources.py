import pytest

from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster import connection
from ray_jobs.cluster.resources import Allocation, Resources, allocate
from ray_jobs.errors import ClusterError
from ray_jobs.execution import capacity

CPU_NODE, GPU_NODE = {"CPU": 4.0}, {"CPU": 16.0, "GPU": 2.0}


@pytest.mark.parametrize(
    ("resources", "nodes", "slots"),
    [
        (Resources(), [CPU_NODE, CPU_NODE], 8),
        (Resources(), [CPU_NODE, GPU_NODE], 2),
        (Resources(trials_per_gpu=3), [GPU_NODE], 6),
        (Resources(trials_per_gpu=7, cpus_per_trial=4), [GPU_NODE], 4),
        (Resources(device="cpu"), [CPU_NODE, GPU_NODE], 20),
    ],
)
def test_actors_that_fit(resources, nodes, slots):
    assert allocate(resources, nodes).slots(nodes) == slots


@pytest.mark.parametrize("resources", [Resources(device="cuda"), Resources(cpus_per_trial=5)])
def test_what_no_single_node_can_give_is_refused(resources):
    with pytest.raises(ClusterError, match=r"no node can give.*4 cores and 0 GPUs"):
        allocate(resources, [CPU_NODE, CPU_NODE])


def test_a_declared_gpu_without_cuda_runs_on_the_cpu_unless_cuda_was_asked_for(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert Workspace(None, Allocation(1, 1.0)).device == "cpu"
    with pytest.raises(ClusterError, match="no CUDA"):
        _ = Workspace(None, Allocation(1, 1.0, needs_cuda=True)).device


def test_capacity_follows_the_nodes_and_gives_up_when_none_can_come(monkeypatch):
    live, addable = [GPU_NODE], []
    monkeypatch.setattr(connection, "live_nodes", lambda: live)
    monkeypatch.setattr(connection, "addable_nodes", lambda: addable)
    monkeypatch.setattr(capacity, "SURVEY_SECONDS", 0)
    room = capacity.Capacity(Allocation(1, 1.0), most_actors=5)
    assert room.trials() == 2
    addable.append(GPU_NODE)
    assert room.trials() == 4
    live.append(GPU_NODE)
    assert room.trials() == 5
    live.clear()
    assert room.trials() == 1
    addable.clear()
    assert room.trials() == 0
    monkeypatch.setattr(capacity, "NODE_PATIENCE_SECONDS", 0)
    with pytest.raises(ClusterError, match="lost every node"):
        room.trials()


def test_the_autoscaler_s_nodes_are_read_from_the_environment(monkeypatch):
    monkeypatch.setenv("COREFSWEEP_AUTOSCALING", "CPU=16, gpu=2; CPU=4")
    assert connection.addable_nodes() == [GPU_NODE, CPU_NODE]
    monkeypatch.setenv("COREFSWEEP_AUTOSCALING", "yes")
    with pytest.raises(ClusterError, match="write each kind of node as"):
        connection.addable_nodes()
