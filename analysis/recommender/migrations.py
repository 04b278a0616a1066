"""Brings the evidence that earlier releases wrote up to today's format."""

import re
from typing import Any

from analysis.axes import FINE_TUNING, MODEL
from analysis.tables.migrations import ASSUMED
from coref.storage import digest

RELEASED_MODELS = {
    "999d31d2817289fd8a7807e6484ad72b": "general",
    "82052eceacf7c52bdc5583e69266a0ab": "general-ontonotes-rules",
    "0c56db81452ec5cd91d2d2d86aa6505a": "general-people-places",
    "85727e3f23e3945a838cbf1250e77b89": "general-characters",
    "8f70de9aa80ba1e67b9f1ccfcb24684f": "all-entities",
    "c6898ae5f55a61c13c7cc7e404da8d8d": "ontonotes-rules",
    "cc7268ff39684ee08534af8c31df2c07": "people-places",
    "f39cbb0f7a7a8ba87d67c846f7d0b60e": "characters",
    "ad512e2a3a56fa6e57f60be1f6b0bc9f": "ontogum-icoref",
    "3abb78aeea8d9bcc376e2fbfa7ac841a": "default-c2f",
    "7dcea290d9b101163477ec7a4d797feb": "multilingual",
}
"""By fingerprint, the models that shipped while evidence recorded only their hashes."""


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a file of format 1 or 2, in format 3. Any other is returned as it is.

    Such a file does not name its model, and leaves out the recipe `adapt`. It says `default` for
    `ontogum-icoref` in the label that tells the parts of one sweep apart: `pilot [default, head]`.
    """
    if content["format_version"] not in (1, 2):
        return content
    recipe = {"method": ASSUMED[FINE_TUNING], **content["method"].get(FINE_TUNING.name, {})}
    return content | {
        "format_version": 3,
        "sweep": re.sub(r"(?<= \[)default(?=(, .*)?\]$)", str(ASSUMED[MODEL]), content["sweep"]),
        "model": content["model"] | {"name": RELEASED_MODELS.get(content["model"]["hash"])},
        **{key: content[key] | {FINE_TUNING.name: recipe} for key in ("method", "spec")},
    }


def released_model(model_hash: str) -> tuple[str, str] | None:
    """The name and fingerprint of the released model that a run's `model_hash` stands for."""
    for fingerprint, name in RELEASED_MODELS.items():
        if model_hash in (fingerprint, digest([(name, fingerprint)])):
            return name, fingerprint
    return None
