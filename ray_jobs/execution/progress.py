"""A launch's progress, and the time that is left, judged by the steps that have been measured.

It is logged as whole lines, a few a minute, so that it reads the same in a terminal and in a file.
"""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ray_jobs.cells.protocol import Description, Step

logger = logging.getLogger(__name__)


_INTERVAL_SECONDS = 10
_QUIET_INTERVAL_SECONDS = 60

OVERDUE_SECONDS = 60
OVERDUE_RATIO = 10
"""A step is overdue once it has taken that long, and this many times what similar ones took."""


class StepTimes:
    """The mean time of a step, for each kind of cell, domain, recipe and strategy."""

    def __init__(self) -> None:
        self._seconds: defaultdict[tuple[str, ...], float] = defaultdict(float)
        self._steps: Counter[tuple[str, ...]] = Counter()

    def add(self, kind: str, params: Mapping[str, str], seconds: Iterable[float]) -> None:
        """Count the `seconds` of each of a cell's steps."""
        seconds = list(seconds)
        for key in _likeness(kind, params):
            self._seconds[key] += sum(seconds)
            self._steps[key] += len(seconds)

    def step_seconds(
        self, kind: str, params: Mapping[str, str], closely: bool = False
    ) -> float | None:
        """The mean of the most similar steps, or None if none of this kind was measured.

        With `closely`, only those of the same domain and recipe count.
        """
        for key in _likeness(kind, params)[: 2 if closely else None]:
            if self._steps[key]:
                return self._seconds[key] / self._steps[key]
        return None


def seconds_of(steps: Iterable[Mapping[str, float]]) -> list[float]:
    """The steps' durations, less any cycle 0, which fits nothing and so is not typical."""
    return [metrics["seconds"] for metrics in steps if metrics.get("cycle") != 0]


def _likeness(kind: str, params: Mapping[str, str]) -> list[tuple[str, ...]]:
    """The keys of similar cells, closest first. The recipe matters more than the strategy."""
    recipe = params.get("fine_tuning", "").partition("(")[0]
    # Online systems differ tenfold, so one says nothing of another.
    work = " ".join((kind, params.get("system", ""), params.get("rollback", "")))
    closest = (work, params.get("domain", ""), recipe, params.get("strategy", ""))
    return [closest[:length] for length in range(len(closest), 0, -1)]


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
        timings: StepTimes | None = None,
    ) -> None:
        self._pending = {description.identity: description for description in pending}
        self._done = done
        self._total = done + len(pending)
        self._failed = 0
        self._steps_done = Counter(steps_done)
        self._timings = timings or StepTimes()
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
        self._running.discard(identity)
        self._in_step_since.pop(identity, None)

    def stepped(self, identity: str, step: Step) -> None:
        """A cell has given a step."""
        description = self._pending[identity]
        self._timings.add(description.kind, description.params, seconds_of([step.metrics]))
        self._steps_done[identity] += 1
        self._in_step_since[identity] = time.monotonic()
        self._note = ""

    def ended(self, identity: str, *, failed: bool) -> None:
        """A cell has finished or failed."""
        del self._pending[identity]
        self.paused(identity)
        self._failed += failed
        self._done += not failed
        self._changed = True
        if not self._pending:
            self._log()

    def note(self, identity: str, text: str) -> None:
        """Show what a cell is preparing. It is not timed until an empty note or its next step."""
        self._note, self._changed = text, True
        if text:
            self._in_step_since.pop(identity, None)
        else:
            self._in_step_since[identity] = time.monotonic()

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
        """The time that one actor would need, and how many cells have no estimate."""
        seconds, unmeasured = 0.0, 0
        for identity, description in self._pending.items():
            each = self._timings.step_seconds(description.kind, description.params)
            steps = max(description.expected_steps - self._steps_done[identity], 0)
            seconds += steps * (each or 0)
            unmeasured += each is None
        return seconds, unmeasured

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
            elif self._note:
                parts.append(self._note)
            elif unmeasured < len(self._pending):
                left = f"about {duration(seconds / max(len(self._running), 1))} left"
                parts.append(f"{left}, plus {unmeasured} not yet timed" if unmeasured else left)
        return ", ".join(parts)

    def _overdue(self) -> dict[str, float]:
        """The overdue cells, each with the seconds that a step like its own takes."""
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
