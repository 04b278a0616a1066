"""How long the recommender's API and an annotation cycle take, in wall time.

python -m benchmarks.serving [api] [cycle]
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch

from analysis.api.app import MAX_BODY_BYTES, MOST_TEXTS, create_app
from analysis.recommender.adviser import Adviser
from coref.active.annotator import SimulatedAnnotator
from coref.annotation import folder as files
from coref.annotation.events import Reply
from coref.annotation.project import Project
from coref.corpora import load_corpus
from coref.models.store import read_model
from coref.settings import TrialSettings
from tests.serving import serving


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def api() -> None:
    novels = [" ".join(document.words) for document in load_corpus("litbank").documents]
    room = MAX_BODY_BYTES - 100
    bodies = {
        "one page": novels[:1],
        "100 novels' openings": novels,
        "the most texts": ["She left it here."] * MOST_TEXTS,
        "one word that fills the body": ["x" * room],
        "emoji that fill the body": ["😀" * (room // 4)],
    }
    with serving(create_app(Adviser())) as client, ThreadPoolExecutor(1) as pool:

        def post(body: object, status: int = 200) -> None:
            content = json.dumps(body, ensure_ascii=False).encode()
            if (answer := client.post("/v1/recommend", content=content)).status_code != status:
                raise SystemExit(answer.text)

        post({"texts": ["Warm up."]})
        health = []
        for name, texts in bodies.items():
            answer = pool.submit(seconds, partial(post, {"texts": texts}))
            while not answer.done():
                health.append(seconds(lambda: client.get("/health")))
                time.sleep(0.02)
            print(f"{name}: {answer.result():.2f} s")
        print(f"the slowest of {len(health)} health checks meanwhile: {1000 * max(health):.0f} ms")
        names = [domain["name"] for domain in client.get("/v1/domains").json()]
        post({"domain": names[0], "latency_ms": 100})
        for budget in ({"spans": 300}, {"hours": 2}, {"spans": 1000}, {"latency_ms": 100}):
            known = [1000 * seconds(partial(post, {"domain": n, **budget})) for n in names * 3]
            print(
                f"a swept domain, {budget}: median {np.median(known):.0f} ms, most {max(known):.0f}"
            )
        print(f"a 413: {1000 * seconds(partial(post, ['x' * MAX_BODY_BYTES], 413)):.0f} ms")


def cycle() -> None:
    """From a batch's last answer to the next batch, once the texts are encoded."""
    torch.set_num_threads(1)
    pool = load_corpus("litbank").split(0, pool_words=52_000).pool
    gold, texts = SimulatedAnnotator(pool), [document.text for document in pool]
    for strategy in ("ment-ent", "joint-ent"):
        with tempfile.TemporaryDirectory() as folder:
            files.create(
                Path(folder), "litbank", texts, read_model(), TrialSettings(strategy=strategy)
            )
            project, times = Project(Path(folder)), []
            while not (progress := project.advance()).is_finished:
                labels = (gold.label(q.document, q.span) for q in progress.open_queries())
                project.answer([Reply(**label.model_dump()) for label in labels], progress.revision)
                times.append(seconds(project.advance))
        words = sum(len(text.words) for text in texts)
        print(
            f"{strategy}, {words:,} words: the slowest of {len(times)} cycles, {max(times):.1f} s"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("api", "cycle"):
        {"api": api, "cycle": cycle}[part]()
