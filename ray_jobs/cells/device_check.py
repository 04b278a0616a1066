"""A sweep's kinds of work, timed on one actor's device, for `corefsweep gpu` to compare."""

import tempfile
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from coref.active.evaluator import Evaluator
from coref.active.records import CycleRecord
from coref.active.simulation import Simulation
from coref.corpora import Split
from coref.corpora.sample import read_sample
from coref.devices import repeatable, synchronise
from coref.document import Cluster, Document
from coref.encoding.placement import Device, SharedGpu, describe_device
from coref.encoding.top_layers import TopLayers
from coref.models.model import Model
from coref.models.store import SavedModel
from coref.settings import FineTuning, TrialSettings
from coref.training.examples import examples_of, inputs_of
from coref.training.losses import step_loss
from coref.training.partial_annotation import PartialAnnotation
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.connection import environment
from ray_jobs.cluster.resources import Allocation
from ray_jobs.errors import ClusterError

T = TypeVar("T")

ENCODING, TRIAL, STEP = "Encoding", "A trial, once encoded", "A step of the whole encoder"


@dataclass
class Measures:
    """What each task took and gave: vectors, or an F1."""

    device: str
    seconds: dict[str, float] = field(default_factory=dict)
    results: dict[str, Tensor | float] = field(default_factory=dict)
    records: Sequence[CycleRecord] = ()


def measure(
    source: SharedModel,
    inputs: dict[str, Any],
    allocation: Allocation,
    split: Split,
    trial: TrialSettings,
    labels: Sequence[CycleRecord] = (),
) -> list[Measures] | ClusterError:
    """Do the work once on a CPU and twice on a GPU, or say why the GPU cannot.

    Each run starts with empty caches. Its fits are to `labels`, or else to its own trial's.
    """
    workspace = Workspace(inputs.__getitem__, allocation)
    device = workspace.device
    if workspace.gpu_problem:
        return ClusterError(workspace.gpu_problem)
    saved = source.fetch(workspace).with_features(False)
    return [_run(saved, device, split, trial, labels) for _ in range(1 if device == "cpu" else 2)]


def _run(
    saved: SavedModel,
    device: Device,
    split: Split,
    trial: TrialSettings,
    labels: Sequence[CycleRecord],
) -> Measures:
    found = Measures(describe_device(device))

    def timed(name: str, task: Callable[[], T]) -> T:
        synchronise(model.device)
        started = time.perf_counter()
        result = task()
        synchronise(model.device)
        found.seconds[name] = time.perf_counter() - started
        return result

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        environment({"COREFSWEEP_HOME": home}),
    ):
        model = saved.load(device)
        texts = [document.text for document in (*split.pool, *split.evaluation)]
        model.predict(read_sample("dialogue")[:1])  # Loads the encoder, and compiles the linker.
        if isinstance(device, SharedGpu):  # Starts every GPU's process.
            device.encode(model.features.settings, model.features.weights, texts)
        timed(ENCODING, partial(model.features.fill, texts))
        found.results[ENCODING] = torch.cat([*map(model.features, texts)])
        simulation, evaluator = Simulation(model, split), Evaluator(split.evaluation, True)
        found.records = timed(TRIAL, lambda: list(simulation.run(trial)))
        found.results[TRIAL] = found.records[-1].evaluation.scores["f1"]
        if isinstance(device, SharedGpu):  # The rest would only repeat the CPU's work.
            return found
        for method in ("head", "encoder"):
            settings = trial.model_copy(update={"fine_tuning": FineTuning(method=method)})
            name = f"A fit by `{method}`"
            fitted = timed(name, partial(simulation.rebuild, settings, labels or found.records))
            found.results[name] = evaluator.evaluate(fitted).scores["f1"]
        top = TopLayers(model.features, "all")
        step = partial(gradient, deepcopy(model), top, split.pool[0], dropout=False)
        found.results[STEP] = timed(STEP, step).cpu()
    return found


def gradient(model: Model, top: TopLayers, document: Document, dropout: bool) -> Tensor:
    """The gradient of the loss on one fully labelled document, by every weight of the encoder."""
    examples = list(examples_of(model, PartialAnnotation.of_gold(document), len(document.words)))
    inputs = [inputs_of(model.eval(), example) for example in examples]
    activations = [top.eval().activations(example.excerpt()) for example in examples]
    for part in (model, top):
        part.train(dropout).zero_grad()
    with repeatable(model.device, seed=0):
        step_loss(model, examples, inputs, torch.cat([*map(top, activations)])).backward()
    return torch.cat([w.grad.flatten() for w in top.parameters() if w.grad is not None])


def sample_split(documents: int, words: int) -> Split:
    """A pool of this many documents, and a fifth as many to score, made of the sample's text."""
    sample = read_sample("quiz")
    pool = [joined(f"pool {n}", sample[1::2], words, n) for n in range(documents)]
    scored = [joined(f"test {n}", sample[::2], words, n) for n in range(1 + documents // 5)]
    return Split(tuple(pool), (), tuple(scored), singletons=True)


def joined(name: str, parts: Sequence[Document], words: int, seed: int) -> Document:
    """A document of at least this many words, made of `parts` drawn at random."""
    random, length = np.random.default_rng(seed), 0
    sentences: list[tuple[str, ...]] = []
    speakers: list[str] = []
    clusters: list[Cluster] = []
    while length < words:
        part = parts[int(random.integers(len(parts)))]
        sentences += part.sentences
        speakers += part.speakers
        clusters += [tuple((a + length, b + length) for a, b in each) for each in part.clusters]
        length += len(part.words)
    return Document(name, tuple(sentences), tuple(speakers), tuple(clusters))
