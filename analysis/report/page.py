"""Puts the report's sections together, and writes its page."""

import base64
import hashlib
import os
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.axes import PLAN, PLAN_AXES
from analysis.curves.budget import given_budget
from analysis.curves.domain import domains
from analysis.curves.hours import check_target
from analysis.curves.standings import ABOUT_EQUAL
from analysis.frontier import check_latency_budget, systems
from analysis.names import NO_VALUE, counted, listed
from analysis.report.conclusions import conclude, conclude_online
from analysis.report.exports import file_names
from analysis.report.findings import findings
from analysis.report.palette import palette
from analysis.report.wording import glossary, prices_in_words
from analysis.tables.layouts import ACTIVE, ONLINE, Layout
from analysis.tables.tidy import tidy
from coref.settings import AnnotationCosts


def write_report(
    table: pd.DataFrame | None,
    folder: str | os.PathLike[str],
    *,
    title: str,
    online: pd.DataFrame | None = None,
    progress: tuple[int, int] | None = None,
    costs: AnnotationCosts | None = None,
    spans: float | None = None,
    hours: float | None = None,
    target_f1: float | None = None,
    latency_budget_ms: float | None = None,
) -> Path:
    """Write a self-contained `report.html`, with `figures/` and `tables/`, and return its path.

    `table` holds active-learning results and `online` online ones; either may be None or empty.
    `progress` is (cells done, cells planned): with cells to go, the page says that it is partial.
    Plans are compared at `spans` or `hours`, or else at the median plan's budget. `costs` replace
    the hours that the table records.
    """
    # Matplotlib takes a second to import, which the rest of the package should not pay.
    from analysis.report.drawing import draw_domains
    from analysis.report.figures.canvas import styled
    from analysis.report.folder import PAGE, Folder
    from analysis.report.sections import Sections

    budget = given_budget(spans, hours)
    check_target(target_f1)
    check_latency_budget(latency_budget_ms)
    table, online = _tidied(table, ACTIVE), _tidied(online, ONLINE)
    every_domain = list(domains(table, costs))
    found = {d.title: findings(d, budget, target_f1) for d in every_domain if d.plans}
    online_systems = {str(name): systems(rows) for name, rows in online.groupby("domain")}
    names = file_names(sorted({*found, *online_systems}))
    looks = palette(table["strategy"].unique())
    output = Folder(Path(folder))
    output.clear()
    sections = Sections(output, found, draw_domains(found, output, names, looks), names)

    environment = Environment(
        loader=PackageLoader("analysis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["no_value"] = NO_VALUE
    environment.filters |= {"listed": listed, "prices": prices_in_words, "sha256": _sha256}
    with styled():
        page = environment.get_template("report.html").render(
            title=title,
            scope=_scope(table, online),
            progress=progress if progress and progress[0] < progress[1] else None,
            not_started=[domain.title for domain in every_domain if not domain.plans],
            winners=sections.winners(),
            conclusions={name: conclude(one) for name, one in found.items()},
            online_conclusions={
                name: conclude_online(candidates, latency_budget_ms)
                for name, candidates in online_systems.items()
            },
            found=found,
            plans=sections.plans(),
            axes=sections.axes(),
            curves=sections.learning_curves(),
            penalty=sections.penalty(table, budget),
            hours=sections.hours(),
            kinds=sections.kinds(),
            errors=sections.errors(),
            online=sections.online(online_systems, latency_budget_ms),
            glossary=glossary(table),
            about_equal=f"{100 * ABOUT_EQUAL:g}",
            looks=looks,
            anchors=names,
            version=version("corefsweep"),
        )
    return output.write(PAGE, page)


def _sha256(script: str) -> str:
    """The hash by which a content security policy names the one script that may run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _tidied(table: pd.DataFrame | None, layout: Layout) -> pd.DataFrame:
    empty = table is None or table.empty
    return tidy(pd.DataFrame(columns=list(layout.columns)) if empty else table, layout)


def _scope(table: pd.DataFrame, online: pd.DataFrame) -> list[str]:
    def some(number: int, noun: str) -> list[str]:
        return [counted(number, noun)] if number else []

    values = {axis: table[axis.name].nunique() for axis in PLAN_AXES}
    return [
        *some(len({*table["domain"], *online["domain"]}), "domain"),
        *some(len(table.drop_duplicates(list(PLAN))), "plan"),
        *(f"{count} {axis.plural}" for axis, count in values.items() if count > 1),
        *some(len({*table["seed"], *online["seed"]}), "seed"),
        *some(len(table.drop_duplicates(list(ACTIVE.run))), "trial"),
        *some(len(online), "online evaluation"),
    ]
