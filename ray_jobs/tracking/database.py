"""Reading an experiment's runs straight from a database, many times faster than MLflow's search."""

from collections import defaultdict
from typing import Any

_ACTIVE = "WHERE runs.experiment_id = :experiment AND runs.lifecycle_stage = 'active'"

Row = tuple[str, str, str, dict[str, str], dict[str, str]]
"""A run's id, name, status, params and tags."""


def connect(uri: str) -> Any:
    from sqlalchemy import NullPool, create_engine

    # MLflow gives a writer's lock on SQLite the same 20 seconds.
    options: dict[str, Any] = {"timeout": 20} if uri.startswith("sqlite") else {}
    return create_engine(uri, poolclass=NullPool, connect_args=options).connect()


def select_runs(uri: str, experiment_id: str) -> list[Row]:
    """Oldest first. Statuses are read first, so a run that is FINISHED comes with all its tags."""
    from sqlalchemy import text

    with connect(uri) as connection:

        def select(query: str) -> Any:
            return connection.execute(text(query), {"experiment": int(experiment_id)}).all()

        def by_run(table: str) -> dict[str, dict[str, str]]:
            values: defaultdict[str, dict[str, str]] = defaultdict(dict)
            for run_id, key, value in select(
                f"SELECT t.run_uuid, t.key, t.value FROM {table} t "
                f"JOIN runs ON runs.run_uuid = t.run_uuid {_ACTIVE}"
            ):
                values[run_id][key] = value or ""
            return values

        runs = select(f"SELECT run_uuid, name, status FROM runs {_ACTIVE} ORDER BY start_time, 1")
        params, tags = by_run("params"), by_run("tags")
    return [(run_id, name, status, params[run_id], tags[run_id]) for run_id, name, status in runs]
