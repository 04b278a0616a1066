"""Whether a step's time and memory grow with the document. docs/benchmarks.md has the figures.

    python benchmarks/online/long_stream.py [SENTENCES]

It feeds the sample corpus, over and over, to one resolver as one document.
"""

import sys
import time
from itertools import cycle, islice

import numpy as np
import psutil
import torch

from coref.corpora.sample import read_sample
from coref.document import Span
from coref.online import OnlineResolver
from coref.online.running import PrefixScorer

LAP = 100
"""Sentences before the text repeats, so that every lap does the same work."""


def main(sentences: int) -> None:
    torch.set_num_threads(1)
    lap, gold, length = [], [], 0
    for document in read_sample("dialogue"):
        lap += zip(document.sentences, document.speakers, strict=True)
        gold += [_shifted(cluster, length) for cluster in document.clusters]
        length += len(document.words)
    lap = lap[:LAP]
    length = sum(len(words) for words, _ in lap)
    key = [
        [span for turn in range(sentences // LAP) for span in _shifted(within, turn * length)]
        for cluster in gold
        if (within := [span for span in cluster if span[1] < length])
    ]
    resolver, scorer = (
        OnlineResolver.load("ontonotes-rules", rollback=5),
        PrefixScorer(key, singletons=True),
    )
    steps, read = [], 0
    print("sentences  step ms  scoring ms  memory MB")
    for number, (words, speaker) in enumerate(islice(cycle(lap), sentences), 1):
        read += len(words)
        start = time.process_time()
        update = resolver.feed(words, speaker)
        middle = time.process_time()
        scorer.step(update, read)
        steps.append((middle - start, time.process_time() - middle))
        if number % LAP == 0:
            step, scoring = 1000 * np.mean(steps[-LAP:], 0)
            memory = psutil.Process().memory_info().rss / 1e6
            print(f"{number:9}  {step:7.1f}  {scoring:10.2f}  {memory:9.0f}")


def _shifted(cluster: list[Span] | tuple[Span, ...], words: int) -> list[Span]:
    return [(start + words, end + words) for start, end in cluster]


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
