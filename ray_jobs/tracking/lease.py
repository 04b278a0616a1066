"""One launch at a time for each sweep.

Launches that share a COREFSWEEP_HOME take a file lock, which a kill releases at once. Those that
share only the store see a tag on the experiment, which its holder renews while it lives.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from coref.storage import home, make_private_folder
from ray_jobs.tracking import layout
from ray_jobs.tracking.store import retry, tracking_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

logger = logging.getLogger(__name__)

RENEWAL_SECONDS = 15.0
EXPIRY_SECONDS = 90.0
_POLL_SECONDS = 1.0
_HOME_FILE = "home"


def sweep_folder(name: str) -> Path:
    """The folder of the sweep's lock and undelivered results, for the present store."""
    return layout.launch_folder(tracking_uri(), name)


@contextmanager
def leased(client: MlflowClient, experiment_id: str, name: str) -> Iterator[None]:
    """Wait for any other launch of the sweep to end, and keep others waiting."""
    lock = _lock(name)
    if _is_locked(name):
        logger.info("another launch is running %r; waiting for it to end", name)
    with lock:
        lease = _Lease(client, experiment_id, name)
        lease.acquire()
        released = threading.Event()
        renewal = threading.Thread(target=lease.renew_until, args=[released], daemon=True)
        renewal.start()
        try:
            yield
        finally:
            released.set()
            renewal.join(RENEWAL_SECONDS)


def is_live(name: str, lease: str) -> bool:
    """Whether the launch that wrote `lease` is still running."""
    if not lease:
        return False
    if _is_ours(name, lease):
        return _is_locked(name)
    return time.time() - float(lease.rpartition(" ")[2]) < EXPIRY_SECONDS


class _Lease:
    def __init__(self, client: MlflowClient, experiment_id: str, name: str) -> None:
        self._client = client
        self._experiment_id = experiment_id
        self._name = name

    def acquire(self) -> None:
        while True:
            self._wait_for_others()
            retry(self._renew)
            with suppress(OSError):
                (sweep_folder(self._name) / _HOME_FILE).write_bytes(bytes(home()))
            if not os.environ.get("MLFLOW_TRACKING_URI"):
                return
            # MLflow has no compare-and-set. Of two that wrote at once, the later one wins.
            time.sleep(_POLL_SECONDS)
            if not self._foreign_lease():
                return

    def renew_until(self, released: threading.Event) -> None:
        # If the store is down, the outbox says so, and the lease expires by itself.
        while not released.wait(RENEWAL_SECONDS):
            with suppress(Exception):
                self._renew()
        with suppress(Exception):
            self._write("")

    def _wait_for_others(self) -> None:
        """A lease expires when it stops changing, so that clocks need not agree."""
        seen, since = "", time.monotonic()
        while lease := self._foreign_lease():
            if not seen:
                host = lease.split()[0]
                logger.info("a launch on %s holds %r; waiting for it to end", host, self._name)
            if lease != seen:
                seen, since = lease, time.monotonic()
            elif time.monotonic() - since > EXPIRY_SECONDS:
                return
            time.sleep(_POLL_SECONDS)

    def _foreign_lease(self) -> str:
        experiment = retry(lambda: self._client.get_experiment(self._experiment_id))
        lease = experiment.tags.get(layout.DRIVER, "")
        return "" if _is_ours(self._name, lease) else lease

    def _renew(self) -> None:
        self._write(f"{layout.holder(home())} {time.time():.1f}")

    def _write(self, lease: str) -> None:
        self._client.set_experiment_tag(self._experiment_id, layout.DRIVER, lease)


def _is_ours(name: str, lease: str) -> bool:
    """Whether a launch in this home wrote it, perhaps before the home was moved."""
    homes = [home()]
    with suppress(OSError):
        former = Path(os.fsdecode((sweep_folder(name) / _HOME_FILE).read_bytes()))
        homes += [] if former.exists() else [former]
    return lease.rpartition(" ")[0] in map(layout.holder, homes)


def _lock(name: str) -> FileLock:
    make_private_folder(sweep_folder(name))
    return FileLock(sweep_folder(name) / "lock")


def _is_locked(name: str) -> bool:
    try:
        with _lock(name).acquire(blocking=False):
            return False
    except Timeout:
        return True
