from types import SimpleNamespace

import pytest
import torch

from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.models.store import read_model
from coref.settings import TrainingSettings
from coref.training.descent import descend
from ray_jobs.cells.features import encode
from ray_jobs.cells.node_gpu import divide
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
        (Resources(), [CPU_NODE, GPU_NODE], 20),
        (Resources(), [{"CPU": 64.0, "GPU": 1.0}, GPU_NODE], 80),
        (Resources(cpus_per_trial=3), [{"CPU": 97.0, "GPU": 3.0}], 32),
        (Resources(trials_per_gpu=1), [CPU_NODE, GPU_NODE], 2),
        (Resources(device="cuda"), [CPU_NODE, GPU_NODE], 2),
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
    workspace = Workspace(None, Allocation(1, 1.0))
    assert workspace.device == workspace.device_used.split()[0] == "cpu"
    assert "CUDA" in workspace.gpu_problem
    with pytest.raises(ClusterError, match="no CUDA"):
        _ = Workspace(None, Allocation(1, 1.0, needs_cuda=True)).device


def test_actors_that_only_need_features_book_no_gpu():
    assert allocate(Resources(), [GPU_NODE]) == Allocation(1, 0, encodes_only=True)


@pytest.mark.parametrize(("documents", "gpus"), [(1, 1), (5, 1), (12, 4), (33, 8), (100, 8)])
def test_texts_go_evenly_to_as_many_of_eight_gpus_as_they_give_work_to(documents, gpus):
    shares = divide([2000 + number for number in range(documents)], 8)
    assert len(shares) == gpus
    assert sorted(at for share in shares for at in share) == [*range(documents)]
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_actors_that_own_gpus_find_a_share_each_in_a_corpus_of_litbank_s_size():
    texts = [Text("", [[str(number)] * 2000]) for number in range(100)]
    gpu = SimpleNamespace(type="cuda")
    cache = SimpleNamespace(filled_by=gpu, device=gpu, cache_key=[], missing=list, fill=len)
    assert len(list(encode(cache, texts))) >= 3 * 8


def test_training_on_the_cpu_opens_no_cuda_context(monkeypatch):
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr("torch.accelerator.current_stream", lambda: pytest.fail("it opens one"))
    weight = torch.ones(1, requires_grad=True)
    descend([([weight], 0.1)], [[0]], lambda _: weight.sum(), TrainingSettings())
    assert weight < 1


def test_the_shared_pass_encodes_with_a_model_s_trained_weights(small_model):
    text, settings = Text("", [["Trained", "weights"]]), read_model(small_model).settings.encoder
    trained = FeatureCache(settings, "cpu", {"embeddings.LayerNorm.bias": torch.ones(384)})
    list(encode(trained, [text]))
    assert not trained.missing([text])
    assert FeatureCache(settings).missing([text])
    assert "encoder" not in vars(trained)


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
    monkeypatch.setattr(capacity, "AUTOSCALER_PATIENCE_SECONDS", 0)
    with pytest.raises(ClusterError, match="autoscaler has added no node with 1 core and 1 GPU"):
        room.trials()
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
