"""Finding and opening the MLflow store."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import FileLock
from tenacity import (
    RetryError,
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from coref.errors import CorefsweepError
from coref.storage import atomic_path, home, make_private_folder
from ray_jobs.cluster.loopback import MLFLOW_ENVIRONMENT
from ray_jobs.errors import OutageError, TrackingError
from ray_jobs.tracking.database import relocate

if TYPE_CHECKING:
    from mlflow import MlflowClient

T = TypeVar("T")

logger = logging.getLogger(__name__)

_SQLITE = "sqlite:///"
_ATTEMPTS = 3
_REFUSALS = (
    *("INVALID_PARAMETER_VALUE", "INVALID_STATE", "RESOURCE_DOES_NOT_EXIST"),
    *("PERMISSION_DENIED", "UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED"),
)
_PASSING_STATUSES = (404, 408, 429)
"""A proxy may answer 404 while the server behind it restarts."""


def tracking_uri() -> str:
    """MLFLOW_TRACKING_URI, or SQLite under COREFSWEEP_HOME. An SQLite path is made absolute."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{home() / 'mlflow.db'}"
    if uri.startswith(_SQLITE):
        return f"{_SQLITE}{Path(uri.removeprefix(_SQLITE)).absolute()}"
    return uri


def shown_uri() -> str:
    """The store's address, fit to print."""
    return hide_passwords(tracking_uri())


def ui_address() -> str:
    """Where a browser finds the tracking server, which a cluster may know by another name."""
    return (os.environ.get("COREFSWEEP_MLFLOW_UI") or shown_uri()).rstrip("/")


def hide_passwords(text: str) -> str:
    """`text`, with the password of any URI in it replaced by stars."""
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1:***@", text)


def is_server() -> bool:
    """Whether the store is a tracking server, which decides where artifacts go."""
    return tracking_uri().startswith(("http://", "https://", "databricks"))


def is_database() -> bool:
    """Whether the store is a database that can be read directly."""
    return tracking_uri().startswith(("sqlite", "postgresql"))


def artifact_root() -> Path:
    """Where artifacts go when no server decides."""
    database = _sqlite_path()
    return (database.parent if database else home()) / "artifacts"


def store_exists() -> bool:
    """False only if the store is an SQLite file that has not been created."""
    database = _sqlite_path()
    return database is None or database.exists()


def open_store() -> MlflowClient:
    """Connect, create the SQLite database if it is new, and mend it if it has moved."""
    os.environ.update(MLFLOW_ENVIRONMENT)
    # MLflow would repeat a request whose answer was lost, and so create a run twice.
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")
    from mlflow import MlflowClient

    def connect() -> MlflowClient:
        database = _sqlite_path()
        if database and not database.exists():
            make_private_folder(database.parent)
            with FileLock(f"{database}.lock"):
                if not database.exists():
                    logger.info("creating the MLflow store %s", database)
                    _create_database(database)
        client = MlflowClient(tracking_uri())
        if is_database() and (database is None or os.access(database, os.W_OK)):
            relocate(tracking_uri(), artifact_root())
        return client

    return retry(connect)


def retry(action: Callable[[], T]) -> T:
    """Do something to the store that is safe to repeat, and ride out a brief fault.

    Raises `TrackingError` if the store refuses, and `OutageError` if it does not answer.
    """
    briefly = Retrying(
        # MLflow lets through the exceptions of every driver under it.
        retry=retry_if_exception_type(Exception) & retry_if_not_exception_type(CorefsweepError),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=wait_exponential(multiplier=0.5, exp_base=4),
    )
    try:
        return briefly(action)
    except RetryError as error:
        if is_refusal(error.last_attempt.exception()):
            raise TrackingError(
                f"the MLflow store at {shown_uri()} refused a request: {cause_of(error)}"
            ) from error
        raise OutageError(
            f"the MLflow store at {shown_uri()} cannot be used: {cause_of(error)}. "
            "Check that it is up, or change MLFLOW_TRACKING_URI"
        ) from error


def is_refusal(error: BaseException | None) -> bool:
    """Whether the store would fail in the same way however long we waited.

    An artifact store's errors have no `error_code`. It may also lack its package, as S3 does boto3.
    """
    from requests import HTTPError

    if isinstance(error, HTTPError) and error.response is not None:
        status = error.response.status_code
        return 400 <= status < 500 and status not in _PASSING_STATUSES
    is_local = isinstance(error, ImportError | PermissionError)
    return is_local or getattr(error, "error_code", None) in _REFUSALS


def cause_of(error: BaseException) -> str:
    """The innermost message, in one line."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return hide_passwords(str(error) or type(error).__name__).splitlines()[0][:300]


def _sqlite_path() -> Path | None:
    uri = tracking_uri()
    return Path(uri.removeprefix(_SQLITE).partition("?")[0]) if uri.startswith(_SQLITE) else None


def _create_database(database: Path) -> None:
    """Create it under another name, as MLflow's set-up survives neither a kill nor a rival."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    make_private_folder(artifact_root())
    with atomic_path(database) as draft:
        draft.touch(mode=0o600)
        SqlAlchemyStore(f"{_SQLITE}{draft}", artifact_root().as_uri()).engine.dispose()
