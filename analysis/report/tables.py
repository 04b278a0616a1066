"""The tables as people read them: in points, on the page and in LaTeX."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from analysis.axes import MODEL, STRATEGY, Axis
from analysis.curves.standings import Standing
from analysis.frontier import INCREMENTAL, System, best_rollback, on_frontier
from analysis.names import BASELINE, NO_VALUE, WHOLE_DOCUMENT, counted, duration, points
from analysis.penalty import PenaltyMatrix
from analysis.report.conclusions import conclude
from analysis.report.findings import Findings
from analysis.report.wording import (
    KIND_NAMES,
    PRICE_NAMES,
    chance,
    interval,
    milliseconds,
    p_value,
    percent,
)
from analysis.statistics import MOST_SEEDS, Estimate, Interval
from coref.error_analysis.kinds import ERROR_KINDS

_WIDEST_HEADER = 90


class Table(NamedTuple):
    caption: str
    headers: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns, from the left, hold words and not numbers."""
    strong: Collection[int] = ()
    """The rows to set in bold."""

    def lines(self, column: int, cell: str) -> list[str]:
        """A cell's lines: a number's interval goes on one of its own."""
        number, bracket, rest = cell.partition(" (")
        return [number, rest[:-1]] if bracket and column >= self.text_columns else [cell]


def _table(
    caption: str,
    texts: Sequence[dict[str, str]],
    numbers: Sequence[dict[str, str]],
    strong: Collection[int] = (),
) -> Table:
    """A table from each row's words and its numbers, by header. Empty columns are left out."""
    records = [words | figures for words, figures in zip(texts, numbers, strict=True)]
    headers = [name for name in records[0] if any(r[name] not in (NO_VALUE, "") for r in records)]
    rows = [[record[name] for name in headers] for record in records]
    return Table(caption, headers, rows, sum(name in headers for name in texts[0]), strong)


def _heading(axis: Axis) -> str:
    return axis.title.capitalize() if len(axis.title) > 1 else axis.title


def _plan_cells(standing: Standing, axes: Sequence[Axis]) -> dict[str, str]:
    """The strategy, the other axes that vary, and the standing. A sibling is always marked."""
    curves = standing.curves
    cells = {_heading(axis): str(curves.plan.on(axis)) for axis in (STRATEGY, MODEL, *axes)}
    sibling = f"{curves.model_label} (sibling)".strip()
    cells[_heading(MODEL)] = sibling if curves.sibling else curves.model_label * (MODEL in axes)
    return cells | {"Standing": standing.status.value * bool(standing.comparison.standings[1:])}


def _scores(standing: Standing) -> dict[str, str]:
    return {
        "F1": interval(standing.final.estimate),
        "Gain": interval(standing.gain.estimate, signed=True),
        "Gain in MUC": points(standing.rise("muc_f1"), signed=True),
        "Gain, no singletons": points(standing.rise("f1_without_singletons"), signed=True),
    }


def _number(value: float) -> str:
    return NO_VALUE if math.isnan(value) else f"{value:,.0f}"


def _share(estimate: Estimate) -> str:
    ends = f" ({percent(estimate.low)} to {percent(estimate.high)})" * (estimate.seeds > 1)
    return percent(estimate.mean) + ends


def winners_table(found: Mapping[str, Findings]) -> Table:
    """The opening table: each domain's winner, with its gain over the best source model."""
    texts = [
        {"Domain": title, "Winner": own.main.leader.curves.name, "At": str(own.main.budget)}
        | {"Certainty": conclude(own).certainty}
        for title, own in found.items()
    ]
    numbers = [
        {
            "F1, no labels": points(main.best_source.source.mean),
            "F1": points(main.leader.final.mean),
            "Gain": points(main.gain.mean, signed=True),
            "Gain to expect": interval(main.expected_gain, signed=True),
        }
        for main in (own.main for own in found.values())
    ]
    return _table("The best plan for each domain", texts, numbers)


def plans_tables(found: Findings) -> list[Table]:
    """The ranked plans, and then any others."""
    main, axes = found.main, found.domain.axes

    def table(caption: str, standings: list[Standing], strong: Collection[int]) -> Table:
        numbers = [
            {
                "Seeds": "" if each.rank else str(len(each.final)),
                "Spans": _number(each.mean("spans")),
                "Time": duration(each.mean("hours")),
                "Source F1": points(each.curves.source.mean) * (MODEL in axes),
                **_scores(each),
                "Leader's lead": interval(each.behind),
                "Holm p": p_value(each.adjusted_p),
                "Seeds to settle": (
                    f">{MOST_SEEDS:,}"
                    if each.seeds_needed > MOST_SEEDS
                    else _number(each.seeds_needed)
                ),
            }
            for each in standings
        ]
        return _table(caption, [_plan_cells(each, axes) for each in standings], numbers, strong)

    plans, seeds = counted(len(main.ranked), "plan"), counted(len(main.leader.final), "seed")
    shown = [table(f"{plans} at {main.budget}, over {seeds}", main.ranked, [0])]
    if main.unranked:
        shown.append(table("Not ranked: each on its own seeds and spending", main.unranked, []))
    return shown


def effects_tables(found: Findings) -> list[Table]:
    texts = [
        {
            "Axis": _heading(effect.axis),
            "Best": effect.axis.label(effect.best) if effect.pairs else "never varied alone",
            "Worst": effect.axis.label(effect.worst) if effect.pairs else NO_VALUE,
        }
        for effect in found.effects
    ]
    numbers = [
        {
            "F1 between them": interval(effect.size),
            "Pairs of plans": str(effect.pairs),
            "Pairs the other way round": str(effect.reversed_pairs) if effect.pairs else NO_VALUE,
        }
        for effect in found.effects
    ]
    return [_table(f"What mattered among the ranked plans, at {found.main.budget}", texts, numbers)]


def strategies_tables(found: Findings) -> list[Table]:
    """A table for each group of plans that differ in strategy alone."""
    shown = []
    for group in found.by_strategy:
        texts = [_plan_cells(each, []) for each in group.standings]
        numbers = [
            {
                "Seeds": str(len(each.final)),
                "F1": interval(each.final.estimate),
                "Area": interval(each.area),
                "Gap closed": _share(each.gap_closed),
                f"Over {BASELINE}": interval(each.over_baseline, signed=True),
                f"Chance it beats {BASELINE}": chance(each.over_baseline.chance_positive),
            }
            for each in group.standings
        ]
        rest = group.leader.curves.plan.label(a for a in found.domain.axes if a is not STRATEGY)
        shown.append(_table(f"{rest or 'Strategies'}, at {group.budget}", texts, numbers, [0]))
    return shown


def hours_tables(found: Findings) -> list[Table]:
    standings, aimed = found.hourly.standings, not math.isnan(found.target)
    lead = ("over_whole_doc", "over_whole_doc_low", "over_whole_doc_high")
    numbers = [
        {
            "Spans": _number(row["spans"]),
            **_scores(each),
            f"Over {WHOLE_DOCUMENT}": interval(Interval(*(row[n] for n in lead)), signed=True),
            "Time spent reading": percent(row["reading_share"]),
            f"Time to {points(found.target)} F1": duration(row["hours_to_target"]),
            "Seeds that get there": f"{row['seeds_at_target']} of {len(each.curves.seeds)}" * aimed,
        }
        for each, row in zip(standings, found.hourly_records, strict=True)
    ]
    texts = [_plan_cells(each, found.domain.axes) for each in standings]
    return [_table(f"After {found.hourly.budget} of annotation", texts, numbers, [0])]


def baselines_tables(found: Findings) -> list[Table]:
    """A table for each other system."""
    shown = []
    for name in dict.fromkeys(row["baseline"] for row in found.baseline_records):
        rows = [row for row in found.baseline_records if row["baseline"] == name]
        numbers = [
            {
                "Passes it after": duration(row["hours_to_pass"]),
                f"Lead at {found.main.budget}": interval(
                    Interval(row["lead"], row["lead_low"], row["lead_high"]), signed=True
                ),
            }
            for row in rows
        ]
        caption = f"Against {name}, which scores {points(rows[0]['baseline_f1'])} with no labels"
        shown.append(_table(caption, [{"Plan": row["plan"]} for row in rows], numbers))
    return shown


def scenarios_tables(found: Findings) -> list[Table]:
    first = found.hourly.leader.curves
    texts = [
        {
            "If": f"it takes {'half' if factor < 1 else 'twice'} as long to {PRICE_NAMES[price]}",
            "The leader is": "the same" if winner.plan == first.plan else winner.name,
        }
        for price, factor, _, winner, _ in found.scenarios
    ]
    numbers = [
        {"After": duration(each.hours), "F1 lost by not switching": points(each.regret)}
        for each in found.scenarios
    ]
    return [_table(f"Does {first.name} stay first at other prices?", texts, numbers)]


def kinds_tables(found: Findings) -> list[Table]:
    shares = [dict(zip(KIND_NAMES, map(percent, own), strict=True)) for own in found.kinds.values()]
    return [_table("Kinds of span picked", [{"Strategy": name} for name in found.kinds], shares)]


def errors_tables(found: Findings) -> list[Table]:
    numbers = [
        {
            "Source's errors": _number(each.source_errors),
            "Best plan's errors": _number(each.errors),
            "Their F1 cost to the source": points(each.source_f1_cost),
            "And to the best plan": points(each.f1_cost),
        }
        for each in found.errors
    ]
    caption = f"Errors of {found.main.leader.curves.name}, at {found.main.budget}"
    return [_table(caption, [{"Kind": ERROR_KINDS[each.kind]} for each in found.errors], numbers)]


def penalty_table(caption: str, penalty: PenaltyMatrix) -> Table:
    """The matrix and its means. Where names would make it too wide, the columns are numbered."""
    names = columns = list(penalty.names)
    if len("  ".join(names)) > _WIDEST_HEADER:
        columns = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number}. {name}" for number, name in zip(columns, names, strict=True)]
    named = [*zip(names, penalty.matrix.tolist(), strict=True)]
    named.append(("Mean penalty", list(penalty.mean_penalty.values())))
    rows = [[name, *("" if math.isnan(v) else f"{v:.2f}" for v in row)] for name, row in named]
    return Table(caption, ["Row beats column", *columns], rows, 1, [len(rows) - 1])


def online_tables(systems: list[System], budget_ms: float | None) -> list[Table]:
    """The systems, and the latency budgets at which the best rollback changes, if it does."""
    best, waits = best_rollback(systems, budget_ms), [system.wait_ms for system in systems]
    frontiers = {
        "final": on_frontier(waits, [system.final.mean for system in systems]),
        "running": on_frontier(waits, [system.running.mean for system in systems]),
    }
    texts = [
        {"System": system.label, "Model": system.model_label}
        | {"On the frontier": ", ".join(name for name in frontiers if frontiers[name][index])}
        for index, system in enumerate(systems)
    ]
    numbers = [
        {
            "Seeds": str(len(system.final)),
            "Final F1": interval(system.final.estimate),
            "Running F1": interval(system.running.estimate),
            "Wait, ms": milliseconds(system.wait_ms),
            "Step p95, ms": milliseconds(system.latency_p95_ms),
            "Rollback fires": percent(system.rollback_rate),
            "Over no rollback": "",
            "Holm p": "",
        }
        for system in systems
    ]
    chosen = [systems.index(best.system)] if best else []
    if best:
        lead = interval(best.over_no_rollback, signed=True)
        numbers[chosen[0]] |= {"Over no rollback": lead, "Holm p": p_value(best.adjusted_p)}
    within = "" if budget_ms is None else f" within {budget_ms:g} ms"
    caption = f"Online systems, quickest first. The best rollback{within} is in bold"
    return [_table(caption, texts, numbers, chosen), *_rollback_budgets(systems)]


def _rollback_budgets(systems: list[System]) -> list[Table]:
    latencies = {s.latency_ms for s in systems if s.name == INCREMENTAL and s.latency_ms >= 0}
    steps: dict[System, float] = {}
    for latency in sorted(latencies):
        if best := best_rollback(systems, latency):
            steps.setdefault(best.system, latency)
    texts = [{"Use": system.label, "Model": system.model_label} for system in steps]
    numbers = [
        {"From a budget of, ms": milliseconds(latency), "Final F1": interval(system.final.estimate)}
        for system, latency in steps.items()
    ]
    return [_table("The best rollback for a latency budget", texts, numbers)] if texts[1:] else []
