"""`corefsweep up`, and jobs submitted to it as the README says."""

import json
import os
import re
import signal
import sys
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal

from tests.sweeps.end_to_end.project import (
    PATIENCE,
    ROOT,
    checked_table,
    free_port,
    is_alive,
    rows_of,
    wait_for,
)

pytestmark = pytest.mark.slow

TOOLS = Path(sys.executable).parent


@pytest.fixture
def ray_folder():
    """Short, since Ray keeps sockets in it."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_a_submitted_job_runs_and_shows_in_the_ui(ray_folder, project, undisturbed, tmp_path):
    # A new user, with no Ray token yet, and no other Ray for `ray job submit` to find.
    hub = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    (tmp_path / "user").mkdir()
    project.variables |= {"HOME": str(tmp_path / "user"), "HF_HOME": hub}
    project.variables["RAY_TMPDIR"] = str(ray_folder)
    ray_port, mlflow_port, api_port = free_port(), free_port(), free_port()
    up = project.start(
        *(TOOLS / "corefsweep", "up", "--ray-port", ray_port, "--mlflow-port", mlflow_port),
        *("--api-port", api_port),
        cwd=ROOT,
    )
    wait_for(lambda: "ready" in up.messages(), up)
    servers = psutil.Process(up.pid).children(recursive=True)
    listening = set()
    for process in servers:
        with suppress(psutil.NoSuchProcess):  # Ray starts some that last only a moment.
            addresses = (c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
            listening |= {address.removeprefix("::ffff:") for address in addresses}
    assert listening == {"127.0.0.1"}

    # No flag or variable tells Ray's command where the head is.
    submit = (TOOLS / "ray", "job", "submit")
    script = ("--", "python", "sweeps/al_grid.py", project.spec, "--name", "job", "--strategy")
    job = project.start(*submit, *script, "ment-ent", cwd=ROOT).expect(0)
    assert "2/2 cells done" in job.output()
    assert_frame_equal(
        checked_table("job"), rows_of(undisturbed.table, "ment-ent"), check_exact=True
    )

    project.plant("first.2.hang")
    flags = ("--working-dir", ".", "--submission-id", "hung")
    copy = project.start(*submit, *flags, *script, "ment-ent", "troubled:first", cwd=ROOT)
    wait_for((project.trouble / "hanging").exists, copy)
    project.start(TOOLS / "ray", "job", "stop", "hung").expect(0)
    copy.wait(PATIENCE)
    assert "2 already done, 1 to run" in copy.output()
    assert "interrupted; the same command resumes" in copy.output()
    assert not re.search("SIGTERM received|Traceback|PC: @", copy.output())

    url = (
        f"http://127.0.0.1:{mlflow_port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=job"
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url) as answer:
        assert json.load(answer)["experiment"]["name"] == "job"
    url = f"http://127.0.0.1:{api_port}/v1/recommend"
    with direct.open(url, b'{"domain": "litbank"}') as answer:
        assert json.load(answer)["domain"] == "litbank"
    up.send_signal(signal.SIGINT)
    up.expect(0)
    wait_for(lambda: not any(map(is_alive, servers)))
    assert not (ray_folder / "ray" / "ray_current_cluster").exists()
