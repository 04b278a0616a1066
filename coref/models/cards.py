"""Lists the shipped models: their names, guidelines, training corpora, files and scores."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

FOLDER = Path(__file__).with_name("shipped")
DEFAULT = "default"
"""In place of a model's name: the shipped one that fits the guidelines and the language."""
DEFAULT_C2F = "default-c2f"
"""In place of a model's name: the C2F variant of the model that `DEFAULT` stands for."""
AUTO = "auto"
"""In place of a model's name: the fitting shipped model that best predicts the labels so far."""
CHOOSERS = (AUTO, DEFAULT, DEFAULT_C2F)
GENERAL = "general"
"""The model for text of which nothing is known."""
MULTILINGUAL = "multilingual"
"""The model for text that is not English."""
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Guidelines:
    """Annotation rules: which entities are marked, and whether singletons are."""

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
    """What a shipped source model marks, and what it was trained on."""

    family: str
    """The name of the file that holds the model's weights, without its extension."""
    guidelines: Guidelines
    corpora: tuple[str, ...]
    """The catalogue corpora that the model was trained on."""


LICENCE = "Apache-2.0 weights, from data under CC BY, CC BY-SA, Apache-2.0 and MIT"

PUBLISHED = {"litbank": "80.2 by fast-coref", "gap": "91.2 by Maverick"}
"""The best published F1 on each corpus's test set, by a system with a large encoder."""

WEAKNESSES = {
    "general": "Pronouns that need world knowledge; gender stereotypes; ends of technical terms",
    "gum": 'Those of `general`, but worse. Also "A and B", shared surnames and look-alike things',
    MULTILINGUAL: "Those of `all-entities`. In a language that it never saw, many mentions' ends",
}
"""Each family's known weaknesses."""

FAMILIES = {
    "gum": ("gum-source", "ontogum"),
    "general": (
        *("gum-source", "ontogum", "gum-academic", "gum-court", "gum-vlog"),
        *("litbank", "tne-news", "craft-train", "gap"),
    ),
}
"""Each family's training corpora. A family's models share a file, and all but a few weights."""


def member_name(family: str, guidelines: str) -> str:
    """The name of the family's model for these guidelines."""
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
    """A shipped source model, or a copy with part of its head retrained for C2F or for masking.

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
    """Dev scores by model, corpus and metric, as `python -m benchmarks.sources` wrote them.

    `gap` has the F1 of its pairs, and `winobias` the share of right pronouns on each side.
    """
    return json.loads((FOLDER / "scores.json").read_bytes())
