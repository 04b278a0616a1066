"""Learning curves: against spans for each k and m, and against annotator hours."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.typing import LineStyleType

from analysis.axes import document_limit
from analysis.curves.domain import Domain
from analysis.curves.hours import AnnotationCosts
from analysis.curves.option import Option
from analysis.names import setting_name
from analysis.report.figures.canvas import MUTED, key, panels, ruled, short
from analysis.report.findings import Findings
from analysis.report.palette import Look

_MOST_POINTS = 31
_MOST_MARKERS = 8
_LINES: tuple[LineStyleType, ...] = ("-", "--", ":", "-.")
_MARKERS = "os^Dv"


def learning_curves(domain: Domain, looks: dict[str, Look]) -> Figure:
    """A row for each k and a column for each m. A lone column is laid out as a row."""
    ks = sorted({setting.k for setting in domain.settings})
    ms = sorted({setting.m for setting in domain.settings}, key=document_limit)
    places = list(itertools.product(ks, ms))
    columns = len(ms) if len(ms) > 1 else min(len(ks), 3)
    rows = -(-len(places) // columns)
    levels = _levels(domain)
    legend = [*_keys(domain.options, looks), *(_level_key(name) for name in levels)]
    figure, grid = panels(rows, columns, legend, height=2.9 if rows == 1 else 2.1, gap=0.3)
    settings = {(setting.k, setting.m): setting for setting in domain.settings}
    drawn, heights = [], list(levels.values())
    for number, (axes, place) in enumerate(itertools.zip_longest(itertools.chain(*grid), places)):
        if place not in settings:
            axes.remove()
            continue
        for option in settings[place].options:
            heights.extend(_draw(axes, option, option.spans, looks[option.strategy]))
        _finish(axes, settings[place].name, levels)
        below = places[number + columns :: columns]
        axes.set_xlabel("" if any(other in settings for other in below) else "Spans labelled")
        axes.set_ylabel("" if number % columns else "F1")
        axes.tick_params(labelleft=number % columns == 0 or places[number - 1] not in settings)
        drawn.append(axes)
    _same_height(drawn, heights)
    return figure


def cost_curves(found: Findings, costs: AnnotationCosts, looks: dict[str, Look]) -> Figure:
    """Each strategy at its best k and m, beside the leading strategy at each of its own."""
    best: dict[str, Option] = {}
    for standing in found.hourly:
        best.setdefault(standing.option.strategy, standing.option)
    leader = found.hourly[0].option.strategy
    variants = [option for option in found.domain.options if option.strategy == leader]
    levels = _levels(found.domain)
    legend = [*_keys(list(best.values()), looks), *(_level_key(name) for name in levels)]
    figure, [row] = panels(1, 1 + (len(variants) > 1), legend, height=2.9)
    heights = list(levels.values())
    for option in best.values():
        heights.extend(_draw(row[0], option, costs.curve(option), looks[option.strategy]))
    _finish(row[0], "Each strategy at its best k and m", levels)
    row[0].set_ylabel("F1")
    if len(variants) > 1:
        ks = sorted({option.k for option in variants})
        ms = sorted({option.m for option in variants}, key=document_limit)
        keys = {}
        for option in variants:
            look = Look(looks[leader].colour, _MARKERS[ks.index(option.k) % len(_MARKERS)])
            line = _LINES[ms.index(option.m) % len(_LINES)]
            heights.extend(_draw(row[1], option, costs.curve(option), look, line, band=False))
            keys[option] = key(setting_name(option.k, option.m), look, line)
        row[1].legend(
            handles=keys.values(),
            loc="lower right",
            fontsize=7.5,
            ncols=1 + len(keys) // 6,
            handlelength=3,
            frameon=True,
            edgecolor="white",
            framealpha=0.9,
        )
        _finish(row[1], f"{short(leader)} at each k and m", levels)
    for axes in row:
        axes.axvline(found.hourly[0].hours, color=MUTED, linewidth=0.7, zorder=1)
        axes.set_xlabel("Annotator hours")
    _same_height(row, heights)
    return figure


def _draw(
    axes: Axes,
    option: Option,
    costs: np.ndarray,
    look: Look,
    line: LineStyleType = "-",
    band: bool = True,
) -> np.ndarray:
    """Draw the mean curve as far as every seed goes, and return its heights."""
    start, end = costs[:, 0].max(), costs[:, -1].min()
    steps = np.unique(costs.mean(axis=0).clip(start, end))
    if len(steps) > _MOST_POINTS:
        steps = steps[np.linspace(0, len(steps) - 1, _MOST_POINTS).round().astype(int)]
    estimates = [option.f1_at(costs, step).estimate for step in steps]
    mean, low, high = 100 * np.array([(e.mean, e.low, e.high) for e in estimates]).T
    every = -(-len(steps) // _MOST_MARKERS)
    axes.plot(steps, mean, color=look.colour, marker=look.marker, linestyle=line, markevery=every)
    if band and len(option.seeds) > 1:
        outline = np.column_stack([np.r_[steps, steps[::-1]], np.r_[low, high[::-1]]])
        axes.add_artist(Polygon(outline, color=look.colour, alpha=0.07, linewidth=0))
    return mean


def _levels(domain: Domain) -> dict[str, float]:
    """The source model and the ceiling in points, with each seed counted once."""
    sources: dict[int, float] = {}
    ceilings: dict[int, float] = {}
    for option in domain.options:
        sources.update(zip(option.source.seeds, option.source.values, strict=True))
        known = ~np.isnan(option.ceiling)
        ceilings.update(zip(option.seeds[known], option.ceiling[known], strict=True))
    levels = {"source model": sources, "whole pool": ceilings}
    return {name: 100 * float(np.mean([*f1.values()])) for name, f1 in levels.items() if f1}


def _level_line(name: str) -> LineStyleType:
    return ":" if name == "source model" else "--"


def _level_key(name: str) -> Line2D:
    return key(name, Look(MUTED, ""), _level_line(name))


def _keys(options: Sequence[Option], looks: dict[str, Look]) -> list[Line2D]:
    shown = {option.strategy for option in options}
    return [key(name, look) for name, look in looks.items() if name in shown]


def _finish(axes: Axes, title: str, levels: dict[str, float]) -> None:
    for name, level in levels.items():
        axes.axhline(level, color=MUTED, linestyle=_level_line(name), linewidth=1, zorder=1)
    axes.set_title(title)
    ruled(axes)


def _same_height(row: Sequence[Axes], heights: list[float]) -> None:
    """Scale to the means, so that the wide bands of two seeds do not flatten the curves."""
    low, high = np.nanmin(heights), np.nanmax(heights)
    room = max(0.15 * (high - low), 1)
    for axes in row:
        axes.set_ylim(max(low - room, -1), min(high + room, 101))
