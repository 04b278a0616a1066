"""The flags that name one trial of a sweep."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

from coref.errors import SettingsError

if TYPE_CHECKING:
    from sweeps.results.recorded_cells import RecordedCell


@Parameter(name="*", group="A sweep's trial")
@dataclass(frozen=True, kw_only=True)
class TrialFlags:
    """Which trial, and which of its cycles."""

    sweep: str | None = None
    """The sweep's name."""
    cell: str | None = None
    """A trial's run name or run id, or a domain's name for its best plan."""
    cycle: int | None = None
    """The cycle whose model to take. By default the last."""


@Parameter(name="*", group="A sweep's trial")
@dataclass(frozen=True, kw_only=True)
class CellFlags(TrialFlags):
    """A trial, and where its inputs are now. A sweep of one domain needs no --cell."""

    corpus: str | None = None
    """Your own corpus, if it is not where the sweep found it."""
    model: str | None = None
    """Your own source model, if it is not where the sweep found it."""

    def opened(self) -> RecordedCell:
        """The stored trial. Raises `SettingsError` if the flags do not name one."""
        from sweeps.results.recorded_cells import open_cell

        if self.sweep is None:
            raise SettingsError("--cell, --cycle, --corpus and --model need --sweep")
        return open_cell(self.sweep, self.cell, self.cycle, self.corpus, self.model)
