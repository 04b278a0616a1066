"""Online systems: waiting against accuracy, and the best rollback within a latency budget."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.axes import PLAN, PLAN_AXES, SOURCE, Plan
from analysis.curves.standings import shared_seeds
from analysis.names import listed
from analysis.statistics import (
    ROUNDING,
    UNKNOWN,
    Estimate,
    Sample,
    holm,
    interval_columns,
    sample_of,
)
from analysis.tables.layouts import ONLINE, VARIANT_COLUMNS
from analysis.tables.migrations import TRAINED_ALIKE
from analysis.tables.tidy import tidy
from coref.errors import SettingsError

INCREMENTAL = "icoref"
MODEL_COLUMNS = (*VARIANT_COLUMNS, *PLAN)


@dataclass(frozen=True, eq=False)
class System:
    """One system with one model and rollback interval, over its seeds."""

    name: str
    rollback: int
    model: dict[str, str]
    """`MODEL_COLUMNS`, with `""` for those that do not apply."""
    source: str
    """The model that the system started from, or `""` if the table does not say."""
    final: Sample
    running: Sample
    wait_ms: float
    latency_p95_ms: float
    rollback_rate: float

    @property
    def latency_ms(self) -> float:
        """What a budget applies to: a step's 95th percentile, or else the wait."""
        return self.wait_ms if math.isnan(self.latency_p95_ms) else self.latency_p95_ms

    @property
    def label(self) -> str:
        return f"{self.name}, r = {self.rollback}" if self.rollback else self.name

    @property
    def model_label(self) -> str:
        """What tells this system's model from the others in its table."""
        model = self.model
        parts = ["/".join(filter(None, (model["train_mask"], model["inference_mask"])))]
        if model["architecture"] not in self.name:
            parts.insert(0, model["architecture"])
        given = {axis: axis.value(model[axis.name]) for axis in PLAN_AXES if model[axis.name]}
        plan = Plan(*map(given.get, PLAN_AXES))  # type: ignore[arg-type]
        label = plan.label(axis for axis, value in given.items() if value != axis.default)
        parts.append(f"after {label}" if model["strategy"] else label)
        if self.source not in ("", model["model"]):
            parts.append(f"from {self.source}")
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class BestRollback:
    """The incremental system to use within a latency budget."""

    system: System
    over_no_rollback: Estimate
    """Its lead in final F1 over the same model with no rollback."""
    adjusted_p: float
    """Of that lead, by Holm's correction over every rollback that could have been chosen."""


def online_frontier(table: pd.DataFrame, latency_budget_ms: float | None = None) -> pd.DataFrame:
    """One row a system, with the two frontiers and each domain's best rollback marked."""
    check_latency_budget(latency_budget_ms)
    return pd.DataFrame(
        record
        for domain, rows in tidy(table, ONLINE).groupby("domain")
        for record in system_records(str(domain), systems(rows), latency_budget_ms)
    )


def check_latency_budget(budget_ms: float | None) -> None:
    """Raise `SettingsError` unless the budget is None or positive."""
    if budget_ms is not None and not budget_ms > 0:
        raise SettingsError(f"the latency budget must be above 0 milliseconds, not {budget_ms}")


def systems(rows: pd.DataFrame) -> list[System]:
    """The systems in one domain's tidy rows, quickest first."""
    numeric = (axis for axis in PLAN_AXES if axis.kind is not str)
    rows = rows.assign(
        **{a.name: ["" if pd.isna(v) else a.param(v) for v in rows[a.name]] for a in numeric}
    )
    result = []
    for (name, rollback, *model), runs in rows.groupby(["system", "rollback", *MODEL_COLUMNS]):
        seeds = runs["seed"].to_numpy()
        result.append(
            System(
                name=name,
                rollback=int(rollback),
                model=dict(zip(MODEL_COLUMNS, model, strict=True)),
                source=" and ".join(runs[SOURCE].unique()),
                final=sample_of(seeds, runs["final_f1"].to_numpy()),
                running=sample_of(seeds, runs["running_f1"].to_numpy()),
                wait_ms=float(runs["wait_ms"].mean()),
                latency_p95_ms=float(runs["latency_p95_ms"].mean()),
                rollback_rate=float(runs["rollback_rate"].mean()),
            )
        )
    return sorted(result, key=lambda system: (math.isnan(system.wait_ms), system.wait_ms))


def unequal_sources(sources: Iterable[str]) -> str:
    """A caveat for online systems that started from these models, or `""` if they compare fairly.

    >>> unequal_sources(["general", ""])
    ''
    """
    names = sorted(set(sources) - {""})
    if len(names) < 2 or set(names) == TRAINED_ALIKE:
        return ""
    return (
        f"The systems start from different source models ({listed(names)}), so a gap in F1 between "
        "them is not that of the systems alone."
    )


def on_frontier(costs: Sequence[float], scores: Sequence[float]) -> list[bool]:
    """Which points no other point matches on both counts and beats on one.

    >>> on_frontier([10, 20, 30, 30], [0.5, 0.4, 0.7, 0.6])
    [True, False, True, False]
    """
    cost, score = np.array(costs), np.array(scores)
    cheaper, better = cost[:, None] - cost, score - score[:, None]  # [point, other]
    beaten = (cheaper >= 0) & (better >= -ROUNDING) & ((cheaper > 0) | (better > ROUNDING))
    return (~beaten.any(axis=1) & ~np.isnan(cost + score)).tolist()


def best_rollback(candidates: Sequence[System], budget_ms: float | None) -> BestRollback | None:
    """The incremental system with the best final F1 within the budget, if any fits."""
    incremental = [system for system in candidates if system.name == INCREMENTAL]
    fitting = [s for s in incremental if budget_ms is None or s.latency_ms <= budget_ms]
    if not fitting:
        return None
    fitting.sort(key=lambda system: system.rollback)  # An exact tie goes to the least rollback.
    plain = {tuple(s.model.values()): s.final for s in incremental if not s.rollback}
    leads = [
        (system.final - plain[model]).estimate
        if system.rollback and (model := tuple(system.model.values())) in plain
        else UNKNOWN
        for system in fitting
    ]
    seeds = shared_seeds([system.final.seeds for system in fitting])
    scores = [s.final.values[np.isin(s.final.seeds, seeds)] for s in fitting]
    best = int(np.argmax([own.mean() if len(own) == len(seeds) else -1 for own in scores]))
    adjusted = holm(np.array([lead.p for lead in leads]))
    return BestRollback(fitting[best], leads[best], float(adjusted[best]))


def system_records(
    domain: str, candidates: Sequence[System], budget_ms: float | None
) -> list[dict[str, object]]:
    """A domain's rows of `online_frontier`."""
    waits = [system.wait_ms for system in candidates]
    final = on_frontier(waits, [system.final.mean for system in candidates])
    running = on_frontier(waits, [system.running.mean for system in candidates])
    choice = best_rollback(candidates, budget_ms)
    leads = {choice.system: choice.over_no_rollback} if choice else {}
    return [
        {
            "domain": domain,
            "system": system.name,
            "rollback": system.rollback,
            **system.model,
            "seeds": len(system.final),
            **interval_columns("final_f1", system.final.estimate),
            **interval_columns("running_f1", system.running.estimate),
            "wait_ms": system.wait_ms,
            "latency_p95_ms": system.latency_p95_ms,
            "rollback_rate": system.rollback_rate,
            "on_final_frontier": final[index],
            "on_running_frontier": running[index],
            "best_rollback": system in leads,
            "latency_budget_ms": budget_ms,
            **interval_columns("over_no_rollback", leads.get(system, UNKNOWN)),
            "adjusted_p": choice.adjusted_p if choice and system in leads else math.nan,
            SOURCE: system.source,
        }
        for index, system in enumerate(candidates)
    ]
