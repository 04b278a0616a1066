"""`corefsweep results`: a sweep's results, in the terminal or as CSV."""

import logging
import sys

logger = logging.getLogger(__name__)


def results(names: list[str], /, *, online: bool = False, csv: bool = False) -> None:
    """Show the results of a sweep's finished cells.

    Parameters
    ----------
    names
        The sweep, or several to join in one table.
    online
        Show the online evaluations, in place of the active-learning trials.
    csv
        Write every row as CSV, with scores as fractions.
    """
    from analysis.tables.formulas import without_formulas
    from sweeps.results.joining import read_sweeps
    from sweeps.results.standings import active_standings, online_standings
    from sweeps.results.tables import active_table, online_table

    sweeps = read_sweeps(names)
    for sweep in sweeps:
        done, planned = sweep.progress
        if done < planned:
            logger.warning("%s is partial: %d of its %d cells are done", sweep.name, done, planned)
    table = online_table(*sweeps) if online else active_table(*sweeps)
    if table.empty:
        kind = "online evaluations" if online else "active-learning trials (try --online)"
        logger.warning("%s has no finished %s", " + ".join(names), kind)
    if csv:
        without_formulas(table).to_csv(sys.stdout, index=False, lineterminator="\n")
    elif not table.empty:
        print(online_standings(table) if online else active_standings(table))
