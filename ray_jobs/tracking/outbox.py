"""Results on their way to MLflow. They wait on disk, so neither an outage nor a kill loses any."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from tenacity import RetryCallState, Retrying, wait_exponential

from coref.storage import atomic_path
from ray_jobs.cells.protocol import CellState
from ray_jobs.tracking.store import cause_of

logger = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5


class Outbox:
    """Holds each cell's latest undelivered state, in a file of its own.

    One thread delivers them, oldest first. A newer state takes the place of one that is still
    waiting, so a slow store gets fewer and larger requests and never holds up the actors.
    """

    def __init__(self, folder: Path, deliver: Callable[[CellState], None]) -> None:
        self.folder = folder
        self._deliver = deliver
        self._waiting: dict[str, CellState] = {}
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._last_delivery = time.monotonic()
        self._disk_failed = False
        self._thread = threading.Thread(target=self._deliver_until_closed, daemon=True)
        self._thread.start()

    def leftovers(self) -> list[CellState]:
        """What an earlier launch did not deliver."""
        states = []
        for path in sorted(self.folder.glob("*.json")):
            try:
                states.append(CellState.model_validate_json(path.read_bytes()))
            except ValidationError:
                logger.warning("%s is damaged; its steps will be computed again", path)
                path.unlink()
        return states

    def put(self, state: CellState) -> None:
        identity = state.description.identity
        with self._changed:
            try:
                with atomic_path(self._path(identity)) as path:
                    path.write_text(state.model_dump_json(), encoding="utf-8")
            except OSError as error:
                if not self._disk_failed:
                    logger.warning("results wait in memory, not in %s: %s", self.folder, error)
                self._disk_failed = True
            self._waiting[identity] = state
            self._changed.notify_all()

    def drain(self, patience: float) -> bool:
        """Wait until all is delivered. Give up after `patience` seconds with no delivery."""
        started = time.monotonic()
        with self._changed:
            while self._waiting:
                left = max(started, self._last_delivery) + patience - time.monotonic()
                if left <= 0:
                    return False
                self._changed.wait(left)
        return True

    def close(self) -> None:
        """Stop delivering. What is left stays on disk."""
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(_LONGEST_PAUSE_SECONDS)

    def _path(self, identity: str) -> Path:
        return self.folder / f"{identity}.json"

    def _deliver_until_closed(self) -> None:
        def warn(state: RetryCallState) -> None:
            if state.attempt_number == 1 and state.outcome and (error := state.outcome.exception()):
                cause = cause_of(error)
                logger.warning(
                    "MLflow is not taking results (%s); they wait in %s", cause, self.folder
                )

        until_closed = Retrying(
            wait=wait_exponential(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS),
            sleep=self._pause,
            before_sleep=warn,
        )
        while until_closed(self._deliver_oldest):
            if until_closed.statistics["attempt_number"] > 1:
                logger.info("MLflow is taking results again")

    def _pause(self, seconds: float) -> None:
        self._closed.wait(seconds)

    def _deliver_oldest(self) -> bool:
        """Waits for a state. Returns False once the outbox is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
            if self._closed.is_set():
                return False
            state = next(iter(self._waiting.values()))
        try:
            self._deliver(state)
        except Exception:
            self._settle(state, delivered=False)
            raise
        self._settle(state, delivered=True)
        return True

    def _settle(self, state: CellState, *, delivered: bool) -> None:
        identity = state.description.identity
        with self._changed:
            latest = self._waiting.pop(identity)
            if delivered:
                self._last_delivery = time.monotonic()
            if delivered and latest is state:
                with suppress(OSError):
                    self._path(identity).unlink()
            else:
                self._waiting[identity] = latest
            self._changed.notify_all()
