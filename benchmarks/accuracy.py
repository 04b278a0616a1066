"""F1 against time: a new head on a frozen encoder, trained on LitBank's 80 training documents.

python -m benchmarks.accuracy [--words N] [ENCODER[:ARCHITECTURE] ...]

`--words` trains on a sample of the documents, and leaves the test set alone.
"""

import argparse
import time

import torch

from coref.active.evaluator import Evaluator
from coref.corpora import load_corpus
from coref.encoding.cache import FeatureCache
from coref.settings import EncoderSettings, ModelSettings, TrainingSettings
from coref.training.supervised import train_source

RUNS = (
    "FacebookAI/roberta-base",
    "FacebookAI/roberta-base:c2f",
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilroberta-base",
)


def main() -> None:
    torch.set_num_threads(1)
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", nargs="*", default=RUNS)
    parser.add_argument("--words", type=int)
    given = parser.parse_args()
    split = load_corpus("litbank").split(0, "dev" if given.words else "test", given.words)
    print("| Encoder | Layers | Model | Dev F1 | Test F1 | Encoding, words/s | Training, s |")
    print("|---|---|---|---|---|---|---|")
    for run in given.runs:
        name, _, architecture = run.partition(":")
        settings = ModelSettings(
            architecture=architecture or "icoref", encoder=EncoderSettings(name=name)
        )
        features = FeatureCache(settings.encoder)
        features.fill(split.pool)
        encoder, sample = features.encoder, split.pool[:2]
        started = time.process_time()
        encoder.encode(sample)
        rate = sum(len(text.words) for text in sample) / (time.process_time() - started)

        started = time.process_time()
        model = train_source(settings, split, TrainingSettings(), seed=0, device="cpu")
        seconds = time.process_time() - started
        evaluators = (Evaluator(part, split.singletons) for part in (split.dev, split.evaluation))
        dev, test = (100 * e.evaluate(model).scores["f1"] for e in evaluators)
        print(
            f"| {name} | {features.settings.layers} | {settings.architecture} | {dev:.1f} "
            f"| {'' if given.words else f'{test:.1f}'} | {rate:,.0f} | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
