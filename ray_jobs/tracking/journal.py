"""The outbox's copy on disk: a file for each cell, which grows by a line with each new state."""

import logging
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from coref.storage import atomic_path
from ray_jobs.cells.protocol import CellState, Step

logger = logging.getLogger(__name__)

_DELIVERED = "delivered"
"""A line that says that MLflow has everything above it."""


class Journal:
    """A line is a state, less the steps that earlier lines hold."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._steps_written: dict[str, int] = {}

    def undelivered(self) -> list[CellState]:
        """What an earlier launch left."""
        for path in self._folder.glob("*.json"):  # The first release's files have one line.
            path.replace(path.with_suffix(".jsonl"))
        states = []
        for path in sorted(self._folder.glob("*.jsonl")):
            if state := _read(path):
                states.append(state)
            else:
                path.unlink()
        return states

    def write(self, state: CellState) -> None:
        """A cell's steps only ever grow. After an OSError, its next write is of them all."""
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
        identity = state.description.identity
        written = self._steps_written.pop(identity, None)
        with suppress(OSError):
            if state.status == "RUNNING" and written is not None:
                self._append(identity, _DELIVERED)
                self._steps_written[identity] = written
            else:
                self._path(identity).unlink()

    def _append(self, identity: str, line: str) -> None:
        """Never to a new file, which would lack the first steps."""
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
