"""Accuracy from cached features against live systems, and what latency times."""

import numpy as np
import pytest
import torch

from coref.document import Document, Text
from coref.encoding.cache import FeatureCache
from coref.encoding.encoder import Encoder
from coref.metrics import count, f1_scores
from coref.online import OnlineResolver, latency
from coref.online.evaluation import evaluate
from coref.online.latency import measure_latency, spread_prefixes
from coref.settings import OnlineSettings


def prefix(document, sentences):
    words = document.sentence_starts[sentences]
    clusters = [[span for span in cluster if span[1] < words] for cluster in document.clusters]
    return Document("", document.sentences[:sentences], document.speakers[:sentences], clusters)


@pytest.fixture(scope="module")
def documents(dialogues):
    return [prefix(dialogues[0], 11), prefix(dialogues[1], 7)]


@pytest.fixture(scope="module")
def models(model):
    full = model.with_mask("full")
    full.features.encoder = Encoder(full.settings.encoder, full.device, dtype=torch.float32)
    return {"masked": model, "full": full}


def live_outputs(model, document, settings):
    steps = range(1, len(document.sentences) + 1)
    if settings.system == "icoref":
        resolver = OnlineResolver(model, settings.rollback)
        turns = zip(document.sentences, document.speakers, strict=True)
        return [resolver.feed(*turn).clusters for turn in turns]
    if settings.system == "offline":
        return [() for _ in steps[1:]] + model.predict([document])
    return model.predict([prefix(document, step) for step in steps])


@pytest.mark.parametrize("mask", ["masked", "full"])
@pytest.mark.parametrize(
    ("system", "rollback"), [("offline", 0), ("naive-c2f", 0), ("icoref", 0), ("icoref", 3)]
)
def test_scores_are_those_of_the_live_system(
    models, documents, system, rollback, mask, monkeypatch
):
    model, settings = models[mask], OnlineSettings(system=system, rollback=rollback, mask=mask)
    counts = [
        [
            count(prefix(document, step).clusters, clusters)
            for step, clusters in enumerate(live_outputs(model, document, settings), 1)
        ]
        for document in documents
    ]
    first = evaluate(model, [*documents, Document("empty", [])], True, settings)
    assert first.metrics["final_f1"] == pytest.approx(f1_scores(sum(c[-1] for c in counts))["f1"])
    running = [np.mean([f1_scores(row)["f1"] for row in rows if row[-1]]) for rows in counts]
    assert first.metrics["running_f1"] == pytest.approx(np.mean(running))
    assert first.metrics["rollback_rate"] == ((3 + 2) / 18 if rollback else 0)
    assert bool(first.edits) == bool(rollback)
    monkeypatch.setattr(model.features, "encoder", None)  # The second time, all is cached.
    assert evaluate(model, documents, True, settings).metrics == first.metrics


def test_a_sample_of_prefixes_has_their_own_scores_and_the_true_final_one(models, documents):
    model, (document, _) = models["full"], documents
    every = OnlineSettings(system="naive-c2f", mask="full")
    exact, sampled = (
        evaluate(model, [document], True, settings).metrics
        for settings in (every, every.model_copy(update={"scored_prefixes": 2}))
    )
    prefixes = [prefix(document, 3), prefix(document, 9)]
    rows = [count(p.clusters, model.predict([p])[0]) for p in prefixes]
    assert sampled["running_f1"] == pytest.approx(f1_scores(rows)["f1"].mean())
    assert sampled["final_f1"] == exact["final_f1"]


def test_a_damaged_recording_is_made_again(model, documents, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))
    settings = OnlineSettings(rollback=4)
    before = evaluate(model, documents, True, settings).metrics
    files = list((tmp_path / "cache" / "online").rglob("*.safetensors"))
    for file in files:
        file.write_bytes(file.read_bytes()[:-9])
    assert files
    assert evaluate(model, documents, True, settings).metrics == before


@pytest.mark.parametrize(
    ("system", "rollback", "steps"),
    [
        ("offline", 0, [12]),
        ("naive-c2f", 0, [4, 6, 9, 12]),
        ("icoref", 0, [3, 2, 3, 3]),
        ("icoref", 2, [3, 5, 3, 6]),
    ],
)
def test_latency_covers_the_encoder_s_work_for_a_step(model, monkeypatch, system, rollback, steps):
    """The clock ticks a millisecond for each subword that enters the encoder's first layer."""
    ticks = []
    text = Text("", [["a", "b"], ["c", "d"], ["e", "f", "g"], ["h", "i", "j"]])
    monkeypatch.setattr(latency.time, "perf_counter", lambda: sum(ticks) / 1000)
    monkeypatch.setattr(FeatureCache, "__call__", None)
    layer = model.features.encoder.network.encoder.layer[0].intermediate
    with layer.register_forward_hook(lambda _, inputs, __: ticks.append(inputs[0].shape[1])):
        figures = measure_latency(model, [text], OnlineSettings(system=system, rollback=rollback))
    assert figures["wait_ms"] == pytest.approx(steps[-1])
    assert figures["latency_p50_ms"] == pytest.approx(np.median(steps))
    assert figures["latency_p95_ms"] == pytest.approx(np.percentile(steps, 95))
    assert sum(ticks) > sum(steps)  # The warm-up is not counted.


def test_timed_prefixes_are_spread_over_all_lengths():
    texts = [Text("long", [["a"] * 10] * 4), Text("short", [["a"] * 3] * 3)]
    chosen = [(text.id, sentences) for text, sentences in spread_prefixes(texts, 3)]
    assert chosen == [("short", 1), ("long", 1), ("long", 4)]
    assert len(spread_prefixes(texts, 99)) == len(spread_prefixes(texts, None)) == 7
