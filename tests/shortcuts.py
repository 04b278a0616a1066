"""Fixtures that spare a test the seconds of what it is not about."""

import shutil
import time
from contextlib import contextmanager, nullcontext

import pytest
from filelock import FileLock

from coref.storage import atomic_path


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """The same for both of the processes of `make test`."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def made_once(common_folder):
    """Gives a file of the common folder, which the first to ask has `make` write."""

    def made_once(name, make):
        path = common_folder / name
        with FileLock(f"{path}.lock"):
            if not path.exists():
                with atomic_path(path) as temporary:
                    make(temporary)
        return path

    return made_once


@pytest.fixture(scope="session")
def empty_database(made_once, tmp_path_factory):
    """An MLflow store to copy into a new home, since creating one takes seconds."""
    from ray_jobs.cluster.connection import environment
    from ray_jobs.tracking.store import open_store

    def create(path):
        home = tmp_path_factory.mktemp("empty-store")
        with environment({"COREFSWEEP_HOME": str(home), "MLFLOW_TRACKING_URI": ""}):
            open_store()
        shutil.copy(home / "mlflow.db", path)

    return made_once("mlflow.db", create)


@pytest.fixture
def new_home(tmp_path, monkeypatch, corefsweep_home, empty_database):
    """A home with no sweep in it, and the cache of the whole run."""
    home = tmp_path / "home"
    home.mkdir()
    (home / "cache").symlink_to(corefsweep_home / "cache")
    shutil.copy(empty_database, home)
    monkeypatch.setenv("COREFSWEEP_HOME", str(home))
    return home


@pytest.fixture
def without_samples(monkeypatch):
    """A dry run times nothing, and takes a unit of work for a second."""
    for timed in ("encoding", "cell"):
        monkeypatch.setattr(f"sweeps.costing.sample.Sampler.{timed}", lambda *_: 1.0)


@contextmanager
def without_ray():
    """A launch runs its cells in this process, by the real schedule and the real actor's code."""
    from ray_jobs.cluster import connection
    from ray_jobs.execution import runner

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connection, "connected", nullcontext)
        patch.setattr(runner, "run_cells", _run_here)
        yield


def _run_here(cells, store, progress, resources, steering=None):
    from ray_jobs.cells.protocol import Step
    from ray_jobs.cells.workspace import Workspace
    from ray_jobs.cluster.resources import Allocation
    from ray_jobs.execution.actor import Job, _stamp
    from ray_jobs.execution.schedule import Schedule
    from ray_jobs.tracebacks import format_traceback

    inputs = {need.key: need.value for cell in cells for need in cell.needs}
    workspace = Workspace(inputs.__getitem__, Allocation(1, 0))
    schedule = Schedule(cells, store, progress, steering)
    while taken := schedule.take():
        identity, started, traceback = taken[0].description.identity, time.perf_counter(), ""
        schedule.started(identity)
        try:
            for event in Job(*taken).start(workspace):
                if isinstance(event, Step):
                    schedule.stepped(identity, _stamp(event, started), {})
                started = time.perf_counter()
        except Exception as error:
            traceback = format_traceback(error, workspace.private_texts)
        schedule.ended(identity, traceback)


@contextmanager
def without_pictures():
    """A report lays its figures out, but does not render them, which is most of its time."""
    from matplotlib.figure import Figure

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", lambda *_, **__: None)
        yield
