"""Writes the report's files, each whole or not at all, and removes those of an earlier one."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from analysis.errors import ReportError
from analysis.report.exports import to_csv, to_latex
from analysis.report.figures.canvas import render
from analysis.report.tables import Table
from coref.storage import atomic_path

PAGE = "report.html"
_PIXELS_PER_INCH = 104
_SECTION_FILES = {
    "plans": ("tables/plans", "tables/leaders"),
    "axes": ("tables/axes", "figures/axes"),
    "curves": ("tables/strategies",),
    "penalty": ("tables/penalty", "figures/penalty"),
    "hours": ("tables/hours", "tables/other-costs"),
    "kinds": ("tables/kinds", "figures/kinds"),
    "errors": ("tables/errors", "figures/errors"),
    "online": ("tables/online",),
}
_FORMS = {"tables": ("csv", "tex"), "figures": ("png", "pdf")}


@dataclass(frozen=True)
class Picture:
    """A figure as the page embeds it."""

    address: str
    width: int


@dataclass(frozen=True)
class Folder:
    path: Path

    def write(self, name: str, content: str | bytes) -> Path:
        """Write one file and return its path. Raises `ReportError` if it cannot."""
        try:
            with atomic_path(self.path / name) as temporary:
                temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as cause:
            raise ReportError(
                f"cannot write the report in {self.path}: {cause.strerror}. Choose another folder."
            ) from None
        return self.path / name

    def clear(self) -> None:
        """Remove the files of the report that is here now, which its page names, and no others."""
        with suppress(OSError):  # If the folder cannot be written to, `write` says so.
            page = (self.path / PAGE).read_text("utf-8", errors="replace")
            for stem in _stems(page) if "<footer>Written by corefsweep" in page else ():
                for extension in _FORMS[stem.partition("/")[0]]:
                    (self.path / f"{stem}.{extension}").unlink(missing_ok=True)

    def figure(self, name: str, figure: Figure) -> Picture:
        """Save a figure as PNG and PDF."""
        files = render(figure)
        for extension, content in files.items():
            self.write(f"figures/{name}.{extension}", content)
        address = f"data:image/png;base64,{base64.b64encode(files['png']).decode()}"
        return Picture(address, round(_PIXELS_PER_INCH * figure.get_figwidth()))

    def table(
        self, name: str, records: list[dict[str, object]], shown: list[tuple[str, Table]]
    ) -> None:
        """Save the records as CSV, and the (subject, table) pairs that show them as LaTeX."""
        if records:
            self.write(f"tables/{name}.csv", to_csv(pd.DataFrame(records)))
            latex = (to_latex(table, subject) for subject, table in shown)
            self.write(f"tables/{name}.tex", "\n".join(latex))


def _stems(page: str) -> Iterator[str]:
    for section, domain in re.findall(r'<\w+ id="([a-z]+)(-[a-z0-9-]+)?"', page):
        if not domain:
            yield from _SECTION_FILES.get(section, ())
        else:
            yield f"figures/{section}{domain}"
            yield from [f"figures/hours{domain}"] * (section == "curves")
