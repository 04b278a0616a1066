"""A limit on the time of each cycle, for a strategy or a recipe that may hang."""

import faulthandler
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from ray_jobs.errors import CycleTimeout

T = TypeVar("T")

GRACE_SECONDS = 5.0
"""After the limit, a cycle has this long to give way before its process is ended."""

_STANDARD_ERROR = 2


def each_within(seconds: float | None, cycles: Iterator[T]) -> Iterator[T]:
    """Yield the cycles, raising `CycleTimeout` if one takes over `seconds`. Main thread only."""
    if seconds is None:
        yield from cycles
        return
    while True:
        with _within(seconds):
            cycle = next(cycles, None)
        if cycle is None:
            return
        yield cycle


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    """Raise where the block hangs. Compiled code ignores that, so its process is ended instead."""

    def expire(*_: object) -> NoReturn:
        raise CycleTimeout(seconds)

    before = signal.signal(signal.SIGALRM, expire)
    faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, exit=True, file=_STANDARD_ERROR)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
