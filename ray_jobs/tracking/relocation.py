"""Mending a database whose artifacts were moved or copied. MLflow keeps their absolute paths."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ray_jobs.tracking import layout
from ray_jobs.tracking.database import connect
from ray_jobs.tracking.launches import home_mark, launch_folder

logger = logging.getLogger(__name__)

_LOCATIONS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def relocate(uri: str, root: Path) -> None:
    """Point each experiment whose artifacts are now under `root` at them."""
    from sqlalchemy import text

    query = text(
        "SELECT experiment_id, name, artifact_location FROM experiments "
        "WHERE artifact_location LIKE 'file:%'"
    )
    with connect(uri) as connection:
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
            lease=f"% {home_mark(was)} %",
        )
        with suppress(OSError):
            launch_folder(uri.replace(str(now), str(was), 1), name).rename(launch_folder(uri, name))


def _path(location: str) -> Path:
    return Path(url2pathname(urlsplit(location).path))
