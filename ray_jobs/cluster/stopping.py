"""SIGTERM, as `ray job stop` and a container's runtime send it, stops a driver as Ctrl-C does."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

logger = logging.getLogger(__name__)


@contextmanager
def stoppable() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, and on either say how to resume.

    On SIGTERM that is said at once, since `ray job stop` kills three seconds later.
    """
    said = False

    def say() -> None:
        nonlocal said
        if not said:
            said = True
            logger.info("interrupted; the same command resumes")

    def stop(*_: object) -> NoReturn:
        say()
        raise KeyboardInterrupt

    with sigterm_handler_kept():
        if _in_main_thread():
            signal.signal(signal.SIGTERM, stop)
        try:
            yield
        except (KeyboardInterrupt, SystemExit):  # While Ray starts, its own handler exits.
            say()
            raise


@contextmanager
def sigterm_handler_kept() -> Iterator[None]:
    """Put SIGTERM's handler back after the block, which may replace it as `ray.init` does."""
    before = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if _in_main_thread() and before is not None:
            signal.signal(signal.SIGTERM, before)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
