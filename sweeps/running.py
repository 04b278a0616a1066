"""The Python interface: launch a sweep from a script or a notebook, and get its table."""

import logging
import os
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from coref.errors import CorefsweepError, SettingsError
from ray_jobs.cluster.loopback import restore_user_home
from sweeps.launch import launch
from sweeps.planning.active import plan_active
from sweeps.planning.online import plan_online
from sweeps.planning.sweep import PlannedSweep
from sweeps.results.tables import sweep_table
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import LoadedSpec, SpecT, load_spec
from sweeps.specs.online import OnlineSpec
from sweeps.terminal import progress_shown

logger = logging.getLogger(__name__)

Spec = str | os.PathLike[str] | Mapping[str, Any] | None


class SweepError(CorefsweepError):
    """Some cells failed. `table` has the results of the others."""

    def __init__(self, message: str, table: pd.DataFrame) -> None:
        super().__init__(message)
        self.table = table


def run(spec: Spec = None, **overrides: Any) -> pd.DataFrame:
    """Launch or resume an active-learning sweep, and return its table, with a row for each cycle.

    `spec` is a YAML file, a preset's name, or a mapping of a spec's keys. `overrides` are such
    keys too, and win as flags do. With neither, the demo runs.
    """
    with progress_shown():
        loaded = _load(ActiveSpec, spec, overrides)
        return _table(plan_active(loaded.spec, loaded.folders), online=False)


def run_online(spec: Spec = None, **overrides: Any) -> pd.DataFrame:
    """Launch or resume an online sweep, as `run` does, and return a row for each evaluation."""
    with progress_shown():
        loaded = _load(OnlineSpec, spec, overrides)
        return _table(plan_online(loaded.spec), online=True)


def _load(kind: type[SpecT], spec: Spec, overrides: Mapping[str, Any]) -> LoadedSpec[SpecT]:
    restore_user_home()
    if spec is None and not overrides:
        spec = "demo"
    if not isinstance(spec, str | os.PathLike | Mapping | None):
        raise SettingsError(f"a spec is a path, a preset or a mapping, not {spec!r:.60}")
    source = _keys(spec) if isinstance(spec, Mapping) else None if spec is None else os.fspath(spec)
    return load_spec(kind, source, _keys(overrides), as_flags=False)


def _keys(given: Mapping[str, Any]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for name, value in given.items():
        key = ActiveSpec.key(name)
        if key in keys:
            raise SettingsError(f"`{key}` is given twice; keep one")
        keys[key] = ["all"] if key == "m" and value is None else _plain(value)
    return keys


def _plain(value: Any) -> Any:
    """Convert paths, ranges, arrays and functions to what a spec's file would have."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(inner) for inner in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return _importable(value) if callable(value) else value


def _importable(function: Callable[..., Any]) -> str:
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    if module == "__main__" or not name.isidentifier():
        raise SettingsError(
            f"actors cannot import {name or function!r}; define it at the top of a module of its "
            "own, and import it from there"
        )
    return f"{module}:{name}"


def _table(planned: PlannedSweep, online: bool) -> pd.DataFrame:
    failed = launch(planned, show=lambda text: logger.info("%s", text))
    table = sweep_table(planned.name, online)
    if failed:
        raise SweepError(
            f"cells of {planned.name} failed; the same call tries only those again", table
        )
    return table
