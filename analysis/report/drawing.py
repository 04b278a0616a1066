"""Draws each domain's figures, which is most of a report's time, on several cores if that pays."""

from typing import NamedTuple

from joblib import Parallel, cpu_count, delayed

from analysis.report.figures import curves, ranking
from analysis.report.figures.canvas import styled
from analysis.report.findings import Findings
from analysis.report.folder import Folder, Picture
from analysis.report.palette import Look

MOST_DOMAINS_DRAWN = 16
MOST_PANELS = 160
"""Past these limits, a domain gets its tables only."""

PANELS_A_PROCESS = 20
"""Fewer take less time to draw than a process takes to start."""


class Pictures(NamedTuple):
    """One domain's figures, or None for those that were not drawn."""

    plans: Picture | None = None
    by_spans: Picture | None = None
    by_hours: Picture | None = None


def draw_domains(
    found: dict[str, Findings], folder: Folder, file_names: dict[str, str], looks: dict[str, Look]
) -> dict[str, Pictures]:
    """Save each domain's figures, and return them. `found` and `file_names` go by its title."""
    chosen: dict[str, Findings] = {}
    panels = 0
    for title, one in found.items():
        own = len(curves.panel_groups(one.domain))
        if panels + own <= MOST_PANELS and len(chosen) < MOST_DOMAINS_DRAWN:
            chosen[title] = one
            panels += own
    processes = max(min(cpu_count(), len(chosen), panels // PANELS_A_PROCESS), 1)
    folder = Folder(folder.path.absolute())  # A reused process keeps its first working folder.
    drawn = Parallel(processes, max_nbytes=None)(
        delayed(_draw)(one, folder, file_names[name], looks) for name, one in chosen.items()
    )
    return dict.fromkeys(found, Pictures()) | dict(zip(chosen, drawn, strict=True))


def _draw(found: Findings, folder: Folder, name: str, looks: dict[str, Look]) -> Pictures:
    with styled():
        plans = None
        if found.domain.axes:
            plans = folder.figure(f"plans-{name}", ranking.ranked_plans(found.main, looks))
        return Pictures(
            plans,
            folder.figure(f"curves-{name}", curves.learning_curves(found, looks)),
            folder.figure(f"hours-{name}", curves.cost_curves(found, looks)),
        )
