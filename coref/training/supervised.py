"""Training on fully labelled documents: source models, and each domain's ceiling."""

import logging
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial

import torch

from coref.corpora import Split
from coref.document import Document, Text
from coref.encoding.cache import FeatureCache
from coref.encoding.placement import Device
from coref.errors import SettingsError
from coref.metrics import count, f1_scores
from coref.models.model import Model
from coref.settings import ModelSettings, TrainingSettings
from coref.training.link_start import heads_by_rule, start_link_encoder
from coref.training.partial_annotation import PartialAnnotation
from coref.training.trainer import fit

SAMPLE_WORDS = 30_000
"""The statistics of the encoder's features are taken from about this many words."""


def new_model(settings: ModelSettings, texts: Sequence[Text], seed: int, device: Device) -> Model:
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


def train_source(
    settings: ModelSettings, split: Split, training: TrainingSettings, seed: int, device: Device
) -> Model:
    """A new model, trained on a split's pool."""
    check_dev(split, training)  # Before the encoder has run for minutes.
    start = new_model(settings, split.pool, seed, device)
    if settings.link_encoder:
        start_link_encoder(start, [(d.text, heads_by_rule(d)) for d in split.pool])
    return train_on_split(start, split, training, seed, logging.INFO)


def train_on_split(
    start: Model,
    split: Split,
    training: TrainingSettings,
    seed: int,
    log_level: int = logging.DEBUG,
) -> Model:
    """Train a copy of `start` on the whole pool, under the split's rule on singletons."""
    check_dev(split, training)
    start = copy(start)
    start.set_singleton_rule(split.singletons)
    pool = [d if split.singletons else d.without_singletons() for d in split.pool]
    return train_on_gold(start, pool, training, seed, partial(dev_f1, split), log_level)


def train_on_gold(
    start: Model,
    documents: Sequence[Document],
    settings: TrainingSettings,
    seed: int,
    dev_score: Callable[[Model], float] | None = None,
    log_level: int = logging.DEBUG,
) -> Model:
    """Train a copy of `start` on fully labelled documents, and return it."""
    if not settings.encoder_rank:
        start.features.fill(documents)
    annotations = [PartialAnnotation.of_gold(document) for document in documents]
    return fit(start, annotations, settings, seed, dev_score, log_level=log_level)


def check_dev(split: Split, training: TrainingSettings) -> None:
    """Raise SettingsError if the training stops early and the split has no dev set."""
    if training.patience and not split.dev:
        raise SettingsError("early stopping needs a dev set; give one, or leave patience out")


def dev_f1(split: Split, model: Model) -> float:
    """The model's CoNLL F1 on the split's dev set."""
    pairs = zip(split.dev, model.predict([document.text for document in split.dev]), strict=True)
    counts = sum(count(gold.clusters, found, split.singletons) for gold, found in pairs)
    return float(f1_scores(counts)["f1"])
