"""Ways to encode faster on a CPU without bfloat16, and what quick features cost in F1.

    pip install onnx onnxruntime openvino    # for `ways` only
    python -m benchmarks.encoding [ways cost] [--words 20000]

`ways` times each on one thread, in turns. `cost` scores source models on pools that they never saw.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.devices import CPU
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.quick import CONTEXT, is_quicker, quick_encoder
from coref.metrics import f1_scores
from coref.models.store import read_model
from coref.threads import use_one_thread

SOURCES = {
    "litbank": "people-places",
    "friends": "general-characters",
    "gum-voyage": "general",
    "craft": "general-ontonotes-rules",
    "gicoref": "general-people-places",
    "mudoco": "general-ontonotes-rules",
    "potsdam": "multilingual",
    "ancor": "multilingual",
}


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


def ways() -> None:
    settings = read_model("people-places").settings.encoder
    plain, quick = Encoder(settings, CPU, dtype=torch.float32), quick_encoder(settings, {})
    texts = load_corpus("litbank").split(0).dev[:1]
    (exact,) = plain.encode(texts)
    spread = (exact - exact.mean(0)).float().norm()
    print("| Way | Words/s | Speed-up | Change in the features |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        encoders = {
            "Torch, float32": plain,
            **runtimes(plain, Path(folder)),
            "A context of 1/16": with_context(plain, CONTEXT),
            "Int8, a scale for each subword": with_context(quick, settings.context),
            "Both: quick features": quick,
        }
        turns = [[rate(each.encode, texts) for each in encoders.values()] for _ in range(3)]
        rates = np.median(turns, 0)
        for (name, encoder), own in zip(encoders.items(), rates, strict=True):
            change = (encoder.encode(texts)[0] - exact).float().norm() / spread
            print(f"| {name} | {own:,.0f} | {own / rates[0]:.2f} | {change:.0%} |", flush=True)
    for corpus, count in (("friends", 8), ("mudoco", 32)):
        short = load_corpus(corpus).documents[:count]
        encodings = partial(batched, plain), plain.encode, quick.encode
        together, alone, quickly = (rate(encode, short) for encode in encodings)
        for name, own in (("in batches", together), ("quick features", quickly)):
            print(f"| `{corpus}`, {name} | {own:,.0f} | {own / alone:.2f} | |", flush=True)


def cost(words: int) -> None:
    """The interval is from a bootstrap of each corpus's documents, paired between the two."""
    print("| Corpus | Exact | Quick | Change |\n|---|---|---|---|")
    random, changes, draws = np.random.default_rng(0), [], []
    for corpus, name in SOURCES.items():
        split, saved = load_corpus(corpus).split(0, pool_words=words), read_model(name)
        if not is_quicker(saved.settings.encoder):
            raise SystemExit("this CPU does not use quick features")
        evaluator, counts = Evaluator(split.pool, split.singletons), []
        for model in (saved.load("cpu"), saved.with_features(quick=True).load()):
            model.set_singleton_rule(split.singletons)
            counts.append(evaluator.evaluate(model).document_counts)
        size = len(split.pool)
        weights = np.vstack([np.ones(size), random.multinomial(size, [1 / size] * size, 2000)])
        exact, quick = (100 * f1_scores(weights @ np.array(each))["f1"] for each in counts)
        changes.append(quick[0] - exact[0])
        draws.append(quick[1:] - exact[1:])
        print(f"| `{corpus}` | {exact[0]:.1f} | {quick[0]:.1f} | {changes[-1]:+.1f} |", flush=True)
    low, high = np.quantile(np.mean(draws, 0), [0.025, 0.975])
    print(f"\nThe mean change is {np.mean(changes):+.2f} (95% interval {low:+.2f} to {high:+.2f}).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["ways", "cost"])
    parser.add_argument("--words", type=int, default=20_000, help="of each corpus")
    given = parser.parse_args()
    use_one_thread()
    for name in given.parts:
        {"ways": ways, "cost": partial(cost, given.words)}[name]()


if __name__ == "__main__":
    main()
