"""A launch's progress, and the time that is left, judged by the steps that have been measured.

It is logged as whole lines, a few a minute, so that it reads the same in a terminal and in a file.
"""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from ray_jobs.cells.features import ENCODING_NOTE
from ray_jobs.cells.protocol import Description, Step
from ray_jobs.execution.timings import (
    ENCODING,
    SAME_RECIPE,
    Likeness,
    Timings,
    Work,
    is_typical,
    likeness,
)

logger = logging.getLogger(__name__)


_INTERVAL_SECONDS = 10
_QUIET_INTERVAL_SECONDS = 60
_HANDOVER_SECONDS = 30
"""An actor whose cell has ended still counts for this long, as it is about to get another."""

OVERDUE_SECONDS = 60
OVERDUE_RATIO = 10
"""A step is overdue once it has taken that long, and this many times what similar ones took."""


def duration(seconds: float) -> str:
    """A length of time as a person reads it.

    >>> duration(42), duration(150), duration(7500)
    ('42 s', '2 min', '2 h 05 min')
    """
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


class Progress:
    """Counts a launch's cells as they run, and notices those that are overdue."""

    def __init__(
        self,
        pending: Sequence[Description],
        *,
        done: int = 0,
        steps_done: Mapping[str, int] | None = None,
        work: Mapping[str, Work] | None = None,
        timings: Timings | None = None,
    ) -> None:
        self._pending = {description.identity: description for description in pending}
        self._done = done
        self._total = done + len(pending)
        self._failed = 0
        self._steps_done = Counter(steps_done)
        self._work = {
            identity: (work or {}).get(identity) or Work.unknown(description)
            for identity, description in self._pending.items()
        }
        self._timings = timings or Timings()
        self._encoding_since: dict[str, float] = {}
        self._last_running: dict[int, float] = {}
        """For a number of cells, when that many last ran at once."""
        self._running: set[str] = set()
        self._in_step_since: dict[str, float] = {}
        self._warned: set[str] = set()
        self._note = ""
        self._started = self._shown = time.monotonic()
        self._changed = False

    def started(self, identity: str) -> None:
        """A cell has got an actor."""
        self._running.add(identity)
        self._in_step_since[identity] = time.monotonic()

    def paused(self, identity: str) -> None:
        """A cell has lost its actor."""
        self._last_running[len(self._running)] = time.monotonic()
        self._running.discard(identity)
        self._encoding_since.pop(identity, None)
        self._in_step_since.pop(identity, None)

    def stepped(self, identity: str, step: Step) -> None:
        """A cell has given a step."""
        work, position = self._work[identity], self._steps_done[identity]
        if not position:
            self._timings.add(ENCODING, 0, work.encoding, is_comparable=False)
        if is_typical(step.metrics):
            self._measured(identity, step.metrics["seconds"], work.of_step(position))
        self._steps_done[identity] += 1
        self._in_step_since[identity] = time.monotonic()
        self._note = ""

    def ended(self, identity: str, *, failed: bool) -> None:
        """A cell has finished or failed."""
        if not failed:  # If it ended sooner than expected, so will those like it.
            self._measured(
                identity, 0, sum(self._work[identity].steps[self._steps_done[identity] :])
            )
        del self._pending[identity]
        self.paused(identity)
        self._failed += failed
        self._done += not failed
        self._changed = True
        if not self._pending:
            self._log()

    def note(self, identity: str, text: str) -> None:
        """Show what a cell is preparing. It is not timed until an empty note or its next step."""
        self._note, self._changed, now = text, True, time.monotonic()
        seconds = now - self._encoding_since.pop(identity, now)
        self._timings.add(ENCODING, seconds, 0, is_comparable=False)
        if text.startswith(ENCODING_NOTE):
            self._encoding_since[identity] = now
        if text:
            self._in_step_since.pop(identity, None)
        else:
            self._in_step_since[identity] = now

    def seconds_in_step(self, identity: str) -> float:
        """How long the cell has been working on its present step."""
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
        """The time until the last cell ends, and how many cells have no estimate."""
        times, encoding = [], 0.0
        for identity in self._pending:
            work, position = self._work[identity], self._steps_done[identity]
            encoding += 0 if position else work.encoding
            rate = self._timings.rate(self._like(identity), shared=not work.is_comparable)
            if rate is not None:
                times.append(rate * sum(work.steps[position:]))
        since = time.monotonic() - _HANDOVER_SECONDS
        actors = max(
            1, len(self._running), *(n for n, at in self._last_running.items() if at > since)
        )
        seconds = max(sum(times) / actors, max(times, default=0))
        seconds += encoding * (self._timings.rate(ENCODING) or 0) / actors
        return seconds, len(self._pending) - len(times)

    def line(self) -> str:
        """The progress in one line."""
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
            elif unmeasured < len(self._pending):
                parts += [self._note, f"about {duration(seconds)} left"]
                parts.append(f"plus {unmeasured} not yet timed" if unmeasured else "")
            else:
                parts.append(self._note)
        return ", ".join(filter(None, parts))

    def _like(self, identity: str) -> Likeness:
        description = self._pending[identity]
        return likeness(description.kind, description.params)

    def _measured(self, identity: str, seconds: float, work: float) -> None:
        self._timings.add(self._like(identity), seconds, work, self._work[identity].is_comparable)

    def _overdue(self) -> dict[str, float]:
        """The overdue cells, each with the seconds that a step like its own takes."""
        overdue = {}
        for identity in self._in_step_since:
            if (seconds := self.seconds_in_step(identity)) > OVERDUE_SECONDS:
                rate = self._timings.rate(self._like(identity), SAME_RECIPE) or 0
                usual = rate * self._work[identity].of_step(self._steps_done[identity])
                if usual and seconds > OVERDUE_RATIO * usual:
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
