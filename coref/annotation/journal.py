"""A file of events that only grows. Several processes may read it and add to it."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from coref.annotation.events import EVENTS, Event, ProjectError


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._events: list[Event] = []
        self._size = 0
        self._reading = threading.RLock()

    def read(self) -> list[Event]:
        """A last line that a crash cut short was never acknowledged, and does not count."""
        with self._reading:
            try:
                with self._path.open("rb") as file:
                    file.seek(self._size)
                    *lines, _ = file.read().split(b"\n")
            except OSError as error:
                raise ProjectError(f"cannot read {self._path}: {error.strerror}") from error
            for line in lines:
                try:
                    self._events.append(EVENTS.validate_json(line))
                except ValidationError:
                    raise ProjectError(
                        f"{self._path}, line {len(self._events) + 1} is damaged; restore the file"
                    ) from None
                self._size += len(line) + 1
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
                with self._path.open("r+b") as file:
                    file.truncate(self._size)
                    file.seek(self._size)
                    file.write(lines.encode())
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise ProjectError(f"cannot write {self._path}: {error.strerror}") from error
