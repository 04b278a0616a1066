"""Puts the report together."""

import os
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.curves.domain import domains
from analysis.curves.hours import DEFAULT_COSTS, AnnotationCosts, check_target
from analysis.frontier import check_latency_budget, systems
from analysis.names import counted, listed
from analysis.report.conclusions import conclude, conclude_online
from analysis.report.exports import file_names
from analysis.report.findings import findings
from analysis.report.palette import palette
from analysis.tables.layouts import ACTIVE, ONLINE, Layout
from analysis.tables.tidy import tidy


def write_report(
    table: pd.DataFrame | None,
    folder: str | os.PathLike[str],
    *,
    title: str,
    online: pd.DataFrame | None = None,
    progress: tuple[int, int] | None = None,
    costs: AnnotationCosts = DEFAULT_COSTS,
    target_f1: float | None = None,
    latency_budget_ms: float | None = None,
) -> Path:
    """Write a self-contained `report.html`, with `figures/` and `tables/`, and return its path.

    `table` holds active-learning results and `online` online ones; either may be None or empty.
    `progress` is (cells done, cells planned): with cells to go, the page says that it is partial.
    """
    # Matplotlib takes a second to import, which the rest of the package should not pay.
    from analysis.report.drawing import draw_curves
    from analysis.report.figures.canvas import styled
    from analysis.report.folder import Folder
    from analysis.report.sections import Sections

    check_target(target_f1)
    check_latency_budget(latency_budget_ms)
    table, online = _tidied(table, ACTIVE), _tidied(online, ONLINE)
    every_domain = list(domains(table))
    found = [findings(domain, costs, target_f1) for domain in every_domain if domain.settings]
    online_systems = {str(name): systems(rows) for name, rows in online.groupby("domain")}
    names = file_names(sorted({*table["domain"], *online_systems}))
    looks = palette(table["strategy"].unique())
    output = Folder(Path(folder))
    sections = Sections(output, found, draw_curves(found, output, names, looks, costs), names)

    environment = Environment(
        loader=PackageLoader("analysis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["listed"] = listed
    with styled():
        page = environment.get_template("report.html").render(
            title=title,
            scope=_scope(table, online),
            progress=progress if progress and progress[0] < progress[1] else None,
            not_started=[domain.name for domain in every_domain if not domain.settings],
            conclusions=[conclude(one, costs) for one in found],
            online_conclusions=[
                conclude_online(name, candidates, latency_budget_ms)
                for name, candidates in online_systems.items()
            ],
            found={one.domain.name: one for one in found},
            curves=sections.learning_curves(),
            penalty=sections.penalty(table),
            hours=sections.hours(),
            kinds=sections.kinds(),
            online=sections.online(online_systems, latency_budget_ms),
            costs=costs,
            looks=looks,
            anchors=names,
            version=version("corefsweep"),
        )
    return output.write("report.html", page)


def _tidied(table: pd.DataFrame | None, layout: Layout) -> pd.DataFrame:
    empty = table is None or table.empty
    return tidy(pd.DataFrame(columns=list(layout.columns)) if empty else table, layout)


def _scope(table: pd.DataFrame, online: pd.DataFrame) -> list[str]:
    strategies = table["strategy"].nunique()
    counts = {
        "domain": len({*table["domain"], *online["domain"]}),
        "setting": len(table[["k", "m"]].drop_duplicates()),
        "seed": len({*table["seed"], *online["seed"]}),
        "trial": len(table[list(ACTIVE.run)].drop_duplicates()),
        "online evaluation": len(online),
    }
    parts = [counted(number, noun) for noun, number in counts.items() if number]
    if strategies:
        parts.insert(1, f"{strategies} {'strategy' if strategies == 1 else 'strategies'}")
    return parts
