"""A user's strategies, which meet whatever trouble a test has left for them in $TROUBLE.

A file `first.2.die` kills the actor in the second call of `first`. Each file works once.
"""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path


def first(pool, random):
    return _meet_trouble("first", pool, pool.mention_probability)


def second(pool, random):
    return _meet_trouble("second", pool, random.random(len(pool.spans)))


def third(pool, random):
    return _meet_trouble("third", pool, -pool.mention_probability)


def _meet_trouble(name, pool, scores):
    folder = Path(os.environ["TROUBLE"])
    with (folder / "calls").open("a") as log:
        log.write(f"{name}\n")
    call = (folder / "calls").read_text().split().count(name)
    for file in folder.glob(f"{name}.{call}.*"):
        file.unlink()
        if file.suffix == ".die":
            os.kill(os.getpid(), signal.SIGKILL)
        if file.suffix == ".raise":
            raise KeyError("cannot score", pool.texts[0].id, pool.texts[0].words)
        if file.suffix == ".overrun":
            _hang_until_the_time_is_up()
        (folder / "home").write_text(os.environ["COREFSWEEP_HOME"])
        (folder / "hanging").touch()
        while (folder / "hanging").exists():
            time.sleep(0.1)
    return scores


def _hang_until_the_time_is_up():
    """Brings the cycle's deadline forward, so that no test need guess what a sound cycle takes."""
    seconds_left, _ = signal.setitimer(signal.ITIMER_REAL, 0.2)
    assert seconds_left > 0
    while True:
        with suppress(Exception):
            time.sleep(1)
