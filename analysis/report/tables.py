"""The tables as people read them: in points, on the page and in LaTeX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from analysis.curves.standings import Standing
from analysis.frontier import INCREMENTAL, System, best_rollback, on_frontier
from analysis.names import BASELINE, NO_VALUE, WHOLE_DOCUMENT, counted, points
from analysis.penalty import PenaltyMatrix
from analysis.report.findings import Findings
from analysis.report.wording import (
    KIND_NAMES,
    chance,
    cost_change,
    duration,
    interval,
    milliseconds,
    p_value,
    percent,
)
from analysis.statistics.estimates import MOST_SEEDS, Estimate


@dataclass(frozen=True)
class Table:
    caption: str
    headers: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns, from the left, hold words and not numbers."""
    strong: set[int] = field(default_factory=set)


def _table(
    caption: str,
    records: Sequence[dict[str, str]],
    text_columns: int = 1,
    strong: set[int] | None = None,
) -> Table:
    """Columns with no value at all are left out."""
    headers = [name for name in records[0] if any(r[name] not in (NO_VALUE, "") for r in records)]
    texts = sum(name in headers for name in list(records[0])[:text_columns])
    rows = [[record[name] for name in headers] for record in records]
    return Table(caption, headers, rows, texts, strong or set())


def standings_table(name: str, standings: list[Standing]) -> Table:
    records = [
        {
            "Strategy": standing.option.strategy,
            "Standing": _status(standing) if len(standings) > 1 else NO_VALUE,
            "Seeds": str(len(standing.final)),
            "Final F1": interval(standing.final.estimate),
            "Gain": interval(standing.gain.estimate, signed=True),
            "Area": interval(standing.area),
            "Gap closed": _share(standing.gap_closed),
            f"Chance it beats {BASELINE}": chance(standing.over_baseline.chance_positive),
            "Holm p": p_value(standing.adjusted_p),
            "Seeds to separate": _seeds(standing.seeds_needed),
        }
        for standing in standings
    ]
    return _table(f"{name}, at {counted(standings[0].spans, 'span')}", records, 2, {0})


def _status(standing: Standing) -> str:
    if standing.rank == 1:
        return "leads"
    return "untested" if standing.behind.seeds < 2 else "tied" if standing.tied else "behind"


def _share(estimate: Estimate) -> str:
    margin = "" if estimate.seeds < 2 else f" ± {100 * (estimate.high - estimate.mean):.0f}"
    return percent(estimate.mean) + margin


def _seeds(count: float) -> str:
    return (
        NO_VALUE
        if math.isnan(count)
        else f">{MOST_SEEDS:,}"
        if count > MOST_SEEDS
        else f"{count:.0f}"
    )


def hours_table(found: Findings) -> Table:
    aimed = not math.isnan(found.target)
    records = [
        {
            "Strategy": standing.option.strategy,
            "k": str(standing.option.k),
            "m": standing.option.m,
            "F1": interval(standing.f1),
            f"Over {WHOLE_DOCUMENT}": interval(standing.over_whole_document, signed=True),
            "Spans": NO_VALUE if math.isnan(standing.spans) else f"{standing.spans:,.0f}",
            "Time spent reading": percent(standing.reading_share),
            f"Time to {points(found.target)} F1": duration(standing.hours_to_target),
            "Seeds that get there": (
                f"{standing.seeds_at_target} of {len(standing.option.seeds)}" if aimed else NO_VALUE
            ),
        }
        for standing in found.hourly
    ]
    return _table(f"After {duration(found.hourly[0].hours)} of annotation", records, 1, {0})


def scenarios_table(found: Findings) -> Table:
    first = found.hourly[0].option
    records = [
        {
            "If": cost_change(scenario),
            "The leader is": "the same" if scenario.winner is first else scenario.winner.name,
            "After": duration(scenario.hours),
            "F1 lost by not switching": points(scenario.regret),
        }
        for scenario in found.scenarios
    ]
    return _table(f"Does {first.name} stay first under other costs?", records, 2)


def kinds_table(found: Findings) -> Table:
    records = [
        {"Strategy": name, **dict(zip(KIND_NAMES, map(percent, shares), strict=True))}
        for name, shares in found.kinds.items()
    ]
    return _table(found.domain.name, records)


def penalty_table(caption: str, penalty: PenaltyMatrix) -> Table:
    named = [*zip(penalty.strategies, penalty.matrix.tolist(), strict=True)]
    named.append(("Mean penalty", list(penalty.mean_penalty.values())))
    rows = [[name, *(f"{value:.2f}" for value in values)] for name, values in named]
    return Table(caption, ["Row beats column", *penalty.strategies], rows, 1, {len(rows) - 1})


def systems_table(systems: list[System]) -> Table:
    waits = [system.wait_ms for system in systems]
    frontiers = {
        "final": on_frontier(waits, [system.final.estimate.mean for system in systems]),
        "running": on_frontier(waits, [system.running.estimate.mean for system in systems]),
    }
    records = [
        {
            "System": system.label,
            "Model": system.model_label,
            "On the frontier": ", ".join(name for name in frontiers if frontiers[name][index]),
            "Seeds": str(len(system.final)),
            "Final F1": interval(system.final.estimate),
            "Running F1": interval(system.running.estimate),
            "Wait, ms": milliseconds(system.wait_ms),
            "Step p95, ms": milliseconds(system.latency_p95_ms),
            "Rollback fires": percent(system.rollback_rate),
        }
        for index, system in enumerate(systems)
    ]
    return _table("Online systems, quickest first", records, 3)


def budgets_table(systems: list[System]) -> Table | None:
    """The budgets at which the best rollback changes, or None if it never does."""
    latencies = {s.latency_ms for s in systems if s.name == INCREMENTAL and s.latency_ms >= 0}
    steps: dict[System, float] = {}
    for latency in sorted(latencies):
        if choice := best_rollback(systems, latency):
            steps.setdefault(choice.system, latency)
    records = [
        {
            "Use": system.label,
            "Model": system.model_label,
            "From a budget of, ms": milliseconds(latency),
            "Final F1": interval(system.final.estimate),
        }
        for system, latency in steps.items()
    ]
    return _table("The best rollback for a latency budget", records, 2) if len(steps) > 1 else None
