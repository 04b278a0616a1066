"""`corefsweep results`."""

import logging
import sys

logger = logging.getLogger(__name__)


def results(name: str, /, *, online: bool = False, csv: bool = False) -> None:
    """Show the results of a sweep's finished cells.

    Parameters
    ----------
    name
        The sweep.
    online
        Show the online evaluations, in place of the active-learning trials.
    csv
        Write every row as CSV, with scores as fractions.
    """
    from ray_jobs.tracking.reader import read_sweep
    from sweeps.results.standings import active_standings, online_standings
    from sweeps.results.tables import active_table, online_table

    sweep = read_sweep(name)
    done, planned = sweep.progress
    if done < planned:
        logger.warning("%s is partial: %d of its %d cells are done", name, done, planned)
    table = online_table(sweep) if online else active_table(sweep)
    if table.empty:
        kind = "online evaluations" if online else "active-learning trials (try --online)"
        logger.warning("%s has no finished %s", name, kind)
    if csv:
        table.to_csv(sys.stdout, index=False, lineterminator="\n")
    elif not table.empty:
        print(online_standings(table) if online else active_standings(table))
