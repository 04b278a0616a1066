"""`corefsweep errors`: a system's or a trial's errors, by kind."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from coref.errors import SettingsError
from sweeps.cli.flags.cell import CellFlags
from sweeps.cli.flags.inputs import Language
from sweeps.outputs import write_output

_EXAMPLES_SHOWN = 3


def errors(
    key: str | None = None,
    response: Path | None = None,
    /,
    *,
    examples: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    no_singletons: bool = False,
    format: str | None = None,
    key_format: str | None = None,
    language: Language = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    device: str = "auto",
    cell: CellFlags = CellFlags(),
) -> None:
    """Sort a system's errors by kind, with the F1 that each kind costs and examples in context.

    With --sweep, show what a trial picked, and which errors its labels mended.

    Parameters
    ----------
    key
        The gold file or folder, in any corpus format, or a catalogue name.
    response
        The system's file or folder, in any corpus format.
    examples
        How many of each kind to give: 3 by default, and all in JSON.
    no_singletons
        Drop clusters of one mention from both sides.
    format
        The response's format, and the key's if that is not recognised.
    key_format
        The key's format.
    as_json
        Print one JSON object, with scores from 0 to 1.
    device
        For a trial: `cpu`, `cuda` or `auto`.
    """
    from sweeps.views.errors import shown_cell, shown_errors

    limit = _EXAMPLES_SHOWN if examples is None and not as_json else examples
    if key and response and cell == CellFlags():
        from coref.corpora.pairing import read_pairs
        from coref.error_analysis.analysis import ErrorAnalysis

        pairs = read_pairs(key, response, format, key_format, language)
        summary, show = ErrorAnalysis(pairs, not no_singletons).summary(limit), shown_errors
    elif key is None and cell != CellFlags():
        from sweeps.results.cell_errors import cell_errors

        if format or key_format:
            raise SettingsError("a trial's corpus is read as its sweep read it; leave --format out")
        summary, show = cell_errors(cell.opened(), device, not no_singletons, limit), shown_cell
    else:
        raise SettingsError("give either a key and a response, or else a trial with --sweep")
    write_output(None, (json.dumps(summary) if as_json else show(summary)) + "\n")
