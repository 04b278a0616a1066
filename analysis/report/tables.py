"""The tables as people read them: in points, on the page and in LaTeX."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from analysis.axes import ANNOTATOR_ERROR, MODEL, STRATEGY, Axis
from analysis.curves.plan import PlanCurves
from analysis.curves.standings import Standing
from analysis.frontier import INCREMENTAL, System, best_rollback, on_frontier
from analysis.names import BASELINE, NO_VALUE, WHOLE_DOCUMENT, counted, points
from analysis.penalty import PenaltyMatrix
from analysis.report.findings import RIVALS, Comparison, Findings
from analysis.report.wording import (
    KIND_NAMES,
    amount,
    chance,
    duration,
    interval,
    milliseconds,
    p_value,
    percent,
    ranged,
    repriced,
)
from analysis.statistics.estimates import MOST_SEEDS, Estimate
from coref.error_analysis.kinds import ERROR_KINDS

_WIDEST_HEADER = 90


@dataclass(frozen=True)
class Table:
    caption: str
    headers: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns, from the left, hold words and not numbers."""
    strong: set[int] = field(default_factory=set)

    def lines(self, column: int, cell: str) -> list[str]:
        """A number's interval goes on a line of its own."""
        number, bracket, rest = cell.partition(" (")
        return [number, rest[:-1]] if bracket and column >= self.text_columns else [cell]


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


def _heading(axis: Axis) -> str:
    return axis.title.capitalize() if len(axis.title) > 1 else axis.title


def _plan_cells(curves: PlanCurves, axes: Sequence[Axis]) -> dict[str, str]:
    """The strategy, and the other axes that vary. A sibling is marked even if its axis does not."""
    plan, cells = curves.plan, {}
    for axis in dict.fromkeys([STRATEGY, MODEL, *axes]):
        value = plan.on(axis)
        text = f"{100 * value:g}%" if axis is ANNOTATOR_ERROR else str(value)
        if axis is MODEL:
            text = curves.model_label
            text = f"{text} (sibling)".strip() if curves.sibling else text * (MODEL in axes)
        cells[_heading(axis)] = text
    return cells


def _scores(standing: Standing) -> dict[str, str]:
    return {
        "F1": interval(standing.final.estimate),
        "Gain": interval(standing.gain.estimate, signed=True),
        "Gain in MUC": points(standing.muc_gain, signed=True),
        "Gain, no singletons": points(standing.gain_without_singletons, signed=True),
    }


def _status(standing: Standing, plans: int) -> str:
    return standing.status.value if plans > 1 else NO_VALUE


def _number(value: float) -> str:
    return NO_VALUE if math.isnan(value) else f"{value:,.0f}"


def plans_table(found: Findings, comparison: Comparison) -> Table:
    """Seeds, and what was spent, have a column only where the caption cannot speak for all."""
    axes, ranked, budget = found.domain.axes, comparison.standings, comparison.budget
    seeds = {len(standing.final) for standing in ranked}
    short = any(_number(standing.spans) != _number(budget.amount) for standing in ranked)
    records = [
        {
            **_plan_cells(standing.curves, axes),
            "Standing": _status(standing, len(ranked)),
            "Seeds": str(len(standing.final)) * (len(seeds) > 1),
            "Spans": _number(standing.spans) * short,
            "Source F1": points(standing.curves.source.estimate.mean) * (MODEL in axes),
            **_scores(standing),
            "Leader's lead": interval(standing.behind),
            "Holm p": p_value(standing.adjusted_p),
            "Seeds to settle": _seeds(standing.seeds_needed),
        }
        for standing in ranked
    ]
    caption = f"{counted(len(ranked), 'plan')} at {amount(budget)}"
    if len(seeds) == 1:
        caption += f", over {counted(min(seeds), 'seed')}"
    return _table(caption, records, list(records[0]).index("Standing") + 1, {0})


def leaders_table(found: Findings) -> Table:
    records = []
    for comparison in found.comparisons:
        leader, gain = comparison.leader, comparison.expected_gain
        counts = {name: len(comparison.having(*kinds)) for name, kinds in RIVALS.items()}
        records.append(
            {
                "Leader": leader.curves.name,
                "At": amount(comparison.budget),
                "Spans": _number(leader.spans),
                "Time": duration(leader.hours),
                "Source F1": points(leader.curves.source.estimate.mean),
                "Expected gain": ranged(gain.held_out, gain.low, gain.high, signed=True),
                "Gap closed": _share(leader.gap_closed),
                "Plans": str(len(comparison.standings)),
                **{name.capitalize(): str(count or "") for name, count in counts.items()},
            }
        )
    return _table("The leader, and how the other plans stand", records, 2)


def effects_table(found: Findings) -> Table:
    records = [
        {
            "Axis": _heading(effect.axis),
            "Best": effect.axis.label(effect.best) if effect.pairs else "never varied alone",
            "Worst": effect.axis.label(effect.worst) if effect.pairs else NO_VALUE,
            "F1 between them": ranged(effect.size, effect.low, effect.high),
            "Pairs of plans": str(effect.pairs),
            "Pairs the other way round": str(effect.reversed_pairs) if effect.pairs else NO_VALUE,
        }
        for effect in found.effects
    ]
    return _table(f"{found.domain.name}, at {amount(found.main.budget)}", records, 3)


def strategies_table(found: Findings, ranked: list[Standing]) -> Table:
    records = [
        {
            "Strategy": standing.curves.plan.strategy,
            "Seeds": str(len(standing.final)),
            "F1": interval(standing.final.estimate),
            "Area": interval(standing.area),
            "Gap closed": _share(standing.gap_closed),
            f"Over {BASELINE}": interval(standing.over_baseline, signed=True),
            f"Chance it beats {BASELINE}": chance(standing.over_baseline.chance_positive),
        }
        for standing in ranked
    ]
    rest = ranked[0].curves.plan.label(a for a in found.domain.axes if a is not STRATEGY)
    return _table(f"{rest or 'Strategies'}, at {amount(ranked[0].budget)}", records, 1, {0})


def _share(estimate: Estimate) -> str:
    text = percent(estimate.mean)
    return (
        text
        if estimate.seeds < 2
        else f"{text} ({percent(estimate.low)} to {percent(estimate.high)})"
    )


def _seeds(count: float) -> str:
    return f">{MOST_SEEDS:,}" if count > MOST_SEEDS else _number(count)


def hours_table(found: Findings) -> Table:
    aimed = not math.isnan(found.target)
    records = [
        {
            **_plan_cells(hourly.standing.curves, found.domain.axes),
            "Spans": _number(hourly.standing.spans),
            **_scores(hourly.standing),
            f"Over {WHOLE_DOCUMENT}": interval(hourly.over_whole_document, signed=True),
            "Time spent reading": percent(hourly.reading_share),
            f"Time to {points(found.target)} F1": duration(hourly.hours_to_target),
            "Seeds that get there": (
                f"{hourly.seeds_at_target} of {len(hourly.standing.curves.seeds)}" * aimed
            ),
        }
        for hourly in found.hourly
    ]
    caption = f"After {amount(found.hourly[0].standing.budget)} of annotation"
    return _table(caption, records, list(records[0]).index("Spans"), {0})


def scenarios_table(found: Findings) -> Table:
    first = found.hourly[0].standing.curves
    records = [
        {
            "If": repriced(scenario),
            "The leader is": "the same" if scenario.winner is first else scenario.winner.name,
            "After": duration(scenario.hours),
            "F1 lost by not switching": points(scenario.regret),
        }
        for scenario in found.scenarios
    ]
    return _table(f"Does {first.name} stay first at other prices?", records, 2)


def kinds_table(found: Findings) -> Table:
    records = [
        {"Strategy": name, **dict(zip(KIND_NAMES, map(percent, shares), strict=True))}
        for name, shares in found.kinds.items()
    ]
    return _table(found.domain.name, records)


def errors_table(found: Findings) -> Table:
    records = [
        {
            "Kind": ERROR_KINDS[each.kind],
            "Source's errors": _number(each.source_errors),
            "Best plan's errors": _number(each.errors),
            "Their F1 cost to the source": points(each.source_f1_cost),
            "And to the best plan": points(each.f1_cost),
        }
        for each in found.errors
    ]
    leader = found.main.leader
    return _table(f"{found.domain.name}: {leader.curves.name}, at {amount(leader.budget)}", records)


def penalty_table(caption: str, penalty: PenaltyMatrix) -> Table:
    """Where the names would make it too wide, the rows are numbered and the columns go by that."""
    names = columns = list(penalty.names)
    if len("  ".join(names)) > _WIDEST_HEADER:
        columns = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number}. {name}" for number, name in zip(columns, names, strict=True)]
    named = [*zip(names, penalty.matrix.tolist(), strict=True)]
    named.append(("Mean penalty", list(penalty.mean_penalty.values())))
    rows = [[name, *(f"{value:.2f}" for value in values)] for name, values in named]
    return Table(caption, ["Row beats column", *columns], rows, 1, {len(rows) - 1})


def systems_table(systems: list[System], budget_ms: float | None) -> Table:
    choice = best_rollback(systems, budget_ms)
    lead = {
        "Over no rollback": interval(choice.over_no_rollback, signed=True) if choice else "",
        "Holm p": p_value(choice.adjusted_p) if choice else "",
    }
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
            **(lead if choice and choice.system is system else dict.fromkeys(lead, "")),
        }
        for index, system in enumerate(systems)
    ]
    within = "" if budget_ms is None else f" within {budget_ms:g} ms"
    chosen = {systems.index(choice.system)} if choice else set()
    caption = f"Online systems, quickest first. The best rollback{within} is in bold"
    return _table(caption, records, 3, chosen)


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
