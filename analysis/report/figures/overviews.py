"""The figures that are not of curves: axes, penalties, kinds of span and the online frontier."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from analysis.axes import PLAN_AXES
from analysis.curves.effects import Effect
from analysis.frontier import System, on_frontier
from analysis.penalty import PenaltyMatrix
from analysis.report.error_kinds import KindOfError
from analysis.report.figures.canvas import INK, MUTED, key, panels, ruled, short, text_width
from analysis.report.palette import Look
from analysis.report.wording import KIND_NAMES
from coref.error_analysis.kinds import ERROR_KINDS

# One hue, so that no kind is mistaken for a strategy.
_BEFORE_AND_AFTER = {"Source model": "#b8bfc9", "Best plan": "#0b5c8f"}
_KIND_COLOURS = ("#dfe2e7", "#b3abd6", "#7f72b8", "#453781")
_SYSTEMS = {
    "offline": Look("#882255", "s"),
    "naive-c2f": Look("#999933", "^"),
    "icoref": Look("#332288", "o"),
}
_OTHER_SYSTEM = Look("#44aa99", "D")
_MOST_NUMBERED = 16
_LONGEST_NAME = 48


def axis_effects(effects: dict[str, list[Effect]]) -> Figure:
    """A panel for each domain, with a bar for each axis, all on one scale."""
    shown = [a for a in PLAN_AXES if any(e.axis is a for own in effects.values() for e in own)]
    if len(effects) == 1:
        shown = [effect.axis for effect in next(iter(effects.values()))]
    titles, columns = [axis.title for axis in shown], min(len(effects), 3)
    figure, grid = panels(
        -(-len(effects) // columns),
        columns,
        [],
        height=0.3 * len(shown),
        left=0.25 + text_width(titles),
        gap=0.4,
    )
    largest = max((100 * e.size for own in effects.values() for e in own if e.pairs), default=0)
    highest = max(100 * e.high if e.seeds > 2 else 0 for own in effects.values() for e in own)
    for number, (axes, domain) in enumerate(itertools.zip_longest(itertools.chain(*grid), effects)):
        if domain is None:
            axes.remove()
            continue
        for effect in effects[domain]:
            row = shown.index(effect.axis)
            axes.barh(row, np.nan_to_num(100 * effect.size), 0.62, color=_KIND_COLOURS[1])
            if effect.seeds > 2:  # The interval of two seeds would fill the panel.
                axes.hlines(row, 100 * effect.low, 100 * effect.high, INK, linewidth=1)
        measured = [effect.axis for effect in effects[domain] if effect.pairs]
        for axis in (axis for axis in shown if axis not in measured):
            axes.text(0, shown.index(axis), "  not varied alone", color=MUTED, va="center")
        ruled(axes, "x")
        axes.set(
            xlim=(0, max(min(1.05 * highest, 2 * largest), 1.1 * largest, 1)),
            ylim=(len(shown) - 0.5, -0.5),
        )
        axes.set_title(short(domain))
        axes.set_xlabel("F1 from worst to best value" * (number + columns >= len(effects)))
        labels = [] if number % columns else titles
        axes.set_yticks(range(len(labels)), labels, color=INK)
    return figure


def penalty_map(penalty: PenaltyMatrix) -> Figure:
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
    largest = max(penalty.matrix.max(), 1)
    for values, first_row, colours in (
        (penalty.matrix, 0, "Blues"),
        (means, count + 0.3, "Oranges"),
    ):
        rows = first_row + np.arange(len(values) + 1)
        axes.pcolormesh(
            np.arange(count + 1),
            rows,
            values,
            cmap=colours,
            vmin=0,
            vmax=largest,
            edgecolors="white",
            linewidth=1.5,
        )
        if count <= _MOST_NUMBERED:
            for (row, column), value in np.ndenumerate(values):
                if first_row or row != column:
                    colour = "white" if value > 0.6 * largest else INK if value else MUTED
                    axes.text(
                        column + 0.5,
                        first_row + row + 0.5,
                        f"{value:.2f}",
                        ha="center",
                        va="center",
                        color=colour,
                    )
    centres = np.arange(count) + 0.5
    axes.set_ylim(count + 1.3, 0)
    axes.xaxis.tick_top()
    axes.set_xticks(centres, names, rotation=30, ha="left", rotation_mode="anchor", color=INK)
    axes.set_yticks([*centres, count + 0.8], [*names, "mean penalty"], color=INK)
    axes.spines[:].set_visible(False)
    return figure


def kinds_picked(shares: dict[str, dict[str, np.ndarray]]) -> Figure:
    """A panel for each domain, with a bar for each strategy."""
    names = list(dict.fromkeys(itertools.chain(*shares.values())))
    columns = min(len(shares), 3)
    legend = [Patch(color=c, label=name) for c, name in zip(_KIND_COLOURS, KIND_NAMES, strict=True)]
    left = 0.25 + text_width(map(short, names))
    figure, grid = panels(
        -(-len(shares) // columns), columns, legend, height=0.26 * len(names), left=left, gap=0.4
    )
    for number, (axes, domain) in enumerate(itertools.zip_longest(itertools.chain(*grid), shares)):
        if domain is None:
            axes.remove()
            continue
        widths = 100 * np.array(
            [shares[domain].get(name, np.zeros(len(KIND_NAMES))) for name in names]
        )
        starts = widths.cumsum(axis=1) - widths
        for row in range(len(names)):
            bars = list(zip(starts[row], widths[row], strict=True))
            axes.broken_barh(bars, (row - 0.38, 0.76), facecolors=_KIND_COLOURS)
        axes.set(xlim=(0, 100), ylim=(len(names) - 0.5, -0.5), title=short(domain))
        axes.set_xticks([0, 50, 100], ["0", "50%", "100%"])
        labels = [] if number % columns else [short(name) for name in names]
        axes.set_yticks(range(len(labels)), labels, color=INK)
        axes.spines[:].set_visible(False)
    return figure


def error_costs(errors: dict[str, list[KindOfError]]) -> Figure:
    """A panel for each domain, with a pair of bars for each kind of error."""
    columns, names = min(len(errors), 3), list(ERROR_KINDS.values())
    legend = [Patch(color=colour, label=name) for name, colour in _BEFORE_AND_AFTER.items()]
    figure, grid = panels(
        -(-len(errors) // columns), columns, legend, height=1.7, left=0.25 + text_width(names)
    )
    for number, (axes, domain) in enumerate(itertools.zip_longest(itertools.chain(*grid), errors)):
        if domain is None:
            axes.remove()
            continue
        costs = 100 * np.array([(each.source_f1_cost, each.f1_cost) for each in errors[domain]])
        ruled(axes, along="x")
        for side, colour in enumerate(_BEFORE_AND_AFTER.values()):
            axes.barh(
                np.arange(len(names)) + 0.36 * side - 0.18, costs[:, side], 0.34, color=colour
            )
        axes.set(ylim=(len(names) - 0.5, -0.5), title=short(domain), xlabel="F1 cost, points")
        labels = [] if number % columns else names
        axes.set_yticks(range(len(labels)), labels, color=INK)
        axes.spines["bottom"].set_visible(False)
    return figure


def online_frontier(systems: list[System]) -> Figure:
    scores = {"Final F1": [system.final.estimate.mean for system in systems]}
    if any(len(system.running) for system in systems):
        scores["Running F1"] = [system.running.estimate.mean for system in systems]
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
            axes.plot(
                waits[chosen],
                scores[chosen],
                look.marker,
                color=look.colour,
                markerfacecolor=fill,
                markersize=6,
            )
    for system, wait, score in itertools.compress(zip(systems, waits, scores, strict=True), best):
        if system.rollback:
            axes.annotate(
                f"r = {system.rollback}",
                (wait, score),
                (-3, 5),
                textcoords="offset points",
                ha="right",
                fontsize=8,
            )
    axes.margins(0.12)
