"""Brings the evidence that earlier releases wrote up to today's format."""

import re
from typing import Any

from analysis.axes import FINE_TUNING, MODEL
from analysis.tables.migrations import ASSUMED
from coref.models.migrations import RELEASED_MODELS
from coref.storage import digest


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
