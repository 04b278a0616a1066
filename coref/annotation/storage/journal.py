"""The file that holds a project's events."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from coref.annotation.storage.events import EVENTS, Event, ProjectError

logger = logging.getLogger(__name__)


class Journal:
    """A file of events, one a line. Several threads and processes may read it and add to it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._events: list[Event] = []
        self._known = bytearray()
        """The start of the file, from which `_events` were read."""
        self._version: tuple[int, ...] = ()
        self._torn = b""
        self._aside = path.with_suffix(".torn")
        self._reading = threading.RLock()

    def read(self) -> list[Event]:
        """All the events so far. A last line that a crash cut short does not count.

        Raises `ProjectError` if the file no longer starts with what was read from it before.
        """
        with self._reading:
            try:
                with self._path.open("rb") as file:
                    status = os.fstat(file.fileno())
                    version = status.st_ino, status.st_size, status.st_ctime_ns
                    if version == self._version and not self._torn:
                        return list(self._events)
                    if file.read(len(self._known)) != self._known:
                        raise ProjectError(
                            f"{self._path} was replaced or edited while the project was open; "
                            "start the command again to go on from what it holds now"
                        )
                    lines = file.readlines()
            except OSError as error:
                raise ProjectError(f"cannot read {self._path}: {error.strerror}") from error
            self._take(lines)
            self._version = version
            return list(self._events)

    def append(self, decide: Callable[[], Sequence[Event]]) -> None:
        """Call `decide` while nobody else can add events, and flush those it returns to disk."""
        try:
            with self._reading, FileLock(self._path.with_suffix(".lock")):
                self._version = ()  # A file's times are too coarse for a write to rely on.
                self.read()
                if not (events := decide()):
                    return
                lines = "".join(f"{each.model_dump_json(exclude_none=True)}\n" for each in events)
                if self._torn:
                    _append(self._aside, self._torn + b"\n")
                    os.truncate(self._path, len(self._known))
                is_in_line = self._known[-1:] not in (b"", b"\n")
                _append(self._path, b"\n" * is_in_line + lines.encode())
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
                number = self._known.count(b"\n") + 1
                raise ProjectError(
                    f"{self._path}, line {number} is damaged; restore the file"
                ) from None
            self._known += line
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
