"""Draws each domain's curves, which is most of a report's time, on several cores if that pays."""

from typing import NamedTuple

from joblib import Parallel, cpu_count, delayed

from analysis.curves.hours import AnnotationCosts
from analysis.report.figures import curves
from analysis.report.figures.canvas import styled
from analysis.report.findings import Findings
from analysis.report.folder import Folder, Picture
from analysis.report.palette import Look

MOST_DOMAINS_DRAWN = 16
MOST_PANELS = 160
"""Past these limits, a domain gets its tables only."""

PANELS_A_PROCESS = 20
"""Fewer take less time to draw than a process takes to start."""


class Curves(NamedTuple):
    by_spans: Picture | None = None
    by_hours: Picture | None = None


def draw_curves(
    found: list[Findings],
    folder: Folder,
    file_names: dict[str, str],
    looks: dict[str, Look],
    costs: AnnotationCosts,
) -> dict[str, Curves]:
    """Save the figures, and return them by domain."""
    chosen: dict[str, Findings] = {}
    panels = 0
    for one in found:
        settings = one.domain.settings
        grid = len({s.k for s in settings}) * len({s.m for s in settings})
        if panels + grid <= MOST_PANELS and len(chosen) < MOST_DOMAINS_DRAWN:
            chosen[one.domain.name] = one
            panels += grid
    processes = max(min(cpu_count(), len(chosen), panels // PANELS_A_PROCESS), 1)
    folder = Folder(folder.path.absolute())  # A reused process keeps its first working folder.
    drawn = Parallel(processes, max_nbytes=None)(
        delayed(_draw)(one, folder, file_names[name], looks, costs) for name, one in chosen.items()
    )
    return {one.domain.name: Curves() for one in found} | dict(zip(chosen, drawn, strict=True))


def _draw(
    found: Findings, folder: Folder, name: str, looks: dict[str, Look], costs: AnnotationCosts
) -> Curves:
    with styled():
        return Curves(
            folder.figure(f"curves-{name}", curves.learning_curves(found.domain, looks)),
            folder.figure(f"hours-{name}", curves.cost_curves(found, costs, looks)),
        )
