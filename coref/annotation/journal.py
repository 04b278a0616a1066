"""A file of events that only grows. Several processes may read it and add to it."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from coref.annotation.events import EVENTS, Event, ProjectError

logger = logging.getLogger(__name__)


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._events: list[Event] = []
        self._size = 0
        self._ends_line = True
        self._torn = b""
        self._aside = path.with_suffix(".torn")
        self._reading = threading.RLock()

    def read(self) -> list[Event]:
        """A last line that a crash cut short was never acknowledged, and does not count."""
        with self._reading:
            try:
                with self._path.open("rb") as file:
                    file.seek(self._size)
                    lines = file.readlines()
            except OSError as error:
                raise ProjectError(f"cannot read {self._path}: {error.strerror}") from error
            self._take(lines)
            return list(self._events)

    def append(self, decide: Callable[[], Sequence[Event]]) -> None:
        """Add the events that are decided on while nobody else can add any.

        They are on disk on return.
        """
        try:
            with self._reading, FileLock(self._path.with_suffix(".lock")):
                self.read()
                if not (events := decide()):
                    return
                lines = "".join(f"{each.model_dump_json(exclude_none=True)}\n" for each in events)
                if self._torn:
                    _append(self._aside, self._torn + b"\n")
                    os.truncate(self._path, self._size)
                _append(self._path, (lines if self._ends_line else f"\n{lines}").encode())
        except OSError as error:
            raise ProjectError(f"cannot write {self._path}: {error.strerror}") from error

    def _take(self, lines: list[bytes]) -> None:
        """Parse the lines that follow those already read. The last may lack its newline."""
        torn = b""
        for line in lines:
            try:
                self._events += [EVENTS.validate_json(line)] if line.strip() else []
            except ValidationError:
                if not line.endswith(b"\n"):
                    torn = line
                    break
                raise ProjectError(
                    f"{self._path}, line {len(self._events) + 1} is damaged; restore the file"
                ) from None
            self._size, self._ends_line = self._size + len(line), line.endswith(b"\n")
        if torn and torn != self._torn:
            logger.warning(
                "the last line of %s was cut short, and does not count; the next write moves it "
                "to %s",
                *(self._path, self._aside.name),
            )
        self._torn = torn


def _append(path: Path, content: bytes) -> None:
    with path.open("ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
