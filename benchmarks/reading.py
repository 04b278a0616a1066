"""Reading speed at growing document lengths, and scoring speed.

Usage: python benchmarks/reading.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from coref.document import Document
from coref.formats import read_documents, write_documents
from coref.metrics import count

SENTENCE_WORDS = 20
WORDS_PER_MENTION = 7
MENTIONS_PER_CLUSTER = 4


def synthetic_document(words: int, seed: int = 0) -> Document:
    """One document with about LitBank's density of mentions, clustered at random."""
    places = [n for n in range(0, words - 1, WORDS_PER_MENTION) if (n + 1) % SENTENCE_WORDS]
    starts = np.random.default_rng(seed).permutation(places)
    groups = np.array_split(starts, len(starts) // MENTIONS_PER_CLUSTER)
    clusters = tuple(tuple((start, start + 1) for start in group) for group in groups)
    sentences = (("word",) * SENTENCE_WORDS,) * (words // SENTENCE_WORDS)
    return Document("synthetic", sentences, clusters=clusters)


def time_reading(path: Path) -> None:
    for words in (10_000, 100_000, 1_000_000):
        document = synthetic_document(words)
        for format in ("jsonlines", "conll", "conllu"):
            path.write_bytes(write_documents([document], format).encode())
            start = time.process_time()
            read_documents(path)
            print(f"read {words:>9,} words of {format:<9} {time.process_time() - start:6.2f} s")


def time_scoring(repeats: int = 200) -> None:
    key, response = (synthetic_document(2000, seed).clusters for seed in (0, 1))
    count(key, response)
    start = time.process_time()
    for _ in range(repeats):
        count(key, response)
    print(f"score 2,000 words: {1000 * (time.process_time() - start) / repeats:.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        time_reading(Path(folder, "document"))
    time_scoring()
