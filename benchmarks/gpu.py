"""A GPU beside one CPU core: how well they agree, how much faster it is, and whether it repeats.

    python -m benchmarks.gpu [--device cuda] [--model general] [--documents 20] [--words 2000]

It needs no Ray, MLflow, corpus or network. The documents are the sample's, shuffled and joined. If
the model's encoder is not on this machine, one of the same shape with random weights stands in.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from coref.active.evaluator import Evaluator
from coref.active.records import CycleRecord
from coref.active.simulation import Simulation
from coref.corpora import Split
from coref.corpora.sample import read_sample
from coref.devices import CPU, check_device, describe, repeatable, synchronise
from coref.document import Document
from coref.encoding.hub import fetch_encoder
from coref.encoding.top_layers import TopLayers
from coref.errors import CorefsweepError, ModelError
from coref.models.model import Model
from coref.models.store import Origin, SavedModel, read_model, save_model
from coref.settings import (
    EncoderSettings,
    ModelSettings,
    TrainingSettings,
    TrialSettings,
)
from coref.threads import use_one_thread
from coref.training.examples import examples_of, inputs_of
from coref.training.losses import step_loss
from coref.training.partial_annotation import PartialAnnotation
from coref.training.supervised import train_source

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    seconds: dict[str, float]
    features: Tensor
    records: list[CycleRecord]
    fitted_f1: float
    gradient: Tensor
    """With no dropout, whose masks differ between devices."""
    gradient_with_dropout: Tensor


def joined(name: str, parts: Sequence[Document], words: int, seed: int) -> Document:
    random, sentences, speakers, clusters, length = np.random.default_rng(seed), [], [], [], 0
    while length < words:
        part = parts[random.integers(len(parts))]
        sentences += part.sentences
        speakers += part.speakers
        clusters += [[(a + length, b + length) for a, b in cluster] for cluster in part.clusters]
        length += len(part.words)
    return Document(name, sentences, speakers, clusters)


def made_split(documents: int, words: int) -> Split:
    sample = read_sample("quiz")
    pool = [joined(f"pool {n}", sample[1::2], words, n) for n in range(documents)]
    scored = [joined(f"test {n}", sample[::2], words, n) for n in range(1 + documents // 5)]
    return Split(tuple(pool), (), tuple(scored), singletons=True)


def stand_in(folder: Path) -> SavedModel:
    """RoBERTa-base's shape with random weights, and a head trained over it."""
    from transformers import BertConfig, BertModel, BertTokenizer

    sample = read_sample("dialogue")
    words = sorted({word.lower() for d in (*sample, *read_sample("quiz")) for word in d.words})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer({piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder / "encoder")
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=50_265)).save_pretrained(folder / "encoder")
    settings = ModelSettings(
        encoder=EncoderSettings(name=str(folder / "encoder")), link_encoder=False
    )
    model = train_source(settings, Split(tuple(sample), (), (), True), TrainingSettings(), 0, "cpu")
    save_model(model, folder / "model", Origin(trained_on="private"))
    return read_model(folder / "model")


def gradient(model: Model, top: TopLayers, document: Document, dropout: bool) -> Tensor:
    """Of the loss on one fully labelled document, by every weight of the encoder."""
    examples = list(examples_of(model, PartialAnnotation.of_gold(document), len(document.words)))
    inputs = [inputs_of(model.eval(), example) for example in examples]
    activations = [top.eval().activations(example.excerpt()) for example in examples]
    for part in (model, top):
        part.train(dropout).zero_grad()
    with repeatable(model.device, seed=0):
        step_loss(model, examples, inputs, torch.cat([*map(top, activations)])).backward()
    return torch.cat([w.grad.flatten() for w in top.parameters() if w.grad is not None])


def run(
    saved: SavedModel,
    split: Split,
    trial: TrialSettings,
    device: torch.device,
    labels: Sequence[CycleRecord] = (),
) -> Run:
    """With empty caches. The fit is to `labels`, or else to this run's own."""
    seconds = {}

    def timed(name: str, task: Callable[[], T]) -> T:
        synchronise(device)
        started = time.perf_counter()
        result = task()
        synchronise(device)
        seconds[name] = time.perf_counter() - started
        return result

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["COREFSWEEP_HOME"] = home
        model, evaluator = saved.load(device), Evaluator(split.evaluation, True)
        model.predict(read_sample("dialogue")[:1])  # Loads the encoder, and compiles the linker.
        timed("encoding", lambda: model.features.fill([*split.pool, *split.evaluation]))
        simulation = Simulation(model, split)
        records = timed("first trial", lambda: list(simulation.run(trial)))
        seconds["first trial"] += seconds["encoding"]
        timed("later trial", lambda: list(simulation.run(trial.model_copy(update={"seed": 1}))))
        fitted = timed("fit", lambda: simulation.rebuild(trial, labels or records))
        f1 = evaluator.evaluate(fitted).scores["f1"]
        features = torch.cat([model.features(text) for text in evaluator.texts]).float()
        step = partial(gradient, deepcopy(model), TopLayers(model.features, "all"), split.pool[0])
        plain = step(dropout=False).cpu()
        dropped = timed("step", lambda: step(dropout=True)).cpu()
    return Run(seconds, features, records, f1, plain, dropped)


def report(cpu: Run, gpu: Run, again: Run) -> None:
    def f1(each: Run) -> float:
        return 100 * each.records[-1].evaluation.scores["f1"]

    def cosine(a: Tensor, b: Tensor) -> str:
        return f"{torch.cosine_similarity(a.double(), b.double(), -1).min():.4f}"

    def repeat(a: Tensor, b: Tensor) -> str:
        return "the same" if torch.equal(a, b) else f"cosine {cosine(a, b)}"

    asked = [{label for record in r.records for label in record.labels} for r in (cpu, gpu, again)]
    rows = {
        "encoding": (
            "Encoding",
            f"lowest cosine of a word {cosine(cpu.features, gpu.features)}",
            repeat(gpu.features, again.features),
        ),
        "fit": (
            "A `head` fit",
            f"F1 {100 * gpu.fitted_f1:.1f} against {100 * cpu.fitted_f1:.1f}",
            f"F1 {100 * (again.fitted_f1 - gpu.fitted_f1):+.2f}",
        ),
        "first trial": (
            "A whole trial, encoding included",
            f"F1 {f1(gpu):.1f} against {f1(cpu):.1f}; "
            f"{len(asked[0] & asked[1])} of {len(asked[0])} labels in common",
            f"F1 {f1(again) - f1(gpu):+.2f}; {len(asked[1] - asked[2])} other labels",
        ),
        "later trial": ("A trial from warm caches", "", ""),
        "step": (
            "An encoder-training step",
            f"cosine of the gradient {cosine(cpu.gradient, gpu.gradient)}",
            repeat(gpu.gradient_with_dropout, again.gradient_with_dropout),
        ),
    }
    print("| Task | One core, s | Device, s | Speed-up | Agreement with the CPU | Run again |")
    print("|---" * 6 + "|")
    for key, (task, agreement, repeated) in rows.items():
        slow, fast = cpu.seconds[key], again.seconds[key]
        print(
            f"| {task} | {slow:.2f} | {fast:.2f} | {slow / fast:.1f} | {agreement} | {repeated} |"
        )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--model", default="general")
    for name, default in {"documents": 20, "words": 2000, "spans": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args(arguments)
    os.environ["HF_HUB_OFFLINE"] = "1"
    use_one_thread()
    try:
        device, saved = check_device(given.device), read_model(given.model)
    except CorefsweepError as error:
        parser.error(str(error))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["COREFSWEEP_HOME"] = folder
        try:
            fetch_encoder(saved.settings.encoder)
        except ModelError:
            print(f"{saved.settings.encoder.name} is not here, so random weights stand in for it.")
            saved = stand_in(Path(folder))
        split = made_split(given.documents, given.words)
        words = sum(len(document.words) for document in (*split.pool, *split.evaluation))
        print(f"{describe(device)} beside {describe(CPU)}, on {words:,} words\n", flush=True)
        trial = TrialSettings(spans=given.spans)
        cpu = run(saved, split, trial, CPU)
        report(cpu, *(run(saved, split, trial, device, cpu.records) for _ in range(2)))
    if device.type == "cuda":
        print(f"\nPeak GPU memory: {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
