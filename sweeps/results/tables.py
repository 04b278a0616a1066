"""A named sweep as a tidy table: the form in which results leave MLflow."""

import json
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pandas as pd

from ray_jobs.cells.active import CEILING, TRIAL, cycle_records
from ray_jobs.cells.online import LATENCY, ONLINE, UNADAPTED
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_steps
from ray_jobs.tracking.store import open_store

logger = logging.getLogger(__name__)

_PICKED = ("picked_non_mention", "picked_pronoun", "picked_singleton", "picked_linked")
_ACTIVE_COLUMNS = {
    **{"domain": str, "strategy": str, "k": int, "m": str, "seed": int},
    **{"cycle": int, "spans": int, "documents_read": int, "f1": float, "mention_f1": float},
    "words_read": int,
    **dict.fromkeys(("muc_f1", "bcubed_f1", "ceafe_f1"), float),
    **dict.fromkeys(("f1_with_singletons", "f1_without_singletons"), float),
    **dict.fromkeys(_PICKED, int),
    "ceiling_f1": float,
}
_ONLINE_COLUMNS = {
    **{"domain": str, "system": str, "rollback": int, "seed": int},
    **{"train_mask": str, "inference_mask": str},
    **dict.fromkeys(("final_f1", "running_f1", "wait_ms"), float),
    **dict.fromkeys(("latency_p50_ms", "latency_p95_ms", "rollback_rate"), float),
    **{"architecture": str, "strategy": str, "k": str, "m": str},
    **dict.fromkeys(("source_final_f1", "source_running_f1", "edits"), float),
    **{
        f"edits_{subject}{outcome}": float
        for subject in ("", "mention_", "link_")
        for outcome in ("fixed", "broken", "swapped")
    },
    **dict.fromkeys(("wait_cpu_ms", "latency_p50_cpu_ms", "latency_p95_cpu_ms"), float),
}
_DOWNLOAD_THREADS = 4


def active_table(sweep: StoredSweep, document_counts: bool = False) -> pd.DataFrame:
    ceilings = {_split_of(run): run.curve[0]["f1"] for run in _finished(sweep, CEILING)}
    runs = _finished(sweep, TRIAL)
    rows = [
        {**run.params, **metrics, "ceiling_f1": ceilings.get(_split_of(run))}
        for run in runs
        for metrics in run.curve
    ]
    table = pd.DataFrame(rows, columns=list(_ACTIVE_COLUMNS))
    table = table.fillna(dict.fromkeys(_PICKED, 0)).astype(_ACTIVE_COLUMNS)
    if document_counts:
        table["document_counts"] = list(_document_counts(runs))
    return _sorted(table, ["domain", "strategy", "k", "m", "seed", "cycle"])


def online_table(sweep: StoredSweep) -> pd.DataFrame:
    """Each evaluation, with its system's latency and, after a trial, its source model's scores."""
    latencies = {_system_of(run): run.curve[-1] for run in _finished(sweep, LATENCY)}
    sources = {
        (_system_of(run), _split_of(run), run.params["model_hash"]): {
            f"source_{name}": value for name, value in run.curve[-1].items()
        }
        for run in _finished(sweep, UNADAPTED)
    }
    rows = [
        {
            **run.params,
            **latencies.get(_system_of(run), {}),
            **sources.get((_system_of(run), _split_of(run), run.params["model_hash"]), {}),
            **run.curve[-1],
        }
        for run in _finished(sweep, ONLINE)
    ]
    table = pd.DataFrame(rows, columns=list(_ONLINE_COLUMNS))
    texts = [name for name, kind in _ONLINE_COLUMNS.items() if kind is str]
    table[texts] = table[texts].astype(object).fillna("")
    order = [name for name, kind in _ONLINE_COLUMNS.items() if kind is not float]
    return _sorted(table.astype(_ONLINE_COLUMNS), order)


def _finished(sweep: StoredSweep, kind: str) -> list[StoredRun]:
    return [run for run in sweep.runs if run.is_finished and run.kind == kind]


def _split_of(run: StoredRun) -> tuple[str, str]:
    return run.params["domain"], run.params["split_hash"]


def _system_of(run: StoredRun) -> tuple[str, ...]:
    names = ("domain", "system", "architecture", "inference_mask", "rollback")
    return tuple(run.params[name] for name in names)


def _document_counts(runs: Sequence[StoredRun]) -> Iterator[str | None]:
    with ThreadPoolExecutor(_DOWNLOAD_THREADS) as pool:
        for run, steps in zip(runs, pool.map(partial(read_steps, open_store()), runs), strict=True):
            records = cycle_records(steps[: len(run.curve)])
            if len(records) < len(run.curve):
                logger.warning("%s has lost its artifacts, and so its document counts", run.name)
            yield from (json.dumps(record.evaluation.document_counts) for record in records)
            yield from [None] * (len(run.curve) - len(records))


def _sorted(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    def key(column: pd.Series) -> Any:
        return column.str.rjust(20) if column.name == "m" else column

    return table.sort_values(columns, key=key, ignore_index=True)
