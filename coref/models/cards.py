"""What each shipped model is for, and what it was made from."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

FOLDER = Path(__file__).with_name("shipped")
DEFAULT = "default"
"""In place of a model's name: the shipped one that fits the guidelines and the language."""
DEFAULT_C2F = "default-c2f"
"""The C2F variant of that model."""
AUTO = "auto"
"""In place of a model's name: whichever of the fitting ones best predicts the labels so far."""
CHOOSERS = (AUTO, DEFAULT, DEFAULT_C2F)
GENERAL = "general"
"""The model for text of which nothing is known."""
MULTILINGUAL = "multilingual"
"""The model for text that is not English."""
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Guidelines:
    name: str
    description: str
    entities: Literal["all", "some", "people"]
    singletons: bool = True


GUIDELINES = {
    each.name: each
    for each in (
        Guidelines("all-entities", "Every entity, even if mentioned once (GUM's rules)", "all"),
        Guidelines(
            "ontonotes-rules",
            "Every entity that is mentioned twice or more (OntoNotes' rules)",
            "all",
            singletons=False,
        ),
        Guidelines(
            "people-places",
            "People, places and organisations; appositives and predicates are not linked",
            "some",
        ),
        Guidelines(
            "characters", "Single people, marked by just the name or the head word", "people"
        ),
    )
}


@dataclass(frozen=True)
class Card:
    family: str
    """Its weights are in the file of this name."""
    guidelines: Guidelines
    corpora: tuple[str, ...]
    """Those of the catalogue that it was trained on."""
    licence: str = "Apache-2.0 weights, from CC BY and CC BY-SA data"


FAMILIES = {
    "gum": ("gum-source", "ontogum"),
    "general": (
        *("gum-source", "ontogum", "gum-academic", "gum-court", "gum-vlog"),
        *("litbank", "tne-news", "craft-train", "gap"),
    ),
}
"""The models of a family share a file, and all but a few weights."""


def member_name(family: str, guidelines: str) -> str:
    if family == "gum":
        return guidelines
    return family if guidelines == "all-entities" else f"{family}-{guidelines}"


CARDS = {
    **{
        member_name(family, name): Card(family, guidelines, FAMILIES[family])
        for family in ("general", "gum")
        for name, guidelines in GUIDELINES.items()
    },
    MULTILINGUAL: Card(
        MULTILINGUAL, GUIDELINES["all-entities"], ("gum-source", "openboek", "democrat")
    ),
}
"""The source models, by name. Each is an ICoref model that was trained with full attention."""


class Variant(NamedTuple):
    """A source model, or one made from it by training some of its head with another linker or mask.

    >>> Variant("general", "c2f", "masked").name, Variant("general").name
    ('general-masked-c2f', 'general')
    """

    source: str
    architecture: str = "icoref"
    mask: str = "full"

    @property
    def name(self) -> str:
        return self.source + self._suffixes[-1]

    @property
    def files(self) -> list[Path]:
        """The family's file, and then those that replace some of its weights, in order."""
        family = CARDS[self.source].family
        return [FOLDER / f"{family}{suffix}.safetensors" for suffix in self._suffixes]

    @property
    def _suffixes(self) -> list[str]:
        masked = "-masked" * (self.mask == "masked")
        return list(dict.fromkeys(["", masked, masked + "-c2f" * (self.architecture == "c2f")]))


SHIPPED = {
    (variant := Variant(source, architecture, mask)).name: variant
    for mask in ("full", "masked")
    for architecture in ("icoref", "c2f")
    for source in CARDS
}
"""Every shipped model, by name."""


def scores() -> dict[str, dict[str, dict[str, float]]]:
    """By model, corpus and metric, on dev data. `python -m benchmarks.sources` writes them."""
    return json.loads((FOLDER / "scores.json").read_bytes())
