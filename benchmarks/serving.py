"""How long the recommender's API takes, in wall time.

python -m benchmarks.serving
"""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from analysis.api.app import MAX_BODY_BYTES, MOST_TEXTS, create_app
from analysis.recommender.adviser import Adviser
from analysis.recommender.probe import simulated_probe
from coref.corpora import load_corpus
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
    pool = load_corpus("litbank").documents
    probes = {
        size: [{"sentences": each.sentences, "clusters": each.clusters} for each in documents]
        for size, documents in (("20 minutes", simulated_probe(pool, 0)), ("20 novels", pool[:20]))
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
        for size, probe in probes.items():
            body = {"texts": novels[:20], "hours": 4, "probe": probe}
            print(f"with a probe of {size}: {seconds(partial(post, body)):.2f} s")
        print(f"the slowest of {len(health)} health checks meanwhile: {1000 * max(health):.0f} ms")
        names = [domain["name"] for domain in client.get("/v1/domains").json()]
        post({"domain": names[0], "latency_ms": 100})
        for budget in ({"spans": 300}, {"hours": 2}, {"spans": 1000}, {"latency_ms": 100}):
            known = [1000 * seconds(partial(post, {"domain": n, **budget})) for n in names * 3]
            print(
                f"a swept domain, {budget}: median {np.median(known):.0f} ms, most {max(known):.0f}"
            )
        print(f"a 413: {1000 * seconds(partial(post, ['x' * MAX_BODY_BYTES], 413)):.0f} ms")


if __name__ == "__main__":
    api()
