import sqlite3
import sys
import tarfile
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import pytest

from ray_jobs.cluster.connection import environment
from ray_jobs.tracking import layout
from sweeps.cli.app import main
from tests.released.make_fixtures import placeholders


@contextmanager
def unpacked(release, root, corefsweep_home):
    """What a release stored, as its user left it. The test runs in their folder."""
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        for entry in archive:
            path, content = root / entry.name, archive.extractfile(entry).read()
            for placeholder, meant in placeholders(path, root).items():
                content = content.replace(placeholder, meant)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    home = root / "home"
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        database.executescript((home / "mlflow.sql").read_text())
        # The launch that was killed ran on this machine.
        killed = "UPDATE experiment_tags SET value = ? WHERE key = ? AND value != ''"
        with environment({"COREFSWEEP_HOME": str(home)}), database:
            database.execute(killed, (f"{layout.holder(home)} 0", layout.DRIVER))
    (corefsweep_home / "cache").mkdir(exist_ok=True)
    (home / "cache").symlink_to(corefsweep_home / "cache")
    with pytest.MonkeyPatch.context() as patch, chdir(root / "user"):
        patch.setenv("COREFSWEEP_HOME", str(home))
        patch.setattr(sys, "path", [*sys.path])
        yield root / "user"
    sys.modules.pop("mine", None)


@pytest.fixture
def release():
    """A test of another release has a parameter of this name."""
    return "c0bbad2"


@pytest.fixture
def stored(release, tmp_path, corefsweep_home):
    with unpacked(release, tmp_path, corefsweep_home) as folder:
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
