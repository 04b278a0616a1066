"""Progress and warnings, which go to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGES = ("coref", "analysis", "ray_jobs", "sweeps")


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr, flush=True)


@contextmanager
def progress_shown(always: bool = False) -> Iterator[None]:
    """Unless `always`, a program that has set up its own logging is left to it."""
    loggers = [
        each for each in map(logging.getLogger, _PACKAGES) if always or not each.hasHandlers()
    ]
    before = [(logger.handlers, logger.level, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [_StandardError()], False
        logger.setLevel(logger.level or logging.INFO)
    try:
        yield
    finally:
        for logger, (handlers, level, propagate) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)
