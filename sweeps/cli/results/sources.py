"""Finds the results that `report` and `penalty` are given: sweeps by name, or CSV files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis import TableError, read_results
from analysis.names import listed
from analysis.tables.layouts import ACTIVE, ONLINE, Layout
from analysis.tables.tidy import tidy

_TABLE_SUFFIXES = (".csv", ".tsv", ".gz")


@dataclass(frozen=True)
class Results:
    """The rows of all sources, as an active-learning table and an online one."""

    active: pd.DataFrame
    online: pd.DataFrame
    progress: tuple[int, int]
    """Cells done and planned, over the named sweeps."""


def gather(sources: Sequence[str], domains: Sequence[str], *, in_full: bool) -> Results:
    """Join the sources' rows, keeping only `domains` if any are given.

    `in_full` also reads each sweep's online table and its document and error counts.
    """
    tables: dict[Layout, list[pd.DataFrame]] = {ACTIVE: [], ONLINE: []}
    for source in filter(is_file, dict.fromkeys(sources)):
        table = read_results(source)
        tables[ONLINE if "system" in table else ACTIVE].append(table)
    done = planned = 0
    if names := [source for source in dict.fromkeys(sources) if not is_file(source)]:
        stored = _stored(names, in_full)
        tables[ACTIVE].append(stored.active)
        tables[ONLINE].append(stored.online)
        done, planned = stored.progress

    active, online = _joined(tables[ACTIVE], ACTIVE), _joined(tables[ONLINE], ONLINE)
    known = sorted({*active["domain"], *online["domain"]})
    if not known and not planned:
        raise TableError(f"there are no results in {listed(sources)}")
    if unknown := [domain for domain in domains if domain not in known]:
        raise TableError(
            f"there are no results for {listed(unknown)}, only for {listed(known, 20)}"
        )
    if domains:
        active, online = (table[table["domain"].isin(domains)] for table in (active, online))
    return Results(active, online, (done, planned))


def _stored(names: list[str], in_full: bool) -> Results:
    """Sweeps are joined by their runs, which know more of what they share than their rows do."""
    from sweeps.results.joining import read_sweeps
    from sweeps.results.tables import active_table, online_table

    sweeps, label = read_sweeps(names), f"sweep {' + '.join(names)}"
    done, planned = map(sum, zip(*(sweep.progress for sweep in sweeps), strict=True))
    return Results(
        tidy(active_table(*sweeps, document_counts=in_full, error_counts=in_full), ACTIVE, label),
        tidy(online_table(*sweeps if in_full else ()), ONLINE, label),
        (done, planned),
    )


def is_file(source: str) -> bool:
    """Whether a source is meant as a file. A folder may share its name with a sweep."""
    path = Path(source)
    try:
        return path.suffix.lower() in _TABLE_SUFFIXES or (path.exists() and not path.is_dir())
    except OSError:
        return True


def _joined(tables: list[pd.DataFrame], layout: Layout) -> pd.DataFrame:
    filled = [table for table in tables if not table.empty]
    if not filled:
        return pd.DataFrame(columns=list(layout.columns))
    return filled[0] if len(filled) == 1 else tidy(pd.concat(filled), layout)
