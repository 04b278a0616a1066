"""Results on their way to MLflow. They wait on disk, so neither an outage nor a kill loses any."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tenacity import RetryCallState, Retrying, wait_exponential

from ray_jobs.cells.protocol import CellState
from ray_jobs.tracking.journal import Journal
from ray_jobs.tracking.store import cause_of, is_refusal

logger = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5
_MOST_REFUSALS = 3
"""In a row, for one cell. After the first, the writer replaces a run that has been deleted."""


class Outbox:
    """Holds each cell's latest undelivered state, in memory and in a journal.

    One thread delivers them, oldest first. A newer state takes the place of one that is still
    waiting, so a slow store gets fewer and larger requests and never holds up the actors.
    """

    def __init__(self, folder: Path, deliver: Callable[[CellState], None]) -> None:
        self.folder = folder
        self.refusal = ""
        """Why MLflow will never take what waits. Delivery has then stopped."""
        self._refusals: Counter[str] = Counter()
        self._journal = Journal(folder)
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
        return self._journal.undelivered()

    def put(self, state: CellState) -> None:
        identity = state.description.identity
        with self._changed:
            try:
                self._journal.write(state)
            except OSError as error:
                if not self._disk_failed:
                    logger.warning("results wait in memory, not in %s: %s", self.folder, error)
                self._disk_failed = True
            self._waiting[identity] = state
            self._changed.notify_all()

    def drain(self, patience: float) -> bool:
        """Wait until all is delivered. Give up on a refusal, or after `patience` idle seconds."""
        started = time.monotonic()
        with self._changed:
            while self._waiting:
                left = max(started, self._last_delivery) + patience - time.monotonic()
                if left <= 0 or self.refusal:
                    return False
                self._changed.wait(left)
        return True

    def close(self) -> None:
        """Stop delivering. What is left stays on disk."""
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(_LONGEST_PAUSE_SECONDS)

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
        """Waits for a state. Returns False once the outbox is closed, or MLflow has refused."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
            if self._closed.is_set():
                return False
            identity, state = next(iter(self._waiting.items()))
        try:
            self._deliver(state)
        except Exception as error:
            self._refusals[identity] += is_refusal(error)
            if self._refusals[identity] >= _MOST_REFUSALS:
                self.refusal = cause_of(error)
            self._settle(state, delivered=False)
            if self.refusal:
                return False
            raise
        del self._refusals[identity]
        self._settle(state, delivered=True)
        return True

    def _settle(self, state: CellState, *, delivered: bool) -> None:
        identity = state.description.identity
        with self._changed:
            latest = self._waiting.pop(identity)
            if delivered:
                self._last_delivery = time.monotonic()
            if delivered and latest is state:
                self._journal.mark_delivered(state)
            else:
                self._waiting[identity] = latest
            self._changed.notify_all()
