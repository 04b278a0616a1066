"""The table and the figure of docs/languages.md, from the sweeps of benchmarks/evidence/languages*.

python -m benchmarks.languages SWEEP...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.names import points
from analysis.report.figures.canvas import MUTED, key, panels, ruled, styled
from analysis.report.palette import Look, palette
from analysis.statistics import Sample
from sweeps.results.tables import sweep_table

FIGURE = Path(__file__).parents[1] / "docs" / "languages.png"
DOMAINS = {"openboek": "Dutch", "potsdam": "German", "democrat": "French", "ancor": "spoken French"}
STRATEGIES = ("passages", "random-passages", "whole-doc", "ment-ent")


def swept(cycles: pd.DataFrame) -> list[str]:
    return [domain for domain in DOMAINS if (cycles["domain"] == domain).any()]


def ends(cycles: pd.DataFrame) -> pd.DataFrame:
    """A row for each seed of one plan."""
    trials = cycles.sort_values("cycle").groupby("seed")
    first, last = trials.first(), trials.last()
    return pd.DataFrame({"source": first["f1"], "end": last["f1"], "ceiling": last["ceiling_f1"]})


def with_interval(values: pd.Series) -> str:
    estimate = Sample(values.index.to_numpy(), values.to_numpy()).estimate
    return f"{points(estimate.mean)} ± {points(estimate.margin())}"


def table(cycles: pd.DataFrame) -> None:
    """The share of the gap is a ratio of means over seeds."""
    rows: dict[str, list[str]] = {"No labels": [], **{f"`{s}`": [] for s in STRATEGIES}}
    domains = swept(cycles)
    for domain in domains:
        for strategy in STRATEGIES:
            own = ends(cycles[(cycles["domain"] == domain) & (cycles["strategy"] == strategy)])
            source, end, ceiling = own.mean()
            closed = (end - source) / (ceiling - source)
            rows[f"`{strategy}`"].append(f"{with_interval(own['end'])} ({closed:.0%})")
        rows["No labels"].append(points(source))
        rows.setdefault("The ceiling", []).append(points(ceiling))
    print("| |", " | ".join(f"`{domain}`" for domain in domains), "|")
    print("|---" * (len(domains) + 1) + "|")
    for name, cells in rows.items():
        print("|", " | ".join([name, *cells]), "|")


def figure(cycles: pd.DataFrame) -> None:
    looks = palette(STRATEGIES)
    with styled():
        legend = [key(name, looks[name]) for name in STRATEGIES]
        legend.append(key("ceiling", Look(MUTED, ""), "--"))
        drawing, (row,) = panels(1, len(swept(cycles)), legend)
        for axes, domain in zip(row, swept(cycles), strict=True):
            own = cycles[cycles["domain"] == domain]
            for name in STRATEGIES:
                trials = own[own["strategy"] == name].sort_values("cycle").groupby("seed")
                hours = np.linspace(0, own["hours"].max(), 81)
                curves = [np.interp(hours, one["hours"], one["f1"]) for _, one in trials]
                look = {"color": looks[name].colour, "marker": looks[name].marker}
                axes.plot(hours, 100 * np.mean(curves, 0), markevery=20, **look)
            ceiling = own.groupby("seed")["ceiling_f1"].first().mean()
            axes.axhline(100 * ceiling, color=MUTED, linestyle="--", linewidth=1)
            axes.autoscale(axis="y")
            axes.set(title=f"{domain} ({DOMAINS[domain]})", xlabel="Annotator hours")
            ruled(axes)
        row[0].set_ylabel("CoNLL F1")
        drawing.savefig(FIGURE, dpi=110)


if __name__ == "__main__":
    results = pd.concat(map(sweep_table, sys.argv[1:]))
    table(results)
    figure(results)
