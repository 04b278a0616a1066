"""Trains a shipped family's masked and C2F variants, on a sample of the family's own training text.

python -m coref.training.sources.variants general|gum|multilingual
"""

import logging
from argparse import ArgumentParser
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
from torch import nn

from coref.encoding import quick
from coref.models.cards import CARDS, GENERAL, MULTILINGUAL, Variant
from coref.models.model import Model
from coref.models.store import read_model, save_family
from coref.settings import TrainingSettings
from coref.threads import use_one_thread
from coref.training.pace import Pace, part_of
from coref.training.sources import general, guidelines, multilingual
from coref.training.sources.excerpts import excerpts
from coref.training.sources.guidelines import Annotated
from coref.training.trainer import Training

WORDS = 50_000
"""The sample's size in words. Each part of the family's text has its share from training."""

EPOCHS = {"icoref": 1, "c2f": 3}

PACES = {
    "icoref": Pace(
        {"projection": 1e-4, "span_scorer": 1e-4, "pair_scorer": 3e-4, "pair_output": 3e-4}
    ),
    "c2f": Pace({"pair_scorer": 4e-3, "pair_output": 8e-3}),
}
"""The masked ICoref variant comes from the source. Each C2F one comes from the ICoref model of its
mask, whose mentions it keeps, so that the two differ in their linkers alone."""


def training_sample(family: str, written: Path) -> list[Annotated]:
    """About `WORDS` words of the family's fully labelled training documents."""
    if family == GENERAL:
        found = general.training_parts(written)
        names = ("gum", "litbank", "written", "everyday", "excerpts")
        parts = [(found[name], general.WORDS[name]) for name in names]
    elif family == MULTILINGUAL:
        parts = [(multilingual.training_documents(name), 1) for name in CARDS[family].corpora]
    else:
        documents = list(guidelines.gum())
        parts = [(documents, 7), ([one for some in excerpts(documents) for one in some], 1)]
    sample, random = [], np.random.default_rng(0)
    for documents, share in parts:
        room = WORDS * share / sum(each for _, each in parts)
        for at in random.permutation(len(documents)):
            if 0 < (words := len(documents[at].text.words)) <= room:
                sample.append(documents[at])
                room -= words
    return sample


def train_variant(family: str, architecture: str, mask: str, sample: Sequence[Annotated]) -> None:
    """Train one variant of every member of the family, and write its file."""
    sources = {card.guidelines.name: name for name, card in CARDS.items() if card.family == family}
    parent_mask, pace = mask if architecture == "c2f" else "full", PACES[architecture]
    parents = {k: read_model(Variant(name, mask=parent_mask).name) for k, name in sources.items()}
    is_quick = quick.is_quicker(parents["all-entities"].settings.encoder)
    models = {
        key: _as_variant(saved.with_features(is_quick).load("auto"), architecture, mask)
        for key, saved in parents.items()
    }
    first = models["all-entities"]
    first.features.fill(document.text for document in sample)
    # The trainer takes members to share a weight where they hold the very same tensor.
    shared = {id(w): w for name, w in first.named_parameters() if name not in general.OWN}
    settings = TrainingSettings(epochs=EPOCHS[architecture], dropout=0.2)
    training, members = Training(first, settings, pace, 0, general.OWN), {}
    for key, model in models.items():
        start = deepcopy(first, dict(shared))
        start.load_state_dict(model.state_dict())
        start.settings = model.settings
        annotations = [each.annotation(key) for each in sample if key in each.clusters]
        members[key] = training.add_member(start, annotations)
    training.run(log_level=logging.INFO)
    trained = {key: training.result(member) for key, member in members.items()}
    for model in trained.values():  # It is for exact features as much as for quick ones.
        encoder = model.settings.encoder.model_copy(update={"quick": False})
        model.settings = model.settings.model_copy(update={"encoder": encoder})
    moved = {name for name, _ in first.named_parameters() if part_of(name) in pace.rates}
    path = Variant(sources["all-entities"], architecture, mask).files[-1]
    save_family(trained, general.OWN, path, parents["all-entities"].origin, moved.__contains__)


def _as_variant(parent: Model, architecture: str, mask: str) -> Model:
    """The parent's weights in a model of this architecture and mask."""
    features = parent.with_mask("masked" if mask == "masked" else "full").features
    model = Model(parent.settings.model_copy(update={"architecture": architecture}), features)
    for weight in model.linker.parameters():
        if weight.dim():  # Those that the parent lacks start without effect.
            nn.init.zeros_(weight)
    model.load_state_dict(parent.state_dict(), strict=False)
    return model


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("family", choices=sorted({card.family for card in CARDS.values()}))
    parser.add_argument("--written", type=Path, default=Path("data/written"))
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    use_one_thread()
    texts = training_sample(given.family, given.written)
    for variant in (("c2f", "full"), ("icoref", "masked"), ("c2f", "masked")):
        train_variant(given.family, *variant, texts)
