"""The tables of docs/findings.md and its figure, from the shipped evidence.

python -m benchmarks.findings [figure hours plans spans encoder limits]
"""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis import penalty_matrix
from analysis.curves.budget import Budget
from analysis.curves.domain import domains
from analysis.curves.plan import PlanCurves
from analysis.curves.prices import DEFAULT_COSTS
from analysis.names import BASELINE, points
from analysis.recommender.files import shipped_evidence
from analysis.report.figures.canvas import styled
from analysis.report.palette import palette
from analysis.statistics import Sample
from analysis.tables.tidy import tidy
from coref.corpora import CATALOGUE

FIGURE = Path(__file__).parents[1] / "docs" / "findings.png"
PLANS = ("passages", "random-passages", "whole-doc", "ment-ent")
HOURS = (1, 4, 8)
SPANS = Budget(300, "spans")


@cache
def table(sweep: str) -> pd.DataFrame:
    files = [file for file in shipped_evidence() if file.sweep.split()[0] == sweep]
    return tidy(pd.concat([file.trial_table() for file in files], ignore_index=True))


@cache
def plans_of(sweep: str) -> dict[str, Sequence[PlanCurves]]:
    return {domain.name: domain.plans for domain in domains(table(sweep), DEFAULT_COSTS)}


def curves(sweep: str, domain: str, strategy: str = PLANS[0]) -> PlanCurves:
    return next(own for own in plans_of(sweep)[domain] if own.plan.strategy == strategy)


def groups(sweep: str) -> dict[str, list[str]]:
    """A sweep's corpora, English first, by whether any choice was made on them."""
    names = sorted(plans_of(sweep), key=lambda name: (CATALOGUE[name].language != "en", name))
    return {
        role.title(): [name for name in names if CATALOGUE[name].role == role]
        for role in ("untouched", "development")
    }


def at(own: PlanCurves, hours: float, metric: str = "f1") -> float:
    return own.mean_at(own[metric], Budget(hours, "hours"))


def gain(own: PlanCurves) -> float:
    return own.mean_at(own["f1"], SPANS) - own.start("f1")


def with_interval(values: Iterable[float]) -> str:
    """The mean in points, and half the width of its 95% interval."""
    each = np.array([*values])
    estimate = Sample(np.arange(len(each)), each).estimate
    return f"{points(estimate.mean, signed=True)} ± {points(estimate.margin())}"


def show(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    print(lines[0], "|---" * (lines[0].count(" | ") + 1) + "|", *lines[1:], "", sep="\n")


def figure() -> None:
    looks = palette(PLANS)
    with styled():
        drawing = Figure(figsize=(10, 7.4), layout="constrained")
        parts = zip(drawing.subfigures(2), groups("plans").items(), strict=True)
        for part, (title, names) in parts:
            part.suptitle(f"{title} corpora", fontsize=11, fontweight="bold")
            panels = part.subplots(2, 5, sharex=True, sharey=True).ravel()
            for axes, domain in zip(panels, names, strict=False):
                for name in reversed(PLANS):
                    own = curves("plans", domain, name)
                    spent = np.linspace(0, own.end("hours") ** 0.5, 60) ** 2
                    f1 = 100 * own.along("f1", "hours", spent).mean(axis=0)
                    axes.plot(spent, f1, color=looks[name].colour, linewidth=1.4, label=name)
                axes.set_title(domain, fontsize=10)
                axes.set_xscale("function", functions=(lambda x: np.sqrt(np.abs(x)), np.square))
                axes.set(xlim=(0, HOURS[-1]), xticks=(0, *HOURS), ylim=(5, 90))
                axes.grid()
        panels[-1].set_axis_off()
        panels[-1].legend(handles=panels[0].lines[::-1], loc="center", fontsize=9)
        drawing.supxlabel("Annotator hours (square-root scale)", fontsize=10)
        drawing.supylabel("CoNLL F1 on test documents", fontsize=10)
        drawing.savefig(FIGURE, dpi=110)


def hours() -> None:
    for title, names in groups("plans").items():
        rows = (
            (
                f"`{name}`{' †' * own.sibling}",
                CATALOGUE[name].description,
                f"`{own.plan.model}`",
                *(points(at(own, amount)) for amount in (0, *HOURS)),
                points(at(own, 4, "muc_f1") - at(own, 0, "muc_f1"), signed=True),
            )
            for name in names
            for own in [curves("plans", name)]
        )
        show((title, "", "Source", "No labels", "1 hour", "4", "8", "MUC gain at 4"), rows)
        every = [curves("plans", name) for name in names]
        print(*(with_interval(at(c, h) - at(c, 0) for c in every) for h in HOURS), "\n", sep="; ")


def plans() -> None:
    for title, names in groups("plans").items():
        found = penalty_matrix(table("plans").query("domain in @names"), hours=HOURS[-1])
        wins = pd.DataFrame(found.matrix, found.names, found.names).loc[[*PLANS], [*PLANS]]

        def lead(strategy: str, amount: float, names: list[str] = names) -> str:
            pairs = (
                [at(curves("plans", n, s), amount) for s in (strategy, PLANS[1])] for n in names
            )
            return "" if strategy == PLANS[1] else with_interval(a - b for a, b in pairs)

        rows = [
            (f"`{a}`", *(f"{wins.at[a, b]:.1f}" * (a != b) for b in PLANS), lead(a, 1), lead(a, 4))
            for a in PLANS
        ]
        means = ("Mean penalty", *(f"{found.mean_penalty[name]:.2f}" for name in PLANS), "", "")
        show((title, *(f"`{name}`" for name in PLANS), "Lead at 1 hour", "At 4"), [*rows, means])


def spans() -> None:
    sweep, cells = "span-questions", {}
    for title, names in groups(sweep).items():
        gains = pd.DataFrame(
            {n: {c.plan.strategy: gain(c) for c in plans_of(sweep)[n]} for n in names}
        )
        penalties = penalty_matrix(table(sweep).query("domain in @names")).mean_penalty
        cells[f"{title}: mean penalty"] = {s: f"{mean:.2f}" for s, mean in penalties.items()}
        cells[f"{title}: gain"] = gains.mean(axis=1).map(lambda mean: points(mean, signed=True))
        leads = (gains - gains.loc[BASELINE]).drop(BASELINE)
        cells[f"{title}: over `{BASELINE}`"] = leads.apply(with_interval, axis=1)
        print((100 * gains).round(1).to_string(), end="\n\n")
    rows = pd.DataFrame(cells).fillna("").sort_values("Untouched: mean penalty")
    show(("Strategy", *rows), ((f"`{name}`", *row) for name, *row in rows.itertuples()))


def encoder() -> None:
    for title, names in groups("encoder").items():
        leads = {n: at(curves("encoder", n), 4) - at(curves("plans", n), 4) for n in names}
        each = (f"{name} {points(lead, signed=True)}" for name, lead in leads.items())
        print(f"{title}: {with_interval(leads.values())}", *each, sep="; ")


def limits() -> None:
    gains = {
        domain: {f"k = {own.plan.k}, m = {own.plan.m}": gain(own) for own in every}
        for domain, every in plans_of("k-and-m").items()
    }
    rows = ((f"`{n}`", *(points(g, signed=True) for g in own.values())) for n, own in gains.items())
    show(("", *next(iter(gains.values()))), rows)
    for axis in ("k", "m"):
        print(axis, penalty_matrix(table("k-and-m"), compare=axis, spans=SPANS.amount).mean_penalty)


def main(*names: str) -> None:
    parts = {part.__name__: part for part in (figure, hours, plans, spans, encoder, limits)}
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
