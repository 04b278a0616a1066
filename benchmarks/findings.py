"""The tables of docs/findings.md and its figure, from the shipped evidence.

python -m benchmarks.findings [winners] [figure] [cycles] [long] [encoders] [errors]

`errors` also needs the sweep of benchmarks/annotator-error.yaml.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import kendalltau, spearmanr

from analysis import penalty_matrix
from analysis.names import BASELINE, WHOLE_DOCUMENT, points
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.files import SHIPPED, read_evidence
from analysis.recommender.outcomes import ADVISED_AXES
from analysis.report.figures.canvas import MUTED, key, styled
from analysis.report.palette import palette
from analysis.statistics.estimates import Sample

FIGURE = Path(__file__).parents[1] / "docs" / "findings.png"
CELL = ["domain", *(axis.name for axis in ADVISED_AXES), "seed"]


def trials(sweep: str) -> pd.DataFrame:
    return read_evidence(SHIPPED / f"{sweep}.json.gz").trial_table()


def gains(table: pd.DataFrame) -> pd.Series:
    f1 = table.sort_values("cycle").groupby(CELL)["f1"]
    return f1.last() - f1.first()


def with_interval(values: pd.Series) -> str:
    estimate = Sample(np.arange(len(values)), values.to_numpy()).estimate
    return f"{points(estimate.mean, signed=True)} ± {points(estimate.margin())}"


def show(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(lines[0], "|---" * (lines[0].count(" | ") + 1) + "|", *lines[1:], "", sep="\n")


def winners() -> None:
    table, adviser, rows = trials("strategies"), Adviser(), []
    gain = gains(table)
    for domain, own in table.groupby("domain"):
        by_spans, by_hours = (adviser.about_domain(domain, ask(**b)) for b in ({}, {"hours": 1}))
        lead = gain[domain, "ment-ent", 50, "5"] - gain[domain, BASELINE, 50, "5"]
        source = points(own.query("cycle == 0")["f1"].mean())
        best = (
            f"`{a.strategy}`, k={a.k}, m={a.m}: {points(a.expected_gain, signed=True)}"
            for a in (by_spans, by_hours)
        )
        rows.append((domain, source, *best, with_interval(lead)))
    show(("Domain", "Source F1", "300 spans", "One hour", "`ment-ent` over `random-ment`"), rows)
    means = gain.groupby(["strategy", "m"]).mean().unstack()
    penalties = penalty_matrix(table).mean_penalty
    show(
        ("Strategy", *(f"m = {m}" for m in means), "Mean penalty"),
        (
            (
                f"`{name}`",
                *(points(g, signed=True) for g in means.loc[name]),
                f"{penalties[name]:.1f}",
            )
            for name in sorted(penalties, key=penalties.__getitem__)
        ),
    )


def figure() -> None:
    means = 100 * gains(trials("strategies")).xs("5", level="m").groupby(CELL[:2]).mean().unstack()
    means, looks = means.sort_values("ment-ent"), palette(means.columns)
    with styled():
        drawing = Figure(figsize=(8.4, 4.6), layout="constrained")
        axes = drawing.add_subplot()
        for name in reversed(palette(means.columns)):
            style = {"color": looks[name].colour, "marker": looks[name].marker, "linestyle": ""}
            leading = name in ("ment-ent", BASELINE, WHOLE_DOCUMENT)
            axes.plot(means[name], means.index, markersize=7 if leading else 5, alpha=0.9, **style)
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.grid()
        axes.set_xlabel("Gain in CoNLL F1 from 300 labels (k = 50, m = 5, mean of five seeds)")
        order = means.mean().sort_values(ascending=False).index
        handles = [key(name, looks[name], "") for name in order]
        drawing.legend(handles=handles, loc="outside right center", markerscale=1.6)
        drawing.savefig(FIGURE, dpi=110)


def cycles() -> None:
    short = gains(trials("cycles"))
    both = pd.concat([short, gains(trials("strategies"))]).xs("5", level="m").sort_index()
    pairs = short.groupby(CELL[:2]).groups
    show(
        ("Domain", "Strategy", "k = 10", "k = 20", "k = 50"),
        ((d, f"`{s}`", *(with_interval(both[d, s, k]) for k in (10, 20, 50))) for d, s in pairs),
    )


def long() -> None:
    table, rows = trials("long-runs"), []
    for (domain, strategy), own in table.groupby(CELL[:2]):
        stages = (with_interval(gains(own[own["cycle"] <= cycle])) for cycle in (2, 4, 12))
        spans = own.groupby("seed")["spans"].max().mean()
        rows.append((domain, f"`{strategy}`", *stages, f"{spans:,.0f}"))
    show(("Domain", "Strategy", "500", "1,000", "3,000", "Labelled in the end"), rows)


def encoders() -> None:
    first, second = (gains(trials(sweep)) for sweep in ("strategies", "second-encoder"))
    rows = []
    for domain in second.index.unique("domain"):
        one, two = (each[domain].groupby(["strategy", "m"]).mean() for each in (first, second))
        by_strategy = [each.groupby("strategy").mean() for each in (one, two)]
        agreement = (kendalltau(*by_strategy).statistic, spearmanr(one, two).statistic)
        tops = (", ".join(f"`{name}`" for name in each.nlargest(3).index) for each in by_strategy)
        rows.append((domain, *(f"{value:.2f}" for value in agreement), *tops))
    show(("Domain", "Kendall, 8 strategies", "Spearman, 24 settings", "RoBERTa", "MiniLM"), rows)


def errors() -> None:
    from sweeps.tables import sweep_table

    noisy = gains(sweep_table("annotator-error"))
    both = pd.DataFrame({"clean": gains(trials("strategies"))[noisy.index], "noisy": noisy})
    show(
        ("Strategy", "No errors", "10% wrong", "Difference"),
        (
            (f"`{name}`", *map(with_interval, (own.clean, own.noisy, own.noisy - own.clean)))
            for name, own in both.groupby("strategy")
        ),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (winners, figure, cycles, long, encoders, errors)}
    for name in sys.argv[1:] or parts:
        parts[name]()
