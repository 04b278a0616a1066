"""A domain's plans in order: where each starts and ends, and how far it is behind the leader."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis.curves.standings import ABOUT_EQUAL, Status
from analysis.report.figures.canvas import INK, MUTED, key, panels, ruled, short, text_width
from analysis.report.findings import Comparison
from analysis.report.palette import Look
from analysis.report.wording import amount

MOST_PLANS = 24
_LONGEST_NAME = 56
_EQUAL_COLOUR = "#d9f2e8"


def ranked_plans(comparison: Comparison, looks: dict[str, Look]) -> Figure:
    ranked = comparison.standings[:MOST_PLANS]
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
    for row, standing in enumerate(ranked):
        look, lead = looks[standing.curves.plan.strategy], standing.behind
        start, end = 100 * standing.curves.source.estimate.mean, 100 * standing.final.estimate.mean
        scores.plot([start, end], [row, row], color=look.colour, alpha=0.35)
        scores.plot(start, row, **hollow)
        scores.plot(end, row, color=look.colour, marker=look.marker, markersize=6)
        ends = [lead.low, lead.high]
        if lead.seeds == 2:  # Their interval would fill the panel.
            ends = list((comparison.leader.final - standing.final).values)
        gaps.plot(100 * np.array(ends), [row, row], color=look.colour, linewidth=1.2)
        gaps.plot(100 * lead.mean, row, color=look.colour, marker=look.marker, markersize=5)
        if standing.status in (Status.LEADS, Status.EARLY):
            gaps.text(1.3, row, standing.status.value, color=MUTED, va="center", fontsize=8)
    gaps.axvspan(-100 * ABOUT_EQUAL, 100 * ABOUT_EQUAL, color=_EQUAL_COLOUR, zorder=0, linewidth=0)
    gaps.axvline(0, color=MUTED, linewidth=0.7, zorder=1)
    # Scaled to the means, so that wide intervals do not squeeze them together.
    widest = max(100 * np.nan_to_num([standing.behind.mean for standing in ranked]).max(), 4)
    gaps.set_xlim(-max(0.3 * widest, 2), 1.5 * widest)
    first = f"The first {MOST_PLANS} plans" if comparison.standings[MOST_PLANS:] else "F1"
    scores.set(title=f"{first} at {amount(comparison.budget)}", xlabel="F1")
    two = {standing.behind.seeds == 2 for standing in ranked if standing.behind.seeds > 1}
    lines = "from seed to seed" if two == {True} else "with its interval"
    note = " (with two seeds, from one to the other)" * (len(two) > 1)
    gaps.set(title=f"The leader's lead, {lines}", xlabel=f"F1 points{note}")
    for axes, labels in ((scores, names), (gaps, [])):
        ruled(axes, "x")
        axes.set_yticks(range(len(labels)), labels, color=INK)
        axes.set_ylim(len(ranked) - 0.5, -0.5)
        axes.spines["left"].set_visible(False)
    return figure
