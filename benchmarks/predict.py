"""The speed of the whole of `predict`, beside a bare six-layer encoder in torch, in one run.

python -m benchmarks.predict            words a second, and the time to a first answer
python -m benchmarks.predict rows [N]   the memory of `corefsweep predict` over N rows of a table
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch
from joblib import cpu_count
from transformers import AutoModel, AutoTokenizer

import coref
from coref.corpora import load_corpus
from coref.encoding.quick import is_quicker
from coref.settings import EncoderSettings
from coref.threads import use_one_thread

BARE = "distilbert/distilroberta-base"
FIRST_ANSWER = "import coref; coref.load().predict(['Ann said that she had left.'])"


def rate(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> str:
    work(["Ann said that she had left."])
    started = time.perf_counter()
    work(texts)
    return f"{sum(len(text.split()) for text in texts) / (time.perf_counter() - started):,.0f}"


def speeds() -> None:
    use_one_thread()
    tokenizer, network = AutoTokenizer.from_pretrained(BARE), AutoModel.from_pretrained(BARE).eval()
    resolver, chapters = coref.load(device="cpu"), load_corpus("litbank").documents[:2]
    kinds = {
        "Chapters": [" ".join(chapter.words) for chapter in chapters],
        "Sentences": [" ".join(sentence) for sentence in chapters[0].sentences],
    }

    @torch.no_grad()
    def bare(texts: Sequence[str]) -> None:
        for text in texts:
            for window in torch.tensor(tokenizer(text, verbose=False)["input_ids"]).split(512):
                network(window[None])

    print(f"Quick features: {is_quicker(EncoderSettings())}")
    print(f"| Words a second | Bare encoder | `predict` | On {cpu_count()} cores |\n{'|---' * 4}|")
    for kind, texts in kinds.items():
        ways = bare, resolver.predict, lambda own: list(resolver.stream(own, threads=cpu_count()))
        print(f"| {kind} | {' | '.join(rate(way, texts) for way in ways)} |", flush=True)
    seconds, _ = run([sys.executable, "-c", FIRST_ANSWER])
    print(f"The first answer in a new process: {seconds:.1f} CPU-seconds")


def run(command: Sequence[str | Path]) -> tuple[float, float]:
    """CPU-seconds, and peak memory in MB."""
    usage: resource.struct_rusage = os.wait4(subprocess.Popen(command).pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def rows(count: int = 100_000, *flags: str) -> None:
    with TemporaryDirectory() as folder:
        for size in (count // 10, count):
            texts = [f"Patient{number} lost her keys." for number in range(size)]
            pd.DataFrame({"text": texts}).to_csv(table := Path(folder, "notes.csv"), index=False)
            output = Path(folder, f"{size}.jsonl")
            command = [sys.executable, "-m", "sweeps.cli", "predict", table, "--output", output]
            seconds, memory = run([*command, *flags])
            print(f"{size:,} rows: {seconds:.0f} CPU-seconds, {memory:,.0f} MB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["rows"]:
        rows(*map(int, sys.argv[2:3]), *sys.argv[3:])
    else:
        speeds()
