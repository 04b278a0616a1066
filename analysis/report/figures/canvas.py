"""The figures' common style and layout, and their saving.

Margins are set in inches by hand, since automatic layout would double the time of a report.
"""

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import LineStyleType

from analysis.report.palette import Look

INK, MUTED, RULE = "#1d2430", "#5b6573", "#e4e7eb"
_DOTS_PER_INCH = 150
_LEGEND_ROW = 0.24
_LONGEST_LABEL = 32
_LEAST_SPREAD = 4
"""In points. However close most scores lie, those within three times this are no outliers."""
_STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": "#b8bfc9",
    "axes.labelcolor": MUTED,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.bottom": False,
    "xtick.major.size": 0,
    "ytick.left": False,
    "ytick.major.size": 0,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType. Many publishers refuse the default, Type 3.
}


@contextmanager
def styled() -> Iterator[None]:
    """The context in which the report's figures are made and saved."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # A name in a script that the font lacks is still spelled out in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def short(label: str, longest: int = _LONGEST_LABEL) -> str:
    """A label cut in its middle, since long names tend to differ at their ends."""
    half = (longest - 1) // 2
    return label if len(label) <= longest else f"{label[:half]}…{label[-half:]}"


def text_width(labels: Iterable[str]) -> float:
    """The inches that the longest of the labels takes, as a tick's label."""
    font = FontProperties(size=_STYLE["font.size"])
    sizes = (text_to_path.get_text_width_height_descent(text, font, False) for text in labels)
    return max(width for width, *_ in sizes) / 72


def key(label: str, look: Look, line: LineStyleType = "-") -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], color=look.colour, marker=look.marker, linestyle=line, label=short(label))


def panels(
    rows: int,
    columns: int,
    legend: Sequence[Artist],
    *,
    height: float = 2.3,
    left: float = 0.65,
    gap: float = 0.5,
    title_lines: int = 1,
) -> tuple[Figure, list[list[Axes]]]:
    """A grid of panels `height` inches tall, under a legend."""
    width = 7.0 if columns == 1 else max(9.6, 2.4 * columns)
    entry = 0.6 + 0.07 * max((len(str(artist.get_label())) for artist in legend), default=0)
    legend_rows = math.ceil(len(legend) / max(int((width - left) / entry), 1))
    titles = 0.16 * (title_lines - 1)
    top, bottom, between = 0.45 + titles + _LEGEND_ROW * legend_rows, 0.55, 0.65 + titles
    total = top + rows * height + (rows - 1) * between + bottom
    panel_width = (width - left - 0.25 - gap * (columns - 1)) / columns
    figure = Figure(figsize=(width, total))
    grid = figure.add_gridspec(
        rows,
        columns,
        left=left / width,
        right=1 - 0.25 / width,
        top=1 - top / total,
        bottom=bottom / total,
        wspace=gap / panel_width,
        hspace=between / height,
    )
    if legend:
        figure.legend(
            handles=legend,
            loc="upper left",
            bbox_to_anchor=((left - 0.1) / width, 1),
            ncols=math.ceil(len(legend) / legend_rows),
            columnspacing=1.5,
        )
    return figure, [[figure.add_subplot(grid[r, c]) for c in range(columns)] for r in range(rows)]


def ruled(axes: Axes, along: Literal["x", "y"] = "y") -> None:
    """Give a panel few ticks, rules at those of one axis, and labels at a fixed distance."""
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(nbins=5, steps=np.array([1, 2, 5, 10])))
    axes.grid(axis=along)
    width, height = np.array(axes.bbox.size) / axes.figure.dpi
    axes.xaxis.set_label_coords(0.5, -0.26 / height)
    axes.yaxis.set_label_coords(-0.38 / width, 0.5)


def shown_range(values: Iterable[float], essential: Iterable[float]) -> tuple[float, float]:
    """The range of scores in points that a chart shows: all that are essential, and no outlier.

    >>> shown_range([69, 70, 71, 72, 73, 12], essential=[68])
    (68.0, 73.0)
    """
    known = np.array([value for value in values if not math.isnan(value)])
    if len(known):
        low, high = np.percentile(known, [25, 75], method="nearest")
        reach = 3 * max(high - low, _LEAST_SPREAD)
        known = known[(low - reach <= known) & (known <= high + reach)]
    shown = [*known, *essential]
    return float(np.nanmin(shown)), float(np.nanmax(shown))


def render(figure: Figure) -> dict[str, bytes]:
    """The figure as `png` and `pdf`. The same figure always gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, pil_kwargs={"compress_level": 2})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
