"""Learning curves, against spans and against annotator hours.

One axis, the strategy if it varies, gives a panel its lines. The other axes give the panels.
"""

import itertools
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.typing import LineStyleType

from analysis.axes import MODEL, STRATEGY, Axis, varying_axes
from analysis.curves.budget import Budget, Unit
from analysis.curves.domain import DomainCurves, matched
from analysis.curves.plan import PlanCurves
from analysis.report.figures.canvas import MUTED, key, panels, ruled, short, shown_range
from analysis.report.findings import Findings
from analysis.report.palette import Look, in_turn

_MOST_POINTS = 31
_MOST_MARKERS = 8
_MOST_BANDS = 8
_MOST_VARIANTS = 7
_FAR_HOURS = 10_000
_LONGEST_SHOWN = 2
"""Times the usual hours. A far longer run would squeeze the rest into a corner."""
_LEVELS: dict[str, LineStyleType] = {"source model": ":", "whole pool": "--"}


def panel_groups(domain: DomainCurves) -> list[list[PlanCurves]]:
    """The plans of each panel of the learning curves."""
    groups = matched(domain.plans, _line_axis(domain))
    others = [axis for axis in domain.axes if axis is not _line_axis(domain)]
    return sorted(groups, key=lambda g: [axis.sort_key(g[0].plan.on(axis)) for axis in others])


def learning_curves(found: Findings, looks: dict[str, Look]) -> Figure:
    """F1 against spans. The last of the panels' axes runs along a row, if its values fill one."""
    domain = found.domain
    line, groups = _line_axis(domain), panel_groups(domain)
    others = [axis for axis in domain.axes if axis is not line]
    columns = min(len(groups), 3)
    if others:
        count = len({group[0].plan.on(others[-1]) for group in groups})
        columns = count if count <= 4 and len(groups) % count == 0 else columns
        columns *= 2 if columns == 2 and len(groups) > 4 and len(groups) % 4 == 0 else 1
    rows = -(-len(groups) // columns)
    titles = [_title(group, others, 112 // columns - 4) for group in groups]
    line_looks = _line_looks(domain, looks)
    figure, grid = panels(
        rows,
        columns,
        _legend(domain.plans, line, line_looks),
        height=2.9 if rows == 1 else 2.1,
        gap=0.3,
        title_lines=1 + max(title.count("\n") for title in titles),
    )
    by_model = line_looks if line is MODEL else {}
    every = list(itertools.chain(*grid))
    heights: list[float] = []
    for number, (axes, group) in enumerate(zip(every, groups, strict=False)):
        for curves in group:
            look = line_looks[curves.plan.on(line)]
            heights.extend(_draw(axes, curves, "spans", look, len(group) <= _MOST_BANDS))
        heights.extend(_finish(axes, titles[number], group, by_model))
        axes.set_xlabel("Spans labelled" * (number + columns >= len(groups)))
        axes.set_ylabel("" if number % columns else "F1")
        axes.tick_params(labelleft=number % columns == 0)
    for axes in every[len(groups) :]:
        axes.remove()
    _same_height(every[: len(groups)], heights, found)
    return figure


def cost_curves(found: Findings, looks: dict[str, Look]) -> Figure:
    """F1 against hours: each line's best plan, beside the leader with one other choice changed."""
    domain, ranked = found.domain, [standing.curves for standing in found.hourly.standings]
    line, line_looks, leader = _line_axis(domain), _line_looks(domain, looks), ranked[0]
    best = list({curves.plan.on(line): curves for curves in reversed(ranked)}.values())
    changes = {c: varying_axes([c.plan, leader.plan]) for c in ranked}
    variants = [c for c in ranked if len(changes[c]) == 1 and line not in changes[c]]
    figure, [row] = panels(1, 1 + bool(variants), _legend(best, line, line_looks), height=2.9)
    heights: list[float] = []
    for curves in best:
        look = line_looks[curves.plan.on(line)]
        heights.extend(_draw(row[0], curves, "hours", look, len(best) <= _MOST_BANDS))
    title = f"Each {line.title} in its best plan" if len(domain.axes) > 1 else ""
    heights.extend(_finish(row[0], title, best, line_looks if line is MODEL else {}))
    row[0].set_ylabel("F1")
    if variants:
        own = line_looks[leader.plan.on(line)]
        heights.extend(_draw(row[1], leader, "hours", own, band=False))
        keys = [key("as it is", own)]
        spare = [look for look in in_turn(_MOST_VARIANTS)[::-1] if look.colour != own.colour]
        for curves, look in zip(variants, spare, strict=False):
            heights.extend(_draw(row[1], curves, "hours", look, band=False, line="--"))
            keys.append(key(curves.plan.label(changes[curves]), look, "--"))
        frame: dict[str, Any] = {"frameon": True, "edgecolor": "white", "framealpha": 0.85}
        row[1].legend(handles=keys, fontsize=7.5, handlelength=3, ncols=1 + len(keys) // 5, **frame)
        heights.extend(_finish(row[1], "The leader, with one choice changed", [leader], {}))
    compared = found.hourly.budget.amount
    widest = _LONGEST_SHOWN * max(compared, np.median([c.end("hours") for c in domain.plans]))
    for axes in row:
        axes.axvline(compared, color=MUTED, linewidth=0.7, zorder=1)
        if axes.get_xlim()[1] > widest:
            axes.set_xlim(-0.04 * widest, widest)
        axes.set_xlabel("Annotator hours")
    _same_height(row, heights, found)
    return figure


def _line_axis(domain: DomainCurves) -> Axis:
    if STRATEGY in domain.axes or not domain.axes:
        return STRATEGY
    return max(domain.axes, key=lambda axis: len({curves.plan.on(axis) for curves in domain.plans}))


def _line_looks(domain: DomainCurves, looks: dict[str, Look]) -> dict[Any, Look]:
    if (line := _line_axis(domain)) is STRATEGY:
        return looks
    values = line.sorted(curves.plan.on(line) for curves in domain.plans)
    return dict(zip(values, in_turn(len(values)), strict=True))


def _title(group: Sequence[PlanCurves], axes: Sequence[Axis], width: int) -> str:
    title = group[0].plan.label(axes) + " (sibling)" * all(curves.sibling for curves in group)
    return textwrap.fill(title.strip(), width, break_on_hyphens=False, max_lines=3, placeholder="…")


def _draw(
    axes: Axes, curves: PlanCurves, unit: Unit, look: Look, band: bool, line: LineStyleType = "-"
) -> np.ndarray:
    """Draw the mean curve as the tables read it, to the median trial's end. Return its heights."""
    spent = curves[unit]
    start = spent[:, 0].max()
    steps = np.unique(np.median(spent, axis=0).clip(start, max(curves.end(unit), start)))
    if len(steps) > _MOST_POINTS:
        steps = steps[np.linspace(0, len(steps) - 1, _MOST_POINTS).round().astype(int)]
    samples = [curves.f1_at(Budget(step, unit)) for step in steps]
    mean = 100 * np.array([sample.mean for sample in samples])
    every = -(-len(steps) // _MOST_MARKERS)
    axes.plot(steps, mean, color=look.colour, marker=look.marker, linestyle=line, markevery=every)
    if math.isinf(curves.reach(unit)):  # The tables count it with its last F1.
        onward = Line2D([steps[-1], _FAR_HOURS], [mean[-1]] * 2, color=look.colour, linewidth=0.8)
        axes.add_artist(onward)
    if band and len(curves.seeds) > 1:
        # The interval of two seeds is thirteen times their gap, and would fill the panel.
        edges = [
            sorted(s.values) if len(s) == 2 else (s.estimate.low, s.estimate.high) for s in samples
        ]
        low, high = 100 * np.array(edges).T
        outline = np.column_stack([np.r_[steps, steps[::-1]], np.r_[low, high[::-1]]])
        axes.add_artist(Polygon(outline, color=look.colour, alpha=0.07, linewidth=0))
    return mean


def _levels(plans: Sequence[PlanCurves]) -> dict[tuple[str, str], float]:
    """Each source model's F1 and ceiling in points, by (line, model). A seed counts once."""
    scores: dict[tuple[str, str], dict[int, float]] = {}
    for curves in plans:
        for name, sample in zip(_LEVELS, (curves.source, curves.ceiling), strict=True):
            by_seed = zip(sample.seeds, sample.values, strict=True)
            scores.setdefault((name, curves.plan.model), {}).update(by_seed)
    return {which: 100 * float(np.mean([*f1.values()])) for which, f1 in scores.items() if f1}


def _legend(plans: Sequence[PlanCurves], line: Axis, looks: dict[Any, Look]) -> list[Line2D]:
    values = line.sorted(curves.plan.on(line) for curves in plans)
    levels = {name for name, _ in _levels(plans)}
    return [
        *(key(short(line.label(value)), looks[value]) for value in values),
        *(key(name, Look(MUTED, ""), style) for name, style in _LEVELS.items() if name in levels),
    ]


def _finish(
    axes: Axes, title: str, plans: Sequence[PlanCurves], by_model: dict[str, Look]
) -> list[float]:
    """Draw the title, rules and level lines, and return the heights of those lines."""
    levels = _levels(plans)
    for (name, model), level in levels.items():
        colour = by_model[model].colour if by_model else MUTED
        axes.axhline(level, color=colour, linestyle=_LEVELS[name], linewidth=1, zorder=1)
    others = {name: 100 * f1.mean for name, f1 in plans[0].baselines.items()}
    for name, level in others.items():
        axes.axhline(level, color=MUTED, linestyle="-.", linewidth=1, zorder=1)
        label = axes.text(
            0.99, level, f"baseline: {short(name)}", color=MUTED, size=7.5, ha="right", va="bottom"
        )
        label.set(transform=axes.get_yaxis_transform(), clip_on=True)
    axes.set_title(title)
    ruled(axes)
    return [*levels.values(), *others.values()]


def _same_height(row: Sequence[Axes], heights: list[float], found: Findings) -> None:
    """Scale to the means, so that neither wide bands nor an outlier flatten the curves."""
    main = found.main
    ends = [main.best_source.source.mean, main.leader.final.mean, main.leader.curves.ceiling.mean]
    ends += [f1.mean for f1 in main.leader.curves.baselines.values()]
    low, high = shown_range(heights, 100 * np.array(ends))
    room = max(0.15 * (high - low), 1)
    for axes in row:
        axes.set_ylim(max(low - room, -1), min(high + room, 101))
