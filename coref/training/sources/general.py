"""Trains the `general` family, and the low-rank updates of the encoder that its members share.

python -m coref.training.sources.general data/written [--start general] [--output FILE] [--scale N]
"""

import logging
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path

import numpy as np

from coref.corpora import load_corpus
from coref.encoding import quick
from coref.models.cards import FAMILIES, FOLDER, GENERAL, GUIDELINES, member_name
from coref.models.store import read_model, save_family
from coref.settings import LOW_RANK_TRAINING
from coref.threads import use_one_thread
from coref.training.pace import Pace
from coref.training.read_through import LabelledText
from coref.training.sources import guidelines
from coref.training.sources.augmentation import Names, varied
from coref.training.sources.excerpts import excerpts
from coref.training.sources.family import OWN_WEIGHTS, family_origin
from coref.training.sources.guidelines import Annotated
from coref.training.sources.written import read_folder
from coref.training.trainer import Training

TRAINING = LOW_RANK_TRAINING.model_copy(update={"epochs": 8, "encoder_layers": 6})

CONVENTIONS = {name: name for name in GUIDELINES} | {
    "tne-news": "all-entities",
    "craft-train": "ontonotes-rules",
}
"""Each member, and the one of the starting family that it starts as. The last two draw mentions'
ends in ways of their own. They are not shipped, and teach the others through shared weights."""

OWN = (*OWN_WEIGHTS, "spans.ends.bias", "spans.combine.bias", "spans.mention_hidden.bias")

WORDS = {
    "gum": 55_000,
    "litbank": 50_000,
    "written": 26_000,
    "everyday": 26_000,
    "gap": 36_000,
    "tne-news": 16_000,
    "craft-train": 13_000,
    "excerpts": 8_000,
}
"""The words of each part that an epoch reads. A part's texts are all read before any repeats."""

MASKED_SHARE = 0.12
"""The share of texts that are read with later sentences hidden, as the online resolver reads."""

LAYERS_A_TEXT = 2
"""GUM's texts have up to four layers of labels, of which each reading takes this many."""


def training_parts(written: Path) -> dict[str, list[Annotated]]:
    """The documents of each key of `WORDS`."""
    genres = (d for genre in ("academic", "court", "vlog") for d in guidelines.genre(genre))
    own = [Annotated(d.text, {"all-entities": d.clusters}) for d in read_folder(written)[0]]
    parts = {
        "gum": [*guidelines.gum(), *genres],
        "litbank": list(guidelines.published("litbank", "people-places")),
        "written": [d for d in own if not d.text.id.startswith("everyday/")],
        "everyday": [d for d in own if d.text.id.startswith("everyday/")],
        "gap": list(guidelines.gap()),
    }
    for name in ("tne-news", "craft-train"):
        parts[name] = [Annotated(d.text, {name: d.clusters}) for d in load_corpus(name).documents]
    parts["excerpts"] = [one for some in excerpts(parts["gum"] + parts["litbank"]) for one in some]
    return parts


def plan_readings(
    parts: dict[str, list[Annotated]], scale: float, random: np.random.Generator
) -> list[list[LabelledText]]:
    """The texts of each epoch, newly varied at each reading."""
    names = Names.of([document for part in parts.values() for document in part])
    epochs: list[list[LabelledText]] = [[] for _ in range(TRAINING.epochs)]
    for part, documents in parts.items():
        stream, read = _endless(documents, random), 0
        for number, epoch in enumerate(epochs, 1):
            while read < number * scale * WORDS[part]:
                epoch.append(_labelled(varied(next(stream), names, random), random))
                read += len(epoch[-1].text.words)
    return epochs


def _endless(documents: Sequence[Annotated], random: np.random.Generator) -> Iterator[Annotated]:
    while True:
        yield from (documents[at] for at in random.permutation(len(documents)))


def _labelled(document: Annotated, random: np.random.Generator) -> LabelledText:
    """The document with a random few layers. Published ones have 3 times the odds of others."""
    layers = list(document.clusters)
    odds = np.array([3 if name in ("all-entities", "ontonotes-rules") else 1 for name in layers])
    chosen = random.choice(layers, min(LAYERS_A_TEXT, len(layers)), False, odds / odds.sum())
    annotations = {
        position: document.annotation(name)
        for position, name in enumerate(CONVENTIONS)
        if name in chosen
    }
    return LabelledText(document.text, annotations, document.heads, random.random() < MASKED_SHARE)


def make(written: Path, output: Path, scale: float, parent: str) -> None:
    """Train on from the shipped family `parent`, and write to `output` after each epoch."""
    parts = training_parts(written)
    texts = [d.text for name, part in parts.items() if name != "excerpts" for d in part]
    origin = family_origin(FAMILIES[GENERAL], texts)
    saved = read_model(member_name(parent, "all-entities"))
    start = saved.with_features(quick.is_quicker(saved.settings.encoder)).load("auto")
    training, members = Training(start, TRAINING, Pace.plain(TRAINING), 0, OWN), {}
    for name, like in CONVENTIONS.items():
        (own := copy(start)).set_singleton_rule(GUIDELINES[like].singletons)
        members[name] = training.add_member(own)
        members[name].model.load_state_dict(
            read_model(member_name(parent, like)).load().state_dict()
        )

    def save() -> bool:
        family = {name: training.result(members[name]) for name in GUIDELINES}
        for model in family.values():  # It is for exact features as much as for quick ones.
            model.settings = model.settings.model_copy(update={"encoder": saved.settings.encoder})
        save_family(family, OWN, output, origin)
        return False

    seed = list(FAMILIES).index(parent)  # Going on from `general` must not repeat its readings.
    readings = plan_readings(parts, scale, np.random.default_rng(seed))
    training.read_through(readings, save, logging.INFO)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("written", type=Path, help="the folder of written texts")
    parser.add_argument("--start", choices=FAMILIES, default="gum", help="the family to go on from")
    parser.add_argument("--output", type=Path, default=FOLDER / f"{GENERAL}.safetensors")
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual number of words")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    use_one_thread()
    make(given.written, given.output, given.scale, given.start)
