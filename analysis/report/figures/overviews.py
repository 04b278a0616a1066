"""The figures that are not of curves: axes, kinds of span, errors, penalties, online systems."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from analysis.frontier import System, on_frontier
from analysis.penalty import PenaltyMatrix
from analysis.report.figures.canvas import INK, MUTED, key, panels, ruled, short, text_width
from analysis.report.findings import Findings
from analysis.report.palette import Look
from analysis.report.wording import KIND_NAMES
from coref.error_analysis.kinds import ERROR_KINDS

_BEFORE_AND_AFTER = {"Source model": "#b8bfc9", "Best plan": "#0b5c8f"}
# One hue, so that no kind is mistaken for a strategy.
_KIND_COLOURS = ("#dfe2e7", "#b3abd6", "#7f72b8", "#453781")
_SYSTEMS = {
    "offline": Look("#882255", "s"),
    "naive-c2f": Look("#999933", "^"),
    "icoref": Look("#332288", "o"),
}
_OTHER_SYSTEM = Look("#44aa99", "D")
_MOST_NUMBERED = 16
_LONGEST_NAME = 48


def _bar_panels(
    found: Sequence[Findings], labels: Sequence[str], legend: Sequence[Patch], row_height: float
) -> tuple[Figure, list[Axes]]:
    """A titled panel for each domain, three across, with a row for each label."""
    columns, left = min(len(found), 3), 0.25 + text_width(labels)
    rows, height = -(-len(found) // columns), row_height * len(labels)
    figure, grid = panels(rows, columns, legend, height=height, left=left, gap=0.4)
    every = list(itertools.chain(*grid))
    for number, (axes, own) in enumerate(zip(every, found, strict=False)):
        ruled(axes, "x")
        axes.set(title=short(own.domain.title), ylim=(len(labels) - 0.5, -0.5))
        shown = [] if number % columns else labels
        axes.set_yticks(range(len(shown)), shown, color=INK)
    for axes in every[len(found) :]:
        axes.remove()
    return figure, every[: len(found)]


def axis_effects(found: Sequence[Findings]) -> Figure:
    """A panel for each domain, with a bar for each axis, all on one scale."""
    effects = [effect for own in found for effect in own.effects]
    shown = list(dict.fromkeys(effect.axis for effect in effects))
    figure, row = _bar_panels(found, [axis.title for axis in shown], [], 0.3)
    largest = max((100 * effect.size.mean for effect in effects if effect.pairs), default=0)
    highest = max(100 * effect.size.high if effect.seeds > 2 else 0 for effect in effects)
    for axes, own in zip(row, found, strict=True):
        measured = {effect.axis: effect for effect in own.effects if effect.pairs}
        for place, axis in enumerate(shown):
            if axis not in measured:
                axes.text(0, place, "  not varied alone", color=MUTED, va="center")
                continue
            size, low, high = 100 * np.array(measured[axis].size)
            axes.barh(place, size, 0.62, color=_KIND_COLOURS[1])
            if measured[axis].seeds > 2:  # The interval of two seeds would fill the panel.
                axes.hlines(place, low, high, INK, linewidth=1)
        widest = max(min(1.05 * highest, 2 * largest), 1.1 * largest, 1)
        axes.set(xlim=(0, widest), xlabel="F1 from worst to best value")
    return figure


def kinds_picked(found: Sequence[Findings]) -> Figure:
    """A panel for each domain, with a bar of the kinds of span that each strategy picked."""
    names = list(dict.fromkeys(name for own in found for name in own.kinds))
    legend = [Patch(color=c, label=name) for c, name in zip(_KIND_COLOURS, KIND_NAMES, strict=True)]
    figure, row = _bar_panels(found, [short(name) for name in names], legend, 0.26)
    for axes, own in zip(row, found, strict=True):
        for name, shares in own.kinds.items():
            bars = list(zip(shares.cumsum() - shares, shares, strict=True))
            axes.broken_barh(bars, (names.index(name) - 0.38, 0.76), facecolors=_KIND_COLOURS)
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], xticklabels=["0", "50%", "100%"])
        axes.spines[:].set_visible(False)
    return figure


def error_costs(found: Sequence[Findings]) -> Figure:
    """A panel for each domain, with a pair of bars for each kind of error."""
    legend = [Patch(color=colour, label=name) for name, colour in _BEFORE_AND_AFTER.items()]
    figure, row = _bar_panels(found, list(ERROR_KINDS.values()), legend, 0.3)
    for axes, own in zip(row, found, strict=True):
        costs = 100 * np.array([(each.source_f1_cost, each.f1_cost) for each in own.errors])
        for side, colour in enumerate(_BEFORE_AND_AFTER.values()):
            places = np.arange(len(costs)) + 0.36 * side - 0.18
            axes.barh(places, costs[:, side], 0.34, color=colour)
        axes.set_xlabel("F1 cost, points")
    return figure


def penalty_map(penalty: PenaltyMatrix) -> Figure:
    """The matrix as a heat map over its means. Pairs that never met are blank."""
    names = [short(name, _LONGEST_NAME) for name in penalty.names]
    count, margin = len(names), 0.3 + text_width([*names, "mean penalty"])
    cell = min(0.8, 10 / count)
    top, right = 0.3 + 0.5 * text_width(names), 0.3 + 0.87 * text_width(names[-2:])
    width, height = margin + cell * count + right, top + 0.55 * cell * (count + 1.3) + 0.1
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes(
        (margin / width, 0.1 / height, cell * count / width, 1 - (top + 0.1) / height)
    )
    means = np.array([list(penalty.mean_penalty.values())])
    largest = max(np.nanmax(penalty.matrix), 1)
    style: dict[str, Any] = {"vmin": 0, "vmax": largest, "edgecolors": "white", "linewidth": 1.5}
    for values, top, colours in ((penalty.matrix, 0, "Blues"), (means, count + 0.3, "Oranges")):
        edges = np.arange(count + 1), top + np.arange(len(values) + 1)
        axes.pcolormesh(*edges, values, cmap=colours, **style)
        for (row, column), value in np.ndenumerate(values):
            if count <= _MOST_NUMBERED and (top or row != column) and not np.isnan(value):
                colour = "white" if value > 0.6 * largest else INK if value else MUTED
                place = column + 0.5, top + row + 0.5
                axes.text(*place, f"{value:.2f}", ha="center", va="center", color=colour)
    centres = np.arange(count) + 0.5
    axes.set_ylim(count + 1.3, 0)
    axes.xaxis.tick_top()
    axes.set_xticks(centres, names, rotation=30, ha="left", rotation_mode="anchor", color=INK)
    axes.set_yticks([*centres, count + 0.8], [*names, "mean penalty"], color=INK)
    axes.spines[:].set_visible(False)
    return figure


def online_frontier(systems: list[System]) -> Figure:
    """Final and running F1 against the wait, with the systems on the frontier filled."""
    scores = {"Final F1": [system.final.mean for system in systems]}
    if any(len(system.running) for system in systems):
        scores["Running F1"] = [system.running.mean for system in systems]
    names = sorted({system.name for system in systems})
    legend = [key(name, _SYSTEMS.get(name, _OTHER_SYSTEM), "") for name in names]
    figure, [row] = panels(
        1, len(scores), [*legend, key("frontier", Look(MUTED, ""))], height=2.9, gap=0.7
    )
    for axes, (title, means) in zip(row, scores.items(), strict=True):
        _draw_frontier(axes, systems, 100 * np.array(means))
        axes.set(title=title, xlabel="Wait after the last sentence, ms")
    return figure


def _draw_frontier(axes: Axes, systems: list[System], scores: np.ndarray) -> None:
    waits = np.array([system.wait_ms for system in systems])
    best = np.array(on_frontier(waits.tolist(), scores.tolist()))
    ruled(axes)
    if (waits > 0).all() and waits.max() > 10 * waits.min():
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.step(waits[best], scores[best], where="post", color=MUTED, linewidth=1)
    for name in sorted({system.name for system in systems}):
        look, own = _SYSTEMS.get(name, _OTHER_SYSTEM), np.array([s.name == name for s in systems])
        for chosen, fill in ((own & best, look.colour), (own & ~best, "white")):
            points = waits[chosen], scores[chosen]
            axes.plot(*points, look.marker, color=look.colour, markerfacecolor=fill, markersize=6)
    beside: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "fontsize": 8}
    for system, wait, score in itertools.compress(zip(systems, waits, scores, strict=True), best):
        if system.rollback:
            axes.annotate(f"r = {system.rollback}", (wait, score), (-3, 5), **beside)
    axes.margins(0.12)
