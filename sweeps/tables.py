"""A stored sweep's results, by its name."""

import pandas as pd

from ray_jobs.tracking.reader import read_sweep
from sweeps.results.tables import active_table, online_table


def sweep_table(name: str, online: bool = False, document_counts: bool = False) -> pd.DataFrame:
    """The sweep's finished cells: a row for each cycle, or for each online evaluation."""
    sweep = read_sweep(name)
    return online_table(sweep) if online else active_table(sweep, document_counts)


def sweep_progress(name: str) -> tuple[int, int]:
    """Cells done, and cells planned."""
    return read_sweep(name).progress
