"""The report's folder: every file is written whole, or not at all."""

import base64
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from analysis.errors import ReportError
from analysis.report.exports import to_csv, to_latex
from analysis.report.figures.canvas import render
from analysis.report.tables import Table
from coref.storage import atomic_path

_PIXELS_PER_INCH = 104


@dataclass(frozen=True)
class Picture:
    """A figure as the page embeds it."""

    address: str
    width: int


@dataclass(frozen=True)
class Folder:
    path: Path

    def write(self, name: str, content: str | bytes) -> Path:
        try:
            with atomic_path(self.path / name) as temporary:
                temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as cause:
            raise ReportError(
                f"cannot write the report in {self.path}: {cause.strerror}. Choose another folder."
            ) from None
        return self.path / name

    def figure(self, name: str, figure: Figure) -> Picture:
        files = render(figure)
        for extension, content in files.items():
            self.write(f"figures/{name}.{extension}", content)
        address = f"data:image/png;base64,{base64.b64encode(files['png']).decode()}"
        return Picture(address, round(_PIXELS_PER_INCH * figure.get_figwidth()))

    def table(
        self, name: str, records: list[dict[str, object]], shown: list[tuple[str, Table]]
    ) -> None:
        """The records as CSV, and the tables that show them, each with its subject, as LaTeX."""
        if records:
            self.write(f"tables/{name}.csv", to_csv(pd.DataFrame(records)))
            latex = (to_latex(table, subject) for subject, table in shown)
            self.write(f"tables/{name}.tex", "\n".join(latex))
