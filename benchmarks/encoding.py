"""Ways to encode faster on a CPU without bfloat16, and what each costs in F1.

    pip install onnx onnxruntime openvino
    python -m benchmarks.encoding [--timed 1] [--scored 10]

Rates are in float32 on one thread, whatever the CPU has. F1 is that of `people-places` on LitBank's
dev set, for the ways that change the features by more than rounding.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from copy import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.devices import CPU
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.models.model import Model, Shortlist
from coref.models.store import read_model
from coref.threads import use_one_thread


class Chosen(nn.Module):
    """From one window's subwords to the layers that the head reads."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.network, self.layers = encoder.network, encoder.settings.layers

    def forward(self, ids: Tensor) -> Tensor:
        hidden = self.network(input_ids=ids, output_hidden_states=True).hidden_states
        return torch.cat([hidden[layer] for layer in self.layers], 2)


def run_by(encoder: Encoder, run: Callable[[np.ndarray], np.ndarray]) -> Encoder:
    opening, closing, other = encoder.subwords.opening, encoder.subwords.closing, copy(encoder)
    other.chosen_states = lambda windows: torch.from_numpy(
        run(np.array([opening + windows[0].ids + closing]))
    )
    return other


def with_context(encoder: Encoder, context: float) -> Encoder:
    other = copy(encoder)
    other.settings = encoder.settings.model_copy(update={"context": context})
    return other


def runtimes(encoder: Encoder, folder: Path) -> dict[str, Encoder]:
    import onnxruntime
    import openvino
    from onnxruntime.quantization import quantize_dynamic

    plain, whole = folder / "float32.onnx", folder / "int8.onnx"
    example, axes = (torch.arange(4, 20)[None],), {"ids": {1: "subwords"}}
    torch.onnx.export(
        Chosen(encoder).eval(), example, plain, input_names=["ids"], dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(plain, whole, op_types_to_quantize=["MatMul"], per_channel=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    exact, rounded = (onnxruntime.InferenceSession(path, options) for path in (plain, whole))
    hints = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": 1,
        "ENABLE_CPU_PINNING": False,
    }
    compiled = openvino.Core().compile_model(plain, "CPU", hints)
    return {
        "ONNX Runtime": run_by(encoder, lambda ids: exact.run(None, {"ids": ids})[0]),
        "OpenVINO": run_by(encoder, lambda ids: compiled(ids)[0]),
        "ONNX Runtime, int8": run_by(encoder, lambda ids: rounded.run(None, {"ids": ids})[0]),
    }


@torch.no_grad()
def batched(encoder: Encoder, texts: Sequence[Text]) -> None:
    """Windows of like length, eight at a time."""
    windows = sorted((w for text in texts for w in encoder.windows(text)), key=lambda w: len(w.ids))
    for start in range(0, len(windows), 8):
        batch = windows[start : start + 8]
        encoder.word_vectors(batch, encoder.chosen_states(batch))


def rate(encode: Callable[[Sequence[Text]], object], texts: Sequence[Text]) -> float:
    encode([Text("", texts[0].sentences[:1])])
    started = time.process_time()
    encode(texts)
    return sum(len(text.words) for text in texts) / (time.process_time() - started)


@torch.no_grad()
def f1(model: Model, evaluator: Evaluator, features: Sequence[Tensor]) -> float:
    blocks = map(model.words, evaluator.texts, features)
    clusters = model.resolve([[Shortlist(model.spans(words), len(words))] for words in blocks])
    return 100 * evaluator.score(clusters).scores["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timed", type=int, default=1, help="documents of LitBank")
    parser.add_argument("--scored", type=int, default=10)
    given = parser.parse_args()
    use_one_thread()
    model = read_model("people-places").load()
    evaluator = Evaluator(load_corpus("litbank").split(0).dev[: given.scored], singletons=True)
    texts, timed = evaluator.texts, evaluator.texts[: given.timed]
    plain = Encoder(model.settings.encoder, CPU, dtype=torch.float32)
    base, score = rate(plain.encode, timed), f1(model, evaluator, [*map(model.features, texts)])
    print("| Way | Words/s | Speed-up | Change in F1 |\n|---|---|---|---|")
    print(f"| Torch | {base:,.0f} | | from {score:.1f} |", flush=True)

    def row(name: str, own: float, before: float, scored: Encoder | None = None) -> None:
        change = f"{f1(model, evaluator, scored.encode(texts)) - score:+.1f}" if scored else ""
        print(f"| {name} | {own:,.0f} | {own / before:.2f} | {change} |", flush=True)

    quickest = with_context(model.features.encoder, 0.0625)
    row("A context of 1/16", rate(with_context(plain, 0.0625).encode, timed), base, quickest)
    for corpus, count in (("friends", 8), ("mudoco", 32)):
        short = load_corpus(corpus).documents[:count]
        own = rate(lambda texts: batched(plain, texts), short)
        row(f"Short documents in batches, on `{corpus}`", own, rate(plain.encode, short))
    with tempfile.TemporaryDirectory() as folder:
        for name, encoder in runtimes(plain, Path(folder)).items():
            row(name, rate(encoder.encode, timed), base, encoder if "int8" in name else None)


if __name__ == "__main__":
    main()
