"""Stored sweeps' results, by name."""

from collections.abc import Sequence

import pandas as pd

from ray_jobs.tracking.reader import read_sweep
from sweeps.results.joining import warn_of_differences
from sweeps.results.tables import active_table, online_table


def sweep_table(
    name: str | Sequence[str],
    online: bool = False,
    document_counts: bool = False,
    error_counts: bool = False,
) -> pd.DataFrame:
    """The finished cells of a sweep, or of several: a row for each cycle, or online evaluation."""
    sweeps = [read_sweep(each) for each in dict.fromkeys([name] if isinstance(name, str) else name)]
    warn_of_differences(sweeps)
    return (
        online_table(*sweeps)
        if online
        else active_table(*sweeps, document_counts=document_counts, error_counts=error_counts)
    )


def sweep_progress(name: str) -> tuple[int, int]:
    """Cells done, and cells planned."""
    return read_sweep(name).progress
