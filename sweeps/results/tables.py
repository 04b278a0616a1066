"""Makes tables of stored sweeps, which is the form in which results leave MLflow."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pandas as pd

from analysis.axes import ACTIVE_COLUMNS, BASELINES, ONLINE_COLUMNS, PICKED_COLUMNS, Plan
from analysis.axes import TRIAL as TRIAL_KEY
from ray_jobs.cells.active import CEILING, TRIAL, cycle_records
from ray_jobs.cells.online import LATENCY, ONLINE, UNADAPTED
from ray_jobs.cells.programs import BASELINE
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_steps
from ray_jobs.tracking.store import open_store
from sweeps.results.joining import finished_runs, read_sweeps
from sweeps.results.migrations import ceiling_f1, hours_of
from sweeps.results.plans import cycle_source

logger = logging.getLogger(__name__)

_DOWNLOAD_THREADS = 4


def sweep_table(
    name: str | Sequence[str],
    online: bool = False,
    document_counts: bool = False,
    error_counts: bool = False,
) -> pd.DataFrame:
    """The finished cells of a sweep, or of several: a row for each cycle, or online evaluation."""
    sweeps = read_sweeps([name] if isinstance(name, str) else name)
    if online:
        return online_table(*sweeps)
    return active_table(*sweeps, document_counts=document_counts, error_counts=error_counts)


def active_table(
    *sweeps: StoredSweep, document_counts: bool = False, error_counts: bool = False
) -> pd.DataFrame:
    """A row of `ACTIVE_COLUMNS` for each cycle of each finished trial.

    Each flag adds the column of its name, which takes a download for each run.
    """
    ceilings = {_stage_of(run): ceiling_f1(run) for run in _finished(sweeps, CEILING)}
    baselines: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for run in _finished(sweeps, BASELINE):
        baselines[_split_of(run)][run.params[BASELINE]] = run.curve[-1][f"{BASELINE}_f1"]
    scores = {split: json.dumps(own, sort_keys=True) for split, own in baselines.items()}
    trials = finished_runs(sweeps, TRIAL)
    rows = [
        row | {BASELINES: scores.get(_split_of(run), "")}
        for run, plan in trials
        if plan
        for row in _cycles(run, plan, ceilings.get(_stage_of(run)))
    ]
    table = pd.DataFrame(rows, columns=list(ACTIVE_COLUMNS))
    table = table.fillna(dict.fromkeys((*PICKED_COLUMNS, "corrections"), 0)).astype(ACTIVE_COLUMNS)
    wanted = {"document_counts": document_counts, "error_counts": error_counts}
    if any(wanted.values()):
        counts = pd.DataFrame(list(_counts([run for run, _ in trials])), columns=list(wanted))
        table = table.join(counts.loc[:, list(wanted.values())])
    return _sorted(table, [*TRIAL_KEY, "cycle"])


def online_table(*sweeps: StoredSweep) -> pd.DataFrame:
    """A row for each online evaluation, with its latency and its source model's scores."""
    # An online sweep times one model of each architecture, whichever it evaluates.
    latencies = {
        (_system_of(run), model): run.curve[-1]
        for run in _finished(sweeps, LATENCY)
        for model in (run.params["model_hash"], None)
    }
    sources = {
        (_system_of(run), _stage_of(run)): {
            f"source_{name}": value for name, value in run.curve[-1].items()
        }
        for run in _finished(sweeps, UNADAPTED)
    }
    rows = [
        {
            **run.params,
            **(plan.params if plan else {}),
            **latencies.get((_system_of(run), run.params["model_hash"] if plan else None), {}),
            **sources.get((_system_of(run), _stage_of(run)), {}),
            **run.curve[-1],
        }
        for run, plan in finished_runs(sweeps, ONLINE)
    ]
    table = pd.DataFrame(rows, columns=list(ONLINE_COLUMNS))
    texts = [name for name, kind in ONLINE_COLUMNS.items() if kind is str]
    table[texts] = table[texts].astype(object).fillna("")
    order = [name for name, kind in ONLINE_COLUMNS.items() if kind is not float]
    return _sorted(table.astype(ONLINE_COLUMNS), order)


def _cycles(run: StoredRun, plan: Plan, ceiling: float | None) -> Iterator[dict[str, Any]]:
    own = {**run.params, **plan._asdict(), "ceiling_f1": ceiling}
    for metrics in run.curve:
        source, sibling = cycle_source(run, plan, metrics)
        yield (
            own | metrics | {"hours": hours_of(run, metrics), "source": source, "sibling": sibling}
        )


def _finished(sweeps: Sequence[StoredSweep], kind: str) -> list[StoredRun]:
    return [run for sweep in sweeps for run in sweep.runs if run.is_finished and run.kind == kind]


def _split_of(run: StoredRun) -> tuple[str, ...]:
    return run.params["domain"], run.params["split_hash"]


def _stage_of(run: StoredRun) -> tuple[str, ...]:
    return *_split_of(run), run.params["model_hash"]


def _system_of(run: StoredRun) -> tuple[str, ...]:
    names = ("domain", "system", "architecture", "inference_mask", "rollback")
    return tuple(run.params[name] for name in names)


def _counts(runs: Sequence[StoredRun]) -> Iterator[tuple[str | None, str | None]]:
    """For each cycle, its documents' counts and its errors, as JSON."""
    with ThreadPoolExecutor(_DOWNLOAD_THREADS) as pool:
        for run, steps in zip(runs, pool.map(partial(read_steps, open_store()), runs), strict=True):
            records = cycle_records(steps[: len(run.curve)])
            if len(records) < len(run.curve):
                logger.warning("%s has lost its artifacts, and so its document counts", run.name)
            for scored in (record.evaluation for record in records):
                errors = json.dumps(scored.errors) if scored.errors else None
                yield json.dumps(scored.document_counts), errors
            yield from [(None, None)] * (len(run.curve) - len(records))


def _sorted(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    def key(column: pd.Series) -> Any:
        return column.str.rjust(20) if column.name == "m" else column

    return table.sort_values(columns, key=key, ignore_index=True)
