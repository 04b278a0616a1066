"""Reads model files of formats 1 to 3, and knows the shipped models that have been replaced."""

import hashlib
from collections.abc import Mapping
from typing import Any

from coref.migrations import OMITTED_FROM_TRAINING, completed

FORMER_DEFAULT = "ontogum-icoref"
SUCCESSORS = {FORMER_DEFAULT: "ontonotes-rules"}
"""For a name that stored specs may hold, today's model of the same texts and guidelines."""

RELEASED_MODELS = {
    "999d31d2817289fd8a7807e6484ad72b": "general",
    "82052eceacf7c52bdc5583e69266a0ab": "general-ontonotes-rules",
    "0c56db81452ec5cd91d2d2d86aa6505a": "general-people-places",
    "85727e3f23e3945a838cbf1250e77b89": "general-characters",
    "8f70de9aa80ba1e67b9f1ccfcb24684f": "all-entities",
    "c6898ae5f55a61c13c7cc7e404da8d8d": "ontonotes-rules",
    "cc7268ff39684ee08534af8c31df2c07": "people-places",
    "f39cbb0f7a7a8ba87d67c846f7d0b60e": "characters",
    "ad512e2a3a56fa6e57f60be1f6b0bc9f": FORMER_DEFAULT,
    "3abb78aeea8d9bcc376e2fbfa7ac841a": "default-c2f",
    "7dcea290d9b101163477ec7a4d797feb": "multilingual",
}
"""The names of the models that earlier releases shipped, by fingerprint."""

ONTOGUM_HEADS = {k: n for k, n in RELEASED_MODELS.items() if n in (FORMER_DEFAULT, "default-c2f")}
"""The first release's models, which were trained on the same texts as the `gum` family."""

REPLACED = ONTOGUM_HEADS | {k: n for k, n in RELEASED_MODELS.items() if n.startswith("general")}
"""The released models whose weights are no longer shipped."""

_OMITTED = {
    "settings": {
        "encoder": {"keep_case": False, "quick": False},
        "link_encoder": False,
        "attention_heads": [],
        "word_classes": False,
        "mention_threshold": 0.0,
    },
    "origin": {
        "training": OMITTED_FROM_TRAINING,
        "corpora": [],
        "documents": [],
        "languages": ["en"],
    },
}


def upgraded_header(header: Mapping[str, Any]) -> Mapping[str, Any]:
    """The header with every value written out. A fingerprint is of the header as it was stored."""
    return completed(header, _OMITTED) if header["format_version"] <= 3 else header


def former_fingerprint(header: Mapping[str, Any], content: bytes) -> str | None:
    """A format 1 file's fingerprint, which is a hash of its bytes. None for any later format."""
    return hashlib.sha256(content).hexdigest()[:32] if header["format_version"] == 1 else None
