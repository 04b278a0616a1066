"""A key that a spec leaves out means what it meant when the sweep began."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from coref.errors import SettingsError
from coref.formats.language import ENGLISH
from coref.models.cards import MULTILINGUAL
from ray_jobs.tracking.reader import StoredSweep
from sweeps.planning.targets import Target
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import DECLARED, SweepSpec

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


def with_first_defaults(
    spec: SpecT, sweep: StoredSweep, targets: Sequence[Target] = ()
) -> tuple[SpecT, dict[str, Any]]:
    """The spec as this sweep reads it, and the defaults to store with the sweep.

    A new sweep's default model depends on the languages of its `targets`.
    """
    usual = type(spec)().model_dump(mode="json", include=_KEYS)
    present = usual | _model_for({target.language for target in targets})
    stored = _FORMAT_1 if sweep.defaults is None else sweep.defaults
    first = present | stored.get(spec.kind, {})
    unusual = {
        key: values
        for key, values in first.items()
        if key in _KEYS - spec.model_fields_set and values != usual[key]
    }
    for key, values in unusual.items():
        is_old = values != present[key]
        reason = (
            "keeps the default that it began with" if is_old else "has text that is not English"
        )
        logger.info("%s %s: %s: %s", sweep.name, reason, key, ", ".join(values))
    read = type(spec).model_validate(unusual)
    spec = spec.model_copy(update={key: getattr(read, key) for key in unusual})
    if isinstance(spec, ActiveSpec):
        first["encoding"] = _first_encoding(spec, sweep.name, stored.get(spec.kind))
        spec = spec.model_copy(update={"encoding": first["encoding"]})
    return spec, {**stored, spec.kind: first}


def _first_encoding(spec: ActiveSpec, name: str, stored: Mapping[str, Any] | None) -> str:
    """A sweep never mixes two kinds of features. One that began before the key is exact."""
    first = stored.get("encoding", "exact") if stored else spec.encoding
    if first != spec.encoding and "encoding" in spec.model_fields_set:
        raise SettingsError(
            f"{name} began with `encoding: {first}`, and keeps those features. Leave the key "
            f"out, or give the sweep another name to have `{spec.encoding}` ones"
        )
    return first


def _model_for(languages: set[str]) -> dict[str, list[str]]:
    """With English too, each domain needs a model of its own."""
    if languages <= {ENGLISH}:
        return {}
    return {"model": [DECLARED if ENGLISH in languages else MULTILINGUAL]}
