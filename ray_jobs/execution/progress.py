"""Progress as whole lines, a few a minute, so that it reads the same in a terminal and a log."""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from ray_jobs.cells.protocol import Description, Step
from ray_jobs.execution.timings import Timings, duration, seconds_of

logger = logging.getLogger(__name__)

_INTERVAL_SECONDS = 10
_QUIET_INTERVAL_SECONDS = 60

OVERDUE_SECONDS = 60
OVERDUE_RATIO = 10
"""A step is overdue once it has taken that long, and this many times what similar ones took."""


class Progress:
    def __init__(
        self,
        pending: Sequence[Description],
        *,
        done: int = 0,
        steps_done: Mapping[str, int] | None = None,
        timings: Timings | None = None,
    ) -> None:
        self._pending = {description.identity: description for description in pending}
        self._done = done
        self._total = done + len(pending)
        self._failed = 0
        self._steps_done = Counter(steps_done)
        self._timings = timings or Timings()
        self._running: set[str] = set()
        self._in_step_since: dict[str, float] = {}
        self._warned: set[str] = set()
        self._note = ""
        self._started = self._shown = time.monotonic()
        self._changed = False

    def started(self, identity: str) -> None:
        self._running.add(identity)
        self._in_step_since[identity] = time.monotonic()

    def paused(self, identity: str) -> None:
        self._running.discard(identity)
        self._in_step_since.pop(identity, None)

    def stepped(self, identity: str, step: Step) -> None:
        description = self._pending[identity]
        self._timings.add(description.kind, description.params, seconds_of([step.metrics]))
        self._steps_done[identity] += 1
        self._in_step_since[identity] = time.monotonic()
        self._note = ""

    def ended(self, identity: str, *, failed: bool) -> None:
        del self._pending[identity]
        self.paused(identity)
        self._failed += failed
        self._done += not failed
        self._changed = True
        if not self._pending:
            self._log()

    def note(self, identity: str, text: str) -> None:
        """The cell is preparing, which takes any time, until an empty note or its next step."""
        self._note, self._changed = text, True
        if text:
            self._in_step_since.pop(identity, None)
        else:
            self._in_step_since[identity] = time.monotonic()

    def seconds_in_step(self, identity: str) -> float:
        now = time.monotonic()
        return now - self._in_step_since.get(identity, now)

    def show(self) -> None:
        """Log a line if one is due."""
        for identity, usual in self._overdue().items():
            if identity not in self._warned:
                self._warn(identity, usual)
        interval = _INTERVAL_SECONDS if self._changed else _QUIET_INTERVAL_SECONDS
        if self._pending and time.monotonic() - self._shown >= interval:
            self._log()

    def seconds_left(self) -> tuple[float, int]:
        """The time that one actor would need, and the number of cells that it leaves out."""
        seconds, unmeasured = 0.0, 0
        for identity, description in self._pending.items():
            each = self._timings.step_seconds(description.kind, description.params)
            steps = max(description.expected_steps - self._steps_done[identity], 0)
            seconds += steps * (each or 0)
            unmeasured += each is None
        return seconds, unmeasured

    def line(self) -> str:
        parts = [f"{self._done}/{self._total} cells done"]
        if self._failed:
            parts.append(f"{self._failed} failed")
        if self._pending:
            parts.append(f"{len(self._running)} running" if self._running else "waiting for actors")
            seconds, unmeasured = self.seconds_left()
            if overdue := self._overdue():
                longest = max(overdue, key=self.seconds_in_step)
                name, silence = self._pending[longest].name, duration(self.seconds_in_step(longest))
                parts.append(f"{len(overdue)} overdue (no result from {name} for {silence})")
            elif self._note:
                parts.append(self._note)
            elif unmeasured < len(self._pending):
                left = f"about {duration(seconds / max(len(self._running), 1))} left"
                parts.append(f"{left}, plus {unmeasured} not yet timed" if unmeasured else left)
        return ", ".join(parts)

    def _overdue(self) -> dict[str, float]:
        """Those cells, each with the seconds that a step like theirs takes."""
        overdue = {}
        for identity in self._in_step_since:
            if (seconds := self.seconds_in_step(identity)) > OVERDUE_SECONDS:
                description = self._pending[identity]
                usual = self._timings.step_seconds(
                    description.kind, description.params, closely=True
                )
                if usual is not None and seconds > OVERDUE_RATIO * usual:
                    overdue[identity] = usual
        return overdue

    def _warn(self, identity: str, usual: float) -> None:
        self._warned.add(identity)
        description = self._pending[identity]
        logger.warning(
            "%s is overdue: no result for %s, where similar steps took %.1f s. %s",
            *(description.name, duration(self.seconds_in_step(identity)), usual),
            f"It fails once a cycle has taken {description.cycle_timeout:g} s"
            if description.cycle_timeout
            else "If a cycle hangs, the spec key `cycle_timeout` fails its trial and goes on",
        )

    def _log(self) -> None:
        self._shown, self._changed = time.monotonic(), False
        minutes, seconds = divmod(round(self._shown - self._started), 60)
        logger.info("[%d:%02d] %s", minutes, seconds, self.line())
