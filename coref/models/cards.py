"""What each shipped model is for, and what it was made from."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

FOLDER = Path(__file__).with_name("shipped")
DEFAULT = "default"
"""In place of a model's name: the shipped one that fits the guidelines and the language."""
GENERAL = "general"
"""The model for text of which nothing is known."""
MULTILINGUAL = "multilingual"
"""The model for text that is not English."""
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
ONTOGUM_HEADS = {"icoref": "ontogum-icoref", "c2f": "default-c2f"}
"""By architecture: two simple heads that were trained alike, and that a sweep can train again."""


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
    file: str
    guidelines: Guidelines
    corpora: tuple[str, ...]
    """Those of the catalogue that it was trained on."""
    licence: str = "Apache-2.0 weights, from CC BY and CC BY-SA data"


FAMILIES = {
    "gum": ("gum-source", "ontogum"),
    "general": ("gum-source", "ontogum", "gum-academic", "gum-court", "gum-vlog", "litbank"),
}
"""The models of a family share a file, and all but a few weights."""


def member_name(family: str, guidelines: str) -> str:
    if family == "gum":
        return guidelines
    return family if guidelines == "all-entities" else f"{family}-{guidelines}"


CARDS = {
    **{
        member_name(family, name): Card(f"{family}.safetensors", guidelines, FAMILIES[family])
        for family in ("general", "gum")
        for name, guidelines in GUIDELINES.items()
    },
    **{
        name: Card(f"{architecture}.safetensors", GUIDELINES["ontonotes-rules"], ("ontogum",))
        for architecture, name in ONTOGUM_HEADS.items()
    },
    MULTILINGUAL: Card(
        "multilingual.safetensors",
        GUIDELINES["all-entities"],
        ("gum-source", "openboek", "democrat"),
    ),
}


def scores() -> dict[str, dict[str, dict[str, float]]]:
    """By model, corpus and metric, on dev data. `python -m benchmarks.sources` writes them."""
    return json.loads((FOLDER / "scores.json").read_bytes())
