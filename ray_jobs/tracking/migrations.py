"""Reads the plan that a sweep's summary run has in an earlier format."""

from collections.abc import Mapping
from typing import Any

from ray_jobs.tracking.conditions import NO_AXIS, SOURCE_MODEL


def upgraded_plan(plan: Mapping[str, Any], models: Mapping[str | None, str]) -> Mapping[str, Any]:
    """The plan in today's format. `models` are the names of the sweep's sources, by hash.

    Format 1 has one value for each condition, and so one source model.
    """
    if "conditions" not in plan:
        return plan
    accepted = {
        name: {models.get(value, "") if name == SOURCE_MODEL else NO_AXIS: value}
        for name, value in plan["conditions"].items()
    }
    return {"cells": plan.get("cells", 0), "accepted": accepted}
