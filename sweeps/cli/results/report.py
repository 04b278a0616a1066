"""`corefsweep report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from coref.errors import SettingsError
from sweeps.cli.flags.costs import Costs


def report(
    sources: list[str],
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    title: str | None = None,
    domain: list[str] | None = None,
    spans: int | None = None,
    hours: float | None = None,
    target_f1: float | None = None,
    latency_budget: float | None = None,
    costs: Costs = Costs(),
) -> None:
    """Write a one-page report, with its figures and tables, and print the page's path.

    Parameters
    ----------
    sources
        Sweep names or CSV files, with active-learning or online results. Those that differ
        on an axis are compared.
    output
        The folder to write in. By default, NAME-report in the current folder.
    title
        The page's title. By default, the sources' names.
    domain
        Report on these domains only.
    spans
        Compare the plans at this many labelled spans. By default, at the median plan's budget.
    hours
        Compare them at this many annotator hours.
    target_f1
        Count the hours to this F1, in points or as a fraction. By default, three quarters of
        the leader's gain.
    latency_budget
        Choose the best rollback whose steps take at most these milliseconds, 95 times in 100.
    """
    from analysis import write_report
    from analysis.report.exports import file_names
    from sweeps.cli.results.sources import gather, is_file

    prices = costs.if_given()
    if target_f1 is not None and not 0 < target_f1 <= 100:
        raise SettingsError(f"--target-f1 must lie between 0 and 100 points, not {target_f1:g}")
    results = gather(sources, domain or (), in_full=True)
    names = " + ".join(Path(source).stem if is_file(source) else source for source in sources)
    page = write_report(
        results.active,
        output or Path(f"{file_names([names])[names]}-report"),
        title=title or names,
        online=results.online,
        progress=results.progress,
        costs=prices,
        spans=spans,
        hours=hours,
        target_f1=target_f1 / 100 if target_f1 and target_f1 > 1 else target_f1,
        latency_budget_ms=latency_budget,
    )
    print(page.absolute())
