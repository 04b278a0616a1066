"""What is done in MLflow's database directly: a fast read of runs, and mending moved artifacts."""

import logging
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ray_jobs.tracking import layout

logger = logging.getLogger(__name__)

_ACTIVE = "WHERE runs.experiment_id = :experiment AND runs.lifecycle_stage = 'active'"

Row = tuple[str, str, str, dict[str, str], dict[str, str]]
"""A run's id, name, status, params and tags."""


_LOCATIONS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def _connect(uri: str) -> Any:
    from sqlalchemy import NullPool, create_engine

    # MLflow gives a writer's lock on SQLite the same 20 seconds.
    options: dict[str, Any] = {"timeout": 20} if uri.startswith("sqlite") else {}
    return create_engine(uri, poolclass=NullPool, connect_args=options).connect()


def select_runs(uri: str, experiment_id: str) -> list[Row]:
    """An experiment's runs, oldest first, many times faster than MLflow's search.

    Statuses are read first, so a run that is FINISHED comes with all its tags.
    """
    from sqlalchemy import text

    with _connect(uri) as connection:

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


def relocate(uri: str, root: Path) -> None:
    """Point each experiment whose artifacts were moved or copied to `root` at them.

    MLflow stores absolute paths, and has no call to change them.
    """
    from sqlalchemy import text

    query = text(
        "SELECT experiment_id, name, artifact_location FROM experiments "
        "WHERE artifact_location LIKE 'file:%'"
    )
    with _connect(uri) as connection:
        for experiment, name, location in connection.execute(query).all():
            old, new = _path(location), root / _path(location).name
            if old.parent.name == root.name and old.resolve() != new.resolve():
                _relocate(connection, uri, experiment, name, location, new)
                connection.commit()


def _relocate(
    connection: Any, uri: str, experiment: int, name: str, location: str, new: Path
) -> None:
    from sqlalchemy import text

    def execute(query: str, **values: object) -> Any:
        return connection.execute(text(query), {"experiment": experiment, **values})

    old, is_sqlite = _path(location), uri.startswith("sqlite")
    if is_sqlite:
        tags = execute("SELECT key FROM experiment_tags WHERE experiment_id = :experiment")
        has_moved = new.exists() or (layout.FORMAT in tags.scalars().all() and not old.exists())
    else:  # The artifacts of a shared database may be on a colleague's disk.
        runs = execute("SELECT run_uuid FROM runs WHERE experiment_id = :experiment")
        has_moved = any((new / run).exists() for run in runs.scalars().all())
    if not has_moved:
        return
    logger.info("the artifacts of %r have moved from %s to %s", name, old, new)
    for table, column in _LOCATIONS:
        inside = f"SELECT {column} FROM {table} WHERE substr({column}, 1, :length) = :prefix"
        found = execute(inside, prefix=f"{location}/", length=len(location) + 1).scalars().all()
        for before in found:
            after = new.as_uri() + before.removeprefix(location)
            if _path(after).exists() or not _path(before).exists():
                change = f"UPDATE {table} SET {column} = :after WHERE {column} = :before"
                execute(change, before=before, after=after)
    execute(
        "UPDATE experiments SET artifact_location = :new WHERE experiment_id = :experiment",
        new=new.as_uri(),
    )
    if is_sqlite:
        # The database moved with them. If a launch still runs at the old place, it has its own.
        was, now = old.parents[1], new.parents[1]
        execute(
            "UPDATE experiment_tags SET value = '' "
            "WHERE experiment_id = :experiment AND key = :key AND value LIKE :lease",
            key=layout.DRIVER,
            lease=f"% {layout.home_mark(was)} %",
        )
        with suppress(OSError):
            former = layout.launch_folder(uri.replace(str(now), str(was), 1), name)
            former.rename(layout.launch_folder(uri, name))


def _path(location: str) -> Path:
    return Path(url2pathname(urlsplit(location).path))
