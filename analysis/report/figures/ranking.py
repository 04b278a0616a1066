"""A domain's plans in order: where each starts and ends, and how far it is behind the leader."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis.curves.standings import ABOUT_EQUAL, Comparison
from analysis.report.figures.canvas import (
    INK,
    MUTED,
    key,
    panels,
    ruled,
    short,
    shown_range,
    text_width,
)
from analysis.report.palette import Look

MOST_PLANS = 24
_LONGEST_NAME = 56
_EQUAL_COLOUR = "#d9f2e8"


def ranked_plans(comparison: Comparison, looks: dict[str, Look]) -> Figure:
    """The ranked plans' F1, beside the leader's lead over each."""
    ranked, leader = comparison.ranked[:MOST_PLANS], comparison.leader
    names = [short(s.curves.name + " †" * s.curves.sibling, _LONGEST_NAME) for s in ranked]
    hollow: dict[str, Any] = {
        "marker": "o",
        "color": MUTED,
        "markerfacecolor": "white",
        "linestyle": "",
    }
    legend = [
        Line2D([], [], label="source model", **hollow),
        key("after labelling", Look(MUTED, "o"), ""),
        Patch(color=_EQUAL_COLOUR, label="about equal"),
        *[key("† sibling source", Look(MUTED, ""), "")] * any(s.curves.sibling for s in ranked),
    ]
    figure, [[scores, gaps]] = panels(
        1, 2, legend, height=0.24 * len(ranked) + 0.1, left=0.25 + text_width(names), gap=0.35
    )
    ends_of_lines = [100 * sample.mean for s in ranked for sample in (s.curves.source, s.final)]
    low, high = shown_range(ends_of_lines, ends_of_lines[:2])
    scores.set_xlim(low - (room := max(0.05 * (high - low), 0.5)), high + room)
    for row, standing in enumerate(ranked):
        look, lead = looks[standing.curves.plan.strategy], standing.behind
        start, end = 100 * standing.curves.source.mean, 100 * standing.final.mean
        scores.plot([start, end], [row, row], color=look.colour, alpha=0.35)
        scores.plot(start, row, **hollow)
        scores.plot(end, row, color=look.colour, marker=look.marker, markersize=6)
        ends = [lead.low, lead.high]
        if lead.seeds == 2:  # Their interval would fill the panel.
            ends = list((leader.final - standing.final).values)
        gaps.plot(100 * np.array(ends), [row, row], color=look.colour, linewidth=1.2)
        gaps.plot(100 * lead.mean, row, color=look.colour, marker=look.marker, markersize=5)
        if end < low:
            scores.text(low, row, f"← {end:.1f}", color=MUTED, va="bottom", fontsize=8)
    gaps.text(1.3, 0, leader.status.value, color=MUTED, va="center", fontsize=8)
    gaps.axvspan(-100 * ABOUT_EQUAL, 100 * ABOUT_EQUAL, color=_EQUAL_COLOUR, zorder=0, linewidth=0)
    gaps.axvline(0, color=MUTED, linewidth=0.7, zorder=1)
    # Scaled to the means, so that wide intervals do not squeeze them together.
    widest = max([4, *(100 * s.behind.mean for s in ranked[1:] if 100 * s.final.mean >= low)])
    gaps.set_xlim(-max(0.3 * widest, 2), 1.5 * widest)
    first = f"The first {MOST_PLANS} plans" if comparison.ranked[MOST_PLANS:] else "F1"
    scores.set(title=f"{first} at {comparison.budget}", xlabel="F1")
    lines = "from seed to seed" if len(leader.final) == 2 else "with its interval"
    gaps.set(title=f"The leader's lead, {lines}", xlabel="F1 points")
    for axes, labels in ((scores, names), (gaps, [])):
        ruled(axes, "x")
        axes.set_yticks(range(len(labels)), labels, color=INK)
        axes.set_ylim(len(ranked) - 0.5, -0.5)
        axes.spines["left"].set_visible(False)
    return figure
