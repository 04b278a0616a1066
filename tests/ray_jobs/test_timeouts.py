import signal
import subprocess
import sys

from ray_jobs.cells.timeouts import each_within

DEAF = """
from ray_jobs.cells import timeouts

def cycles():
    yield sum(range(10**15))  # Compiled code, which holds the interpreter's lock.

timeouts.GRACE_SECONDS = 0.5
next(timeouts.each_within(0.5, cycles()))
"""


def test_a_cycle_that_cannot_hear_the_alarm_ends_its_process():
    ended = subprocess.run(
        [sys.executable, "-c", DEAF], capture_output=True, text=True, timeout=600
    )
    assert ended.returncode == 1
    assert ended.stderr.startswith("Timeout (")
    assert "in cycles" in ended.stderr


def test_only_the_cycles_are_timed_and_not_what_lies_between_them():
    def is_timed():
        return signal.getitimer(signal.ITIMER_REAL)[0] > 0

    cycles = each_within(3600, (is_timed() for _ in range(2)))
    assert [(within, is_timed()) for within in cycles] == [(True, False)] * 2
    assert not is_timed()
