"""How long a system keeps its user waiting. The encoder runs live, and no cache is read."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from coref.devices import synchronise
from coref.document import Text
from coref.errors import CorpusError
from coref.models.model import Model
from coref.online.baselines import Rerunner
from coref.online.evaluation import ModelOverFeatures
from coref.online.resolver import OnlineResolver
from coref.online.updates import OnlineSystem
from coref.settings import OnlineSettings

WARM_UP_WORDS = 250


class _Step(NamedTuple):
    wall: float
    cpu: float


def measure_latency(
    model: Model, texts: Sequence[Text], settings: OnlineSettings, prefixes: int | None = None
) -> dict[str, float]:
    """The mean wait after a text's last sentence, and percentiles of the steps that give output.

    `naive-c2f` keeps nothing between steps, so its percentiles can come from a sample of at most
    `prefixes` steps. Each figure is given in wall time and in processor time, which on one CPU
    thread differ only if something else had the core.
    """
    texts = [text for text in texts if text.words]
    if not texts:
        raise CorpusError("there is nothing to time: the documents have no words")
    model = model.with_mask(settings.mask)
    opening = texts[0].excerpt(range(min(WARM_UP_WORDS, len(texts[0].words))))
    if settings.system == "icoref":
        resolver = OnlineResolver(model, settings.rollback)
        _, *streams = (list(_stream(resolver, text, model.device)) for text in (opening, *texts))
        waits = [stream[-1] for stream in streams]
        steps = [step for stream in streams for step in stream]
    else:
        _, *waits = (_rerun(model, text, len(text.sentences)) for text in (opening, *texts))
        steps = waits
        if settings.system == "naive-c2f":
            steps = [_rerun(model, *prefix) for prefix in spread_prefixes(texts, prefixes)]
    figures = {
        "wait": np.mean(waits, 0),
        "latency_p50": np.percentile(steps, 50, 0),
        "latency_p95": np.percentile(steps, 95, 0),
    }
    return {
        **{f"{name}_ms": 1000 * float(wall) for name, (wall, _) in figures.items()},
        **{f"{name}_cpu_ms": 1000 * float(cpu) for name, (_, cpu) in figures.items()},
        "timed_documents": len(texts),
        "timed_steps": len(steps),
    }


def spread_prefixes(texts: Sequence[Text], most: int | None) -> list[tuple[Text, int]]:
    """Up to `most` prefixes of all lengths, each as a text and a number of its sentences."""
    every = [(text, count) for text in texts for count in range(1, len(text.sentences) + 1)]
    every.sort(key=lambda prefix: prefix[0].sentence_starts[prefix[1]])
    size = min(len(every), most or len(every))
    return [every[rank] for rank in np.linspace(0, len(every) - 1, size).round().astype(int)]


def _stream(resolver: OnlineResolver, text: Text, device: torch.device) -> Iterator[_Step]:
    resolver.reset()
    for number, (words, speaker) in enumerate(zip(text.sentences, text.speakers, strict=True), 1):
        yield _timed(resolver, words, speaker, device, is_last=number == len(text.sentences))


def _rerun(model: Model, text: Text, sentences: int) -> _Step:
    encoder = model.features.encoder
    live = ModelOverFeatures(model, lambda prefix: encoder.encode([prefix])[0])
    system = Rerunner(live, {sentences})
    *earlier, last = zip(text.sentences[:sentences], text.speakers, strict=False)
    for words, speaker in earlier:
        system.feed(words, speaker)
    return _timed(system, *last, model.device, is_last=True)


def _timed(
    system: OnlineSystem, words: Sequence[str], speaker: str, device: torch.device, is_last: bool
) -> _Step:
    synchronise(device)
    wall, cpu = time.perf_counter(), time.process_time()
    update = system.feed(words, speaker)
    if is_last:
        _ = update.clusters  # The wait ends with the final prediction in hand.
    synchronise(device)
    return _Step(time.perf_counter() - wall, time.process_time() - cpu)
