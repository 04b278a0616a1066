"""A key that a spec leaves out means what it meant when the sweep began."""

import logging
from collections.abc import Mapping
from typing import Any, TypeVar

from coref.errors import SettingsError
from ray_jobs.tracking.reader import StoredSweep
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import SweepSpec

SpecT = TypeVar("SpecT", bound=SweepSpec)

logger = logging.getLogger(__name__)

_KEYS = {"strategies", "fine_tuning", "model"}


def with_first_defaults(spec: SpecT, sweep: StoredSweep) -> tuple[SpecT, dict[str, Any]]:
    """The spec as this sweep reads it, and the defaults to store with the sweep."""
    usual = type(spec)().model_dump(mode="json", include=_KEYS)
    stored = sweep.defaults
    first = usual | stored.get(spec.kind, {})
    unusual = {
        key: values
        for key, values in first.items()
        if key in _KEYS - spec.model_fields_set and values != usual[key]
    }
    for key, values in unusual.items():
        logger.info(
            "%s keeps the default that it began with: %s: %s", sweep.name, key, ", ".join(values)
        )
    read = type(spec).model_validate(unusual)
    spec = spec.model_copy(update={key: getattr(read, key) for key in unusual})
    if isinstance(spec, ActiveSpec):
        first["encoding"] = _first_encoding(spec, sweep.name, stored.get(spec.kind))
        spec = spec.model_copy(update={"encoding": first["encoding"]})
    return spec, {**stored, spec.kind: first}


def _first_encoding(spec: ActiveSpec, name: str, stored: Mapping[str, Any] | None) -> str:
    """A sweep never mixes two kinds of features."""
    first = stored["encoding"] if stored else spec.encoding
    if first != spec.encoding and "encoding" in spec.model_fields_set:
        raise SettingsError(
            f"{name} began with `encoding: {first}`, and keeps those features. Leave the key "
            f"out, or give the sweep another name to have `{spec.encoding}` ones"
        )
    return first
