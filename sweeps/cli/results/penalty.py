"""`corefsweep penalty`."""

import json
import logging
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from sweeps.terminal import columns

if TYPE_CHECKING:
    from analysis import PenaltyMatrix

logger = logging.getLogger(__name__)


def penalty(
    sources: list[str],
    /,
    *,
    unpaired: bool = False,
    correction: Literal["none", "holm"] = "none",
    compare: str = "strategy",
    by: str | None = None,
    domain: list[str] | None = None,
    spans: int | None = None,
    hours: float | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Print the penalty matrix: how often each strategy significantly beats each other one.

    Parameters
    ----------
    sources
        Sweep names or CSV files, with at least domain,strategy,k,m,seed,cycle,f1.
    unpaired
        Use Student's two-sample test, as the paper does, instead of pairing by seed.
    correction
        Correct for the many tests among the plans that are compared with each other.
    compare
        What to compare, with all else equal: strategy, model, fine-tuning, annotator-error, k or
        m. Or plan, for whole plans.
    by
        Also give a matrix for each domain, or for each value of another of those axes.
    domain
        Use these domains only.
    spans
        Test at equal steps up to this many labelled spans. By default, at every cycle.
    hours
        Test at equal steps up to this many annotator hours.
    as_json
        Print JSON.
    """
    from analysis import TableError, penalty_matrix
    from sweeps.cli.results.sources import gather

    results = gather(sources, domain or (), in_full=False)
    if results.active.empty:
        raise TableError("a penalty matrix needs active-learning results, and there are none")
    overall = penalty_matrix(
        results.active,
        paired=not unpaired,
        correction=correction,
        compare=compare,
        spans=spans,
        hours=hours,
    )
    parts = overall.by(by) if by else {}
    done, planned = results.progress
    notes = [f"Only {done} of {planned} cells are done."] * (done < planned) + overall.notes
    for note in notes:
        logger.warning(note)

    if as_json:
        answer = {
            **overall.as_json(),
            "compare": overall.compare,
            "paired": not unpaired,
            "correction": correction,
            "notes": notes,
        }
        if by:
            answer["by"] = {value: part.as_json() for value, part in parts.items()}
        print(json.dumps(answer, indent=2))
        return
    test = "unpaired t-tests" if unpaired else "paired t-tests"
    if correction == "holm":
        test += ", with Holm's correction"
    _print(f"Overall ({overall.tests:,} {test}). A lower mean penalty is better.", overall)
    for value, part in parts.items():
        _print(f"\n{by} = {value}", part)


def _print(caption: str, matrix: "PenaltyMatrix") -> None:
    from analysis.report.tables import penalty_table

    table = penalty_table(caption, matrix)
    print(caption)
    print(columns([table.headers, *table.rows]))
