"""What `test_simulated_gpu.py` runs, in a process of its own: a device cannot be unregistered.

The device computes on the CPU, refuses to mix its tensors with the CPU's, has its own random
generator, and counts each time that the host would wait for it.
"""

import gc
from dataclasses import replace
from functools import cache

import pytest
import torch
from torch.utils._python_dispatch import _disable_current_modes

from coref.active.simulation import Simulation
from coref.annotation.project import Project
from coref.annotation.tasks import SpanReply
from coref.corpora import Split
from coref.corpora.sample import read_sample
from coref.devices import CPU, repeatable
from coref.document import Text
from coref.encoding import encoder, top_layers
from coref.encoding.cache import FeatureCache
from coref.encoding.placement import SharedGpu
from coref.encoding.top_layers import TopLayers
from coref.models.model import Model
from coref.models.store import read_model
from coref.online import OnlineResolver
from coref.online.evaluation import evaluate
from coref.online.latency import measure_latency
from coref.settings import OnlineSettings, TrainingSettings, TrialSettings
from coref.training import built_in
from coref.training.descent import descend
from ray_jobs.cells import device_check
from tests.coref.devices import fake_gpu

GPU = "fake"
QUIZ = read_sample("quiz")
SPLIT = Split(tuple(QUIZ[:2]), (QUIZ[2],), (QUIZ[2],), singletons=True)

encoder.GPU_SUBWORDS = 192
# The device computes in float32. So must the CPU, if they are to agree closely.
torch.cpu.get_capabilities = dict
# Under the simulation every operation is slow, even on the CPU.
for name in ("HEAD", "ENCODER", "ADAPT", "THRESHOLD"):
    setattr(built_in, name, replace(getattr(built_in, name), fewest_steps=0, most_steps=2))


def on_device(name, *arguments):
    with fake_gpu.active():
        return globals()[name](*arguments)


def syncs(task):
    before = fake_gpu.counts["syncs"]
    task()
    return fake_gpu.counts["syncs"] - before


def held_bytes():
    gc.collect()
    return sum(x.host.nbytes for x in gc.get_objects() if type(x) is fake_gpu.OnDevice)


@cache
def load(path, device, mask="full"):
    return read_model(path).load(device).with_mask(mask)


@cache
def simulation(path, device):
    return Simulation(load(path, device), SPLIT)


def features(path, mask):
    gpu, cpu = (load(path, device, mask).features for device in (GPU, "cpu"))
    texts = [QUIZ[0], Text("", [["Yes"]]), Text("", []), Text("", [["hippopotamuses"] * 40])]
    shapes = set()
    with gpu.encoder.network.embeddings.register_forward_hook(lambda *a: shapes.add(a[-1].shape)):
        gpu.fill(texts)
        (alone,) = gpu.encoder.encode(texts[1:2], fixed_shapes=True)
    assert {shape[:2] for shape in shapes} == {(4, 48)}
    assert torch.equal(alone, gpu(texts[1]))
    assert cpu.missing(texts[3:])
    for text in texts:
        torch.testing.assert_close(gpu(text), cpu(text), atol=5e-3, rtol=2e-3)


def on_cpu(path, settings):
    with _disable_current_modes():
        return list(simulation(path, "cpu").run(settings))


def strategy(path, name):
    settings = TrialSettings(strategy=name, k=6, spans=6, fine_tuning={"method": "threshold"})
    there, here = list(simulation(path, GPU).run(settings)), on_cpu(path, settings)
    assert len(there[1].labels) == 6
    assert there[1].labels == here[1].labels
    for one, other in zip(there, here, strict=True):
        assert one.evaluation.scores == pytest.approx(other.evaluation.scores)


def recipe(path, fine_tuning):
    """With no dropout, whose masks differ between devices."""
    records = on_cpu(path, TrialSettings(strategy="whole-doc", k=8, spans=8))
    settings = TrialSettings(strategy="whole-doc", fine_tuning=fine_tuning)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.nn.Dropout, "forward", lambda self, values: values)
        there = simulation(path, GPU).rebuild(settings, records)
        with _disable_current_modes():
            here = simulation(path, "cpu").rebuild(settings, records)
    assert (there.device.type, there.linker.output.weight.device) == (GPU, CPU)
    source, one, other = (
        torch.cat([weight.cpu().flatten() for weight in model.state_dict().values()])
        for model in (load(path, "cpu"), there, here)
    )
    # Adam makes a whole step of any gradient, even one that is only rounding.
    assert torch.cosine_similarity(one - source, other - source, 0) > 0.95


def gradients(path, layers):
    def gradient(device, dropout):
        model = Model(load(path, device).settings, load(path, device).features)
        model.load_state_dict(load(path, device).state_dict())
        of_encoder = device_check.gradient(model, trainable[device], QUIZ[0], dropout).cpu()
        of_head = [w.grad.flatten().cpu() for w in model.spans.parameters() if w.grad is not None]
        return of_encoder, torch.cat(of_head), model.linker.output.weight.grad[0]

    trainable = {device: TopLayers(load(path, device).features, layers) for device in (GPU, "cpu")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(top_layers, "GPU_WINDOWS", 2)
        assert len(trainable[GPU].encoder.windows(QUIZ[0])) > 2
        pairs = [*zip(gradient(GPU, False), gradient("cpu", False), strict=True)]
        recomputed = gradient(GPU, True)
        patch.setattr(top_layers, "checkpoint", lambda run, *given, **_: run(*given))
        pairs += zip(recomputed, gradient(GPU, True), strict=True)
    for one, other in pairs:
        assert (one - other).norm() < 5e-3 * other.norm()
    assert (recomputed[0] - pairs[0][0]).norm() > 0.05 * pairs[0][0].norm()


def generators():
    def draw():
        with repeatable(torch.device(GPU, 0), 3):
            assert torch.are_deterministic_algorithms_enabled()
            return torch.rand(4, device=GPU).tolist()

    torch.manual_seed(0)
    state = fake_gpu.RNG.get_state()
    assert draw() == draw()
    assert torch.equal(state, fake_gpu.RNG.get_state())
    assert not torch.are_deterministic_algorithms_enabled()


def syncs_by_length(path):
    """For a text and one three times as long: its mentions, then the syncs of each task."""
    model, found = load(path, GPU), []
    for words in (100, 300):
        document = device_check.joined("", QUIZ[4:6], words, seed=0)  # In no other check's cache.
        model.features.fill([document])
        split = Split((document,), (), (document,), singletons=True)
        adapting = TrialSettings(
            strategy="joint-ent",
            k=5,
            spans=5,
            fine_tuning={"method": "gradient", "training": {"epochs": 1}},
        )
        tasks = [
            lambda document=document: model.predict([document]),
            lambda split=split, adapting=adapting: list(Simulation(model, split).run(adapting)),
        ]
        found.append([sum(map(len, model.predict([document])[0])), *map(syncs, tasks)])
    return found


def memory_by_pool(path):
    model, found = load(path, GPU), []
    for documents in (1, 4):
        kept = Simulation(model, Split(tuple(QUIZ[:documents]), (), SPLIT.evaluation, True))
        list(
            kept.run(
                TrialSettings(
                    strategy="clust-ent", k=5, spans=5, fine_tuning={"method": "threshold"}
                )
            )
        )
        found.append(held_bytes())
    return found


def online(path, system, rollback):
    settings = OnlineSettings(system=system, rollback=rollback)
    there, here = (load(path, device, "masked") for device in (GPU, "cpu"))
    scores = [evaluate(model, QUIZ[:1], True, settings).metrics for model in (there, here)]
    assert scores[0] == pytest.approx(scores[1])
    assert scores[0]["final_mention_f1"] > 0
    short = Text("", QUIZ[0].sentences[:2])
    assert measure_latency(there, [short], settings)["wait_ms"] > 0
    if system == "icoref":
        resolver = OnlineResolver(there)
        return [
            syncs(lambda words=words: resolver.feed(words))
            for words in (["Yes"], QUIZ[0].words[:25])
        ]


def shared(path):
    gpu = SharedGpu(GPU)
    model = load(path, gpu)
    model.features.fill(QUIZ[6:8])
    assert not load(path, GPU).features.missing(QUIZ[6:8])
    assert "encoder" not in vars(model.features)
    kernels = fake_gpu.counts["kernels"]
    split = Split(QUIZ[6:7], (), QUIZ[7:8], singletons=True)
    list(Simulation(model, split).run(TrialSettings(k=5, spans=5, fine_tuning={"method": "head"})))
    assert fake_gpu.counts["kernels"] == kernels
    assert model.with_mask("masked").features.placement is gpu
    assert model.features.live_cache_key == FeatureCache(model.settings.encoder).cache_key


def labelling(folder):
    project = Project(folder, GPU)
    progress = project.advance()
    first = progress.cycles[0].batch.queries
    project.assistant.antecedents(progress, first[-1][0], first[-1][1:])
    for document, *span in first:
        project.answer(SpanReply(document=document, span=tuple(span), answer="first-mention"))
    second = project.advance().cycles[1].batch.queries
    (folder / "adapted").write_bytes(project.adapted_model().content)
    source = project.assistant.loop(progress).learner.source
    assert read_model(folder / "adapted").load().spans.rating.bias > source.spans.rating.bias.cpu()
    return first, second


def short_of_memory(path):
    """The rows of each batch tried, when the device holds 2 windows, and when it holds none."""
    cache, tried, most = load(path, GPU).features, [], [2]

    def hold(_, given, output):
        tried.append(len(output))
        if len(output) > most[0]:
            raise torch.OutOfMemoryError

    def trained(windows):
        top = TopLayers(cache, 1).eval()
        start, weights = top.activations(QUIZ[0]), [w for w in top.parameters() if w.requires_grad]
        with (
            pytest.MonkeyPatch.context() as patch,
            top.encoder.network.embeddings.register_forward_hook(hold),
        ):
            patch.setattr(top_layers, "GPU_WINDOWS", windows)
            tried.clear()
            descend([(weights, 0.01)], [[0]], lambda _: top(start)[:, 0].sum(), TrainingSettings())
        return torch.cat([weight.cpu().flatten() for weight in weights])

    assert torch.equal(trained(2), trained(8))
    assert tried[0] > 2 == max(tried[2:])
    (expected,) = cache.encoder.encode(QUIZ[:1], fixed_shapes=True)
    with cache.encoder.network.embeddings.register_forward_hook(hold):
        tried.clear()
        torch.testing.assert_close(cache.encoder.encode(QUIZ[:1], fixed_shapes=True)[0], expected)
        found, most[0], tried[:] = [*tried], 0, []
        with pytest.raises(torch.OutOfMemoryError):
            cache.encoder.encode(QUIZ[:1], fixed_shapes=True)
    return found, tried


def uses_cudnn_attention(path, device):
    torch.backends.cuda.enable_cudnn_sdp(True)
    read_model(path).load(device).features.encoder.encode(QUIZ[:1])
    return torch.backends.cuda.cudnn_sdp_enabled()
