"""What users launch: specs, presets and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sweeps.running import SweepError, run, run_online, sweep_table

__all__ = ["SweepError", "run", "run_online", "sweep_table"]


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'sweeps' has no attribute {name!r}")
    return getattr(import_module("sweeps.running"), name)
