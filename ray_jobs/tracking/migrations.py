"""Reads what earlier releases stored in an experiment."""

from collections.abc import Mapping
from typing import Any

from ray_jobs.tracking.conditions import NO_AXIS, SOURCE_MODEL

FORMER_VERSIONS = ("1",)
"""In format 1, a sweep has one source model, recipe and annotator error."""
OMITTED_PARAMS = {"prices": "default"}
"""What a trial's params said by leaving these out."""


def upgraded_grid(stored: Mapping[str, Any], models: Mapping[str | None, str]) -> Mapping[str, Any]:
    """The tag `layout.GRID` in today's format. `models` names the sweep's sources by hash."""
    if "conditions" not in stored:
        return stored
    accepted = {
        name: {models.get(value, "") if name == SOURCE_MODEL else NO_AXIS: value}
        for name, value in stored["conditions"].items()
    }
    return {"cells": stored.get("cells", 0), "accepted": accepted}
