"""Results on their way to MLflow. They wait on disk, so neither an outage nor a kill loses any."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from tenacity import RetryCallState, Retrying, wait_exponential

from coref.storage import atomic_path
from ray_jobs.cells.protocol import CellState, Step
from ray_jobs.tracking.store import cause_of, is_refusal

logger = logging.getLogger(__name__)

_DELIVERED = "delivered"
"""A line that says that MLflow has everything above it."""


_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5
_MOST_REFUSALS = 3
"""In a row, for one cell. After the first, the writer replaces a run that has been deleted."""


class Spool:
    """Undelivered states on disk: a file for each cell, which grows by a line for each state.

    A line leaves out the steps that earlier lines hold.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._steps_written: dict[str, int] = {}

    def undelivered(self) -> list[CellState]:
        """The states that an earlier launch did not deliver."""
        states = []
        for path in sorted(self._folder.glob("*.jsonl")):
            if state := _read(path):
                states.append(state)
            else:
                path.unlink()
        return states

    def write(self, state: CellState) -> None:
        """Append the state. After an `OSError`, the cell's next write starts its file anew."""
        identity = state.description.identity
        written = self._steps_written.pop(identity, None)
        line = state.model_copy(update={"steps": state.steps[written:]}).model_dump_json()
        if written is None:
            with atomic_path(self._path(identity)) as path:
                path.write_text(f"{line}\n", encoding="utf-8")
        else:
            self._append(identity, line)
        self._steps_written[identity] = len(state.steps)

    def mark_delivered(self, state: CellState) -> None:
        """Note that MLflow has this state, and delete the file if the cell has stopped."""
        identity = state.description.identity
        written = self._steps_written.pop(identity, None)
        with suppress(OSError):
            if state.status == "RUNNING" and written is not None:
                self._append(identity, _DELIVERED)
                self._steps_written[identity] = written
            else:
                self._path(identity).unlink()

    def _append(self, identity: str, line: str) -> None:
        """Append to the cell's file. It must exist, since a new one would lack the first steps."""
        with self._path(identity).open("r+b") as file:
            file.seek(0, 2)
            file.write(f"{line}\n".encode())

    def _path(self, identity: str) -> Path:
        return self._folder / f"{identity}.jsonl"


def _read(path: Path) -> CellState | None:
    """The last state before any damage, unless it was delivered."""
    steps: list[Step] = []
    state = None
    for line in path.read_bytes().splitlines():
        try:
            state = None if line == _DELIVERED.encode() else CellState.model_validate_json(line)
        except ValidationError:
            logger.warning("%s is damaged; its last steps will be computed again", path)
            break
        steps += state.steps if state else ()
    return state and state.model_copy(update={"steps": tuple(steps)})


class Outbox:
    """Holds each cell's latest undelivered state, in memory and in a spool.

    One thread delivers them, oldest first. A newer state takes the place of one that is still
    waiting, so a slow store gets fewer and larger requests and never holds up the actors.
    """

    def __init__(self, folder: Path, deliver: Callable[[CellState], None]) -> None:
        self.folder = folder
        self.refusal = ""
        """Why MLflow will never take what waits. Delivery has then stopped."""
        self._refusals: Counter[str] = Counter()
        self.spool = Spool(folder)
        self._deliver = deliver
        self._waiting: dict[str, CellState] = {}
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._last_delivery = time.monotonic()
        self._disk_failed = False
        self._thread = threading.Thread(target=self._deliver_until_closed, daemon=True)
        self._thread.start()

    def put(self, state: CellState) -> None:
        """Queue a cell's state for delivery. Returns at once."""
        identity = state.description.identity
        with self._changed:
            try:
                self.spool.write(state)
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
                self.spool.mark_delivered(state)
            else:
                self._waiting[identity] = latest
            self._changed.notify_all()
