"""The tables of docs/findings.md and its figure, from the shipped evidence.

python -m benchmarks.findings [figure hours sources plans spans]
"""

import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis import penalty_matrix
from analysis.curves.budget import Budget
from analysis.curves.plan import PlanCurves
from analysis.names import BASELINE, points
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.evidence import Evidence
from analysis.report.figures.canvas import MUTED, styled
from analysis.report.palette import palette
from analysis.statistics import Sample

FIGURE = Path(__file__).parents[1] / "docs" / "findings.png"
CELL = ["domain", "strategy", "k", "m", "seed"]
PLANS = ("passages", "random-passages", "whole-doc", "ment-ent")
HOURS = (1, 4, 16)


@cache
def evidence(model: str | None = None) -> Evidence:
    return Adviser(model).evidence_for()


@cache
def curves(domain: str, strategy: str = PLANS[0]) -> PlanCurves:
    """A strategy's trials in doubling cycles, from the source for the domain's guidelines."""
    plans = evidence().fitting_plans(domain, ask())
    return next(own for own in plans if (own.plan.strategy, own.plan.k) == (strategy, 60))


def groups() -> dict[str, list[str]]:
    return {
        title: [name for name in sorted(evidence().domains) if curves(name).sibling == wanted]
        for title, wanted in (("No sibling source", False), ("Sibling source", True))
    }


def domains() -> list[str]:
    return [name for names in groups().values() for name in names]


def at(own: PlanCurves, hours: float, metric: str = "f1") -> float:
    return own.mean_at(own[metric], Budget(hours, "hours"))


def gains(table: pd.DataFrame, metric: str = "f1") -> pd.Series:
    f1 = table.sort_values("cycle").groupby(CELL)[metric]
    return f1.last() - f1.first()


def with_interval(values: pd.Series) -> str:
    estimate = Sample(np.arange(len(values)), values.to_numpy()).estimate
    return f"{points(estimate.mean, signed=True)} ± {points(estimate.margin())}"


def show(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(lines[0], "|---" * (lines[0].count(" | ") + 1) + "|", *lines[1:], "", sep="\n")


def figure() -> None:
    looks = palette(PLANS)
    styles = {name: {"color": looks[name].colour, "linewidth": 1.4} for name in PLANS}
    old = {"color": MUTED, "linewidth": 1.4, "linestyle": "--"}
    with styled():
        drawing = Figure(figsize=(10, 5.8), layout="constrained")
        panels = drawing.subplots(3, 5, sharex=True, sharey=True).ravel()
        for axes, domain in zip(panels, domains(), strict=False):
            lines = [(curves(domain, name), styles[name]) for name in reversed(PLANS)]
            adapted = evidence("ontogum-icoref").plans(domain, ask())
            lines += [(own, old) for own in adapted if own.plan[3:] == ("ment-ent", 50, "5")]
            for own, style in lines:
                spent = np.linspace(0, own.end("hours") ** 0.5, 60) ** 2
                axes.plot(spent, 100 * own.along("f1", "hours", spent).mean(axis=0), **style)
            axes.set_title(domain, fontsize=10)
            axes.set_xscale("function", functions=(lambda x: np.sqrt(np.abs(x)), np.square))
            axes.set(xlim=(0, 16), xticks=(0, *HOURS, 8))
            axes.tick_params(labelbottom=True)
            axes.grid()
        panels[-1].set_axis_off()
        handles = [Line2D([], [], label=name, **styles[name]) for name in PLANS]
        handles.append(Line2D([], [], label="ment-ent, from a source\nfor other guidelines", **old))
        panels[-1].legend(handles=handles, loc="center", fontsize=9)
        drawing.supxlabel("Annotator hours (square-root scale)", fontsize=10)
        drawing.supylabel("CoNLL F1 on test documents", fontsize=10)
        drawing.savefig(FIGURE, dpi=110)


def hours() -> None:
    def cell(own: PlanCurves, amount: float) -> str:
        return "{} ({})".format(*(points(at(own, amount, m)) for m in ("f1", "muc_f1")))

    rows = (
        (name, f"`{curves(name).plan.model}`", *(cell(curves(name), h) for h in (0, *HOURS)))
        for name in domains()
    )
    show(("Domain", "Source", "No labels", "1 hour", "4 hours", "16 hours"), rows)


def plans() -> None:
    def behind(names: list[str], strategy: str, amount: float) -> str:
        gaps = [at(curves(name, strategy), amount) - at(curves(name), amount) for name in names]
        return with_interval(pd.Series(gaps))

    rows = (
        (title, f"`{strategy}`", *(behind(names, strategy, amount) for amount in HOURS))
        for title, names in groups().items()
        for strategy in PLANS[1:]
    )
    show(("Targets", "Strategy", "1 hour", "4 hours", "16 hours"), rows)


def sources() -> None:
    def gap(domain: str, amount: float) -> str:
        ours = curves(domain)
        wanted = ours.plan._replace(model="all-entities" if domain == "litbank" else "general")
        theirs = next(own for own in evidence().plans(domain, ask()) if own.plan == wanted)
        other, fitting = (at(own.on(np.arange(3)), amount) for own in (theirs, ours))
        return points(other - fitting, signed=True)

    rows = ((n, *(gap(n, h) for h in (0, 0.5, *HOURS))) for n in groups()["No sibling source"])
    show(("Domain", "No labels", "Half an hour", "1 hour", "4 hours", "16 hours"), rows)


def spans() -> None:
    table = evidence().table.query("budget == 300 & growth == 0")
    gain, links = (
        gains(table, metric).groupby(["strategy", "domain"]).mean() for metric in ("f1", "muc_f1")
    )
    penalties = penalty_matrix(table).mean_penalty

    def cells(strategy: str) -> Iterable[str]:
        for names in groups().values():
            own = (points(each[strategy][names].mean(), signed=True) for each in (gain, links))
            yield "{} ({})".format(*own)
        yield "" if strategy == BASELINE else with_interval(gain[strategy] - gain[BASELINE])
        yield f"{penalties[strategy]:.1f}"

    order = gain.groupby("strategy").mean().sort_values(ascending=False).index
    header = ("Strategy", *groups(), f"Over `{BASELINE}`", "Mean penalty")
    show(header, ((f"`{name}`", *cells(name)) for name in order))
    print((100 * gain.unstack().T[order]).round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (figure, hours, sources, plans, spans)}
    for name in sys.argv[1:] or parts:
        parts[name]()
