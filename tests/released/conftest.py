import os
import sqlite3
import sys
import tarfile
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import pytest

from ray_jobs.cluster import connection
from ray_jobs.cluster.connection import environment
from ray_jobs.tracking import launches, layout
from sweeps.cli.app import main


@contextmanager
def unpacked(root, corefsweep_home):
    """What the first release stored, as its user left it. The test runs in their folder."""
    with tarfile.open(Path(__file__).with_name("stored.tar.xz")) as archive:
        for entry in archive:
            content = archive.extractfile(entry).read()
            (root / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (root / entry.name).write_bytes(content.replace(b"@ROOT@", os.fsencode(root)))
    home = root / "home"
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        database.executescript((home / "mlflow.sql").read_text())
        # The launch that was killed ran on this machine.
        killed = "UPDATE experiment_tags SET value = ? WHERE key = ? AND value != ''"
        with environment({"COREFSWEEP_HOME": str(home)}), database:
            database.execute(killed, (f"{launches.holder(home)} 0", layout.DRIVER))
    (corefsweep_home / "cache").mkdir(exist_ok=True)
    (home / "cache").symlink_to(corefsweep_home / "cache")
    with pytest.MonkeyPatch.context() as patch, chdir(root / "user"):
        patch.setenv("COREFSWEEP_HOME", str(home))
        patch.setattr(sys, "path", [*sys.path])
        yield root / "user"
    sys.modules.pop("mine", None)


@pytest.fixture
def stored(tmp_path, corefsweep_home):
    with unpacked(tmp_path, corefsweep_home) as folder:
        yield folder


@pytest.fixture
def run(capsys):
    """A command that must succeed, and what it printed."""

    def run(*words):
        capsys.readouterr()
        code = main(list(map(str, words)))
        printed = capsys.readouterr()
        assert code == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def no_ray(monkeypatch):
    def refuse():
        raise AssertionError("the launch found something to compute")

    monkeypatch.setattr(connection, "connected", refuse)
