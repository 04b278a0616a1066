"""What holds a user's text, or vectors of it, is created for that user alone."""

import os

import pytest

from coref.annotation.storage import folder as files
from coref.cache import cache_folder
from coref.document import Text
from coref.models.store import read_model
from coref.settings import TrialSettings
from coref.storage import atomic_path
from ray_jobs.tracking.layout import holder
from ray_jobs.tracking.lease import is_live
from ray_jobs.tracking.store import open_store
from sweeps.outputs import write_output


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home that does not exist yet, under a umask that lets everybody read."""
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path / "home"))
    before = os.umask(0o022)
    yield tmp_path / "home"
    os.umask(before)


def modes(*paths):
    return [path.stat().st_mode & 0o777 for path in paths]


@pytest.mark.parametrize("exists", [False, True])
def test_the_cache_is_private_even_in_a_home_that_is_not(home, exists):
    if exists:
        home.mkdir()
    with atomic_path(cache_folder() / "features" / "entry") as path:
        path.touch()
    assert modes(home, cache_folder()) == [0o755 if exists else 0o700, 0o700]


def test_a_launch_s_lock_makes_a_private_home(home):
    assert not is_live("sweep", f"{holder(home)} 0")
    assert modes(home) == [0o700]


def test_a_store_outside_the_home_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/store/runs.db")
    open_store()
    store = tmp_path / "store"
    assert modes(store, store / "artifacts", store / "runs.db") == [0o700, 0o700, 0o600]


def test_a_project_is_private_and_an_output_follows_the_umask(tmp_path):
    plan, models = files.ProjectSetup(settings=TrialSettings()), {"": read_model("ontonotes-rules")}
    files.create(tmp_path / "project", "nowhere", [Text("a", [["Hello"]])], models, plan)
    write_output(tmp_path / "out" / "table.csv", "")
    assert modes(tmp_path / "project", tmp_path / "out") == [0o700, 0o755]
