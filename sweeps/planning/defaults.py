"""A key that a spec leaves out means what it meant when the sweep began."""

import logging
from typing import Any, TypeVar

from ray_jobs.tracking.reader import StoredSweep
from sweeps.specs.base import SweepSpec

SpecT = TypeVar("SpecT", bound=SweepSpec)

logger = logging.getLogger(__name__)

_KEYS = {"strategies", "fine_tuning", "model"}
_FORMAT_1 = {
    "al": {
        "model": ["default"],
        "fine_tuning": ["adapt"],
        "strategies": [
            *("random", "random-ment", "ment-ent", "clust-ent"),
            *("cond-ent", "joint-ent", "li-clust-ent", "whole-doc"),
        ],
    },
    "tune": {"model": ["default"], "fine_tuning": ["adapt"], "strategies": ["ment-ent"]},
    "online": {"model": ["default"]},
}
"""That format does not record its defaults."""


def with_first_defaults(spec: SpecT, sweep: StoredSweep) -> tuple[SpecT, dict[str, Any]]:
    """The spec as this sweep reads it, and the defaults to store with the sweep."""
    present = type(spec)().model_dump(mode="json", include=_KEYS)
    stored = _FORMAT_1 if sweep.defaults is None else sweep.defaults
    first = present | stored.get(spec.kind, {})
    kept = {
        key: values
        for key, values in first.items()
        if key not in spec.model_fields_set and values != present[key]
    }
    for key, values in kept.items():
        logger.info(
            "%s keeps the default that it began with: %s: %s", sweep.name, key, ", ".join(values)
        )
    read = type(spec).model_validate(kept)
    spec = spec.model_copy(update={key: getattr(read, key) for key in kept})
    return spec, {**stored, spec.kind: first}
