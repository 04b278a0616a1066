"""Cells and states that cost nothing, and a store to put them in."""

import shutil
from dataclasses import dataclass

import pytest

from ray_jobs.cells.protocol import CellState, Description, Step
from ray_jobs.tracking.store import open_store


@pytest.fixture
def store(tmp_path, monkeypatch, empty_database):
    """A new home with an empty MLflow database."""
    (tmp_path / "home").mkdir()
    shutil.copy(empty_database, tmp_path / "home")
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    return open_store()


def describe(name, **fields):
    defaults = {"kind": "toy", "params": {"name": name}, "conditions": {"the model": "first"}}
    return Description(name=name, **defaults | fields)


def steps(count):
    return tuple(
        Step(
            position=10 * n, metrics={"f1": n / 7, "seconds": 2.0}, checkpoint={"n": n}, time=n + 1
        )
        for n in range(count)
    )


def state(description, count=3, status="FINISHED", **fields):
    return CellState(description=description, status=status, steps=steps(count), **fields)


@dataclass
class Toy:
    description: Description
    needs: tuple = ()
    trains_encoder: bool = False


class StateStore:
    def __init__(self, histories=None):
        self.histories = histories or {}
        self.latest = {}

    def history(self, identity):
        return self.histories.get(identity, ())

    def write(self, state):
        self.latest[state.description.name] = state

    def check(self):
        pass
