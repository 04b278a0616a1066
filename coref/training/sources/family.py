"""Trains a family: one model for each set of guidelines, with all but a few weights in common."""

import logging
from collections.abc import Sequence
from copy import copy

import torch

from coref.document import Text
from coref.models import pair_features
from coref.models.cards import GUIDELINES
from coref.models.model import Model
from coref.models.sources import document_hash
from coref.models.store import Origin
from coref.settings import ModelSettings, TrainingSettings
from coref.training.link_start import start_link_encoder
from coref.training.pace import Pace
from coref.training.sources.excerpts import excerpts
from coref.training.sources.guidelines import Annotated
from coref.training.sources.word_classes import train_word_classes
from coref.training.supervised import new_model
from coref.training.trainer import Training

Family = dict[str, Model]

OWN_WEIGHTS = (
    "spans.boundary_width",
    "spans.boundary_output.weight",
    "spans.boundary_output.bias",
    "spans.rating.weight",
    "spans.rating.bias",
    "spans.link_encoder.hidden.bias",
    "linker.span_term.bias",
    "linker.output.bias",
)

SPEAKER_PENALTY = 6.0
"""What linking two speakers' "I" loses in score. It gains over 3 points on the dev data of Friends,
and costs nothing on GUM's."""


def new_family(
    settings: ModelSettings, documents: Sequence[Annotated], training: TrainingSettings
) -> Family:
    """Train a family from nothing, on the documents and on short excerpts of them."""
    model = new_model(settings, [document.text for document in documents], seed=0, device="cpu")
    start_link_encoder(model, [(document.text, document.heads) for document in documents])
    if settings.word_classes:
        train_word_classes(model, documents)
    short = [excerpt for own in excerpts(documents) for excerpt in own]
    family = train_family(model, [*documents, *short], training)
    for member in family.values():
        _separate_speakers(member)
    return family


def train_family(
    start: Model, documents: Sequence[Annotated], settings: TrainingSettings
) -> Family:
    """Train a copy of `start` for each set of guidelines that the documents are annotated under."""
    start.features.fill(document.text for document in documents)
    training, members = Training(start, settings, Pace.plain(settings), 0, OWN_WEIGHTS), {}
    for name, guidelines in GUIDELINES.items():
        annotations = [d.annotation(name) for d in documents if name in d.clusters]
        if annotations:
            (own := copy(start)).set_singleton_rule(guidelines.singletons)
            members[name] = training.add_member(own, annotations)
    training.run(log_level=logging.INFO)
    return {name: training.result(member) for name, member in members.items()}


def family_origin(corpora: tuple[str, ...], texts: Sequence[Text]) -> Origin:
    hashes = tuple(sorted({*map(document_hash, texts)}))
    return Origin(trained_on="+".join(corpora), corpora=corpora, documents=hashes)


@torch.no_grad()
def _separate_speakers(model: Model) -> None:
    """Set a prior against merging two speakers' "I", which GUM has too few speakers to teach.

    The two features are equal for any other span, so nothing else changes.
    """
    features = model.linker.output.weight[0, model.settings.pair_size :]
    features[pair_features.BOTH_SPEAK] -= SPEAKER_PENALTY
    features[pair_features.SAME_SPEAKER] += SPEAKER_PENALTY
