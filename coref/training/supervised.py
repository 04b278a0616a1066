"""Training on fully labelled documents: source models, and each domain's ceiling."""

import logging
from collections.abc import Callable, Iterator, Sequence

import torch

from coref.document import Document, Text
from coref.encoding.cache import FeatureCache
from coref.models.model import Model
from coref.models.words import block_slices
from coref.settings import ModelSettings, TrainingSettings
from coref.training.knowledge import Knowledge
from coref.training.trainer import fit

SAMPLE_WORDS = 30_000
"""The statistics of the encoder's features are taken from about this many words."""


def new_model(settings: ModelSettings, texts: Sequence[Text], seed: int, device: str) -> Model:
    """An untrained head that standardises its input by the features of `texts`."""
    features = FeatureCache(settings.encoder, device)
    features.fill(texts)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = Model(settings, features)
    stride = 1 + sum(len(text.words) for text in texts) // SAMPLE_WORDS
    sample = torch.cat([features(text)[::stride] for text in texts]).float()
    model.spans.standardise(sample.to(model.device))
    return model


def train_on_gold(
    start: Model,
    documents: Sequence[Document],
    settings: TrainingSettings,
    seed: int,
    dev_score: Callable[[Model], float] | None = None,
    log_level: int = logging.DEBUG,
) -> Model:
    parts = [part for document in documents for part in _parts(document) if part.words]
    start.features.fill(parts)
    return fit(start, [Knowledge.of_gold(p) for p in parts], settings, seed, dev_score, log_level)


def _parts(document: Document) -> Iterator[Document]:
    """A long document trains as several, of a block each, which bounds the memory of a step."""
    blocks, starts = block_slices(document), document.sentence_starts
    if len(blocks) == 1:
        yield document
        return
    for block in blocks:
        sentences, speakers = [], []
        for start, stop, speaker in zip(starts, starts[1:], document.speakers, strict=False):
            if start < block.stop and stop > block.start:
                sentences.append(document.words[max(start, block.start) : min(stop, block.stop)])
                speakers.append(speaker)
        clusters = tuple(
            tuple(
                (start - block.start, end - block.start)
                for start, end in cluster
                if block.start <= start and end < block.stop
            )
            for cluster in document.clusters
        )
        yield Document(document.id, tuple(sentences), tuple(speakers), clusters)
