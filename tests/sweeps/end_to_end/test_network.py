"""Two real Ray nodes, each with its own network, processes, host name and home.

One cable joins them, and neither has a route to anywhere else.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from ray_jobs.cluster.connection import environment
from ray_jobs.cluster.loopback import ray_environment
from tests.sweeps.end_to_end.project import ROOT, checked_table, wait_for

pytestmark = pytest.mark.slow

HEAD, WORKER = "192.0.2.1", "192.0.2.2"
APART = "unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"
# By default Ray takes a minute to give a silent node up.
IMPATIENT = {"RAY_health_check_timeout_ms": "4000", "RAY_health_check_failure_threshold": "3"}
# Ray would find its own address by looking up the route to a public server.
OWN_ADDRESS = """import socket, ray._private.services as services
services.node_ip_address_from_perspective = lambda _: socket.gethostname()"""


@pytest.fixture
def nodes(project, tmp_path):
    """Gives a function that runs a shell's line on a node. The user's folder is the head's."""
    if os.geteuid() or not shutil.which("ip") or subprocess.run([*APART, "true"]).returncode:
        pytest.skip("network namespaces need root and iproute2")
    holders = {}

    def on(node, line):
        spaces = (f"--{kind}=/proc/{holders[node].pid}/ns/{name}" for kind, name in names.items())
        return project.start("nsenter", *spaces, "sh", "-ec", line)

    names = {"net": "net", "uts": "uts", "mount": "mnt", "pid": "pid_for_children"}
    (tmp_path / "worker").mkdir()
    (tmp_path / "sitecustomize.py").write_text(OWN_ADDRESS)
    with tempfile.TemporaryDirectory() as home:  # One short path, with other files on each node.
        project.variables |= ray_environment() | IMPATIENT
        project.variables |= {
            **dict.fromkeys(("COREFSWEEP_HOME", "RAY_TMPDIR"), home),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT}:{tmp_path}",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
            "HF_HUB_OFFLINE": "1",
        }
        try:
            for node, own in ((HEAD, project.home), (WORKER, tmp_path / "worker")):
                hidden = project.folder if node == WORKER else tmp_path / "worker"
                line = f"mount --bind {own} {home}; mount -t tmpfs none {hidden}; hostname {node}"
                holders[node] = project.start(*APART, "sh", "-ec", f"{line}; echo up; sleep 1d")
                wait_for(holders[node].output, holders[node])
            head, worker = (f"name cable netns {holder.pid}" for holder in holders.values())
            subprocess.run(f"ip link add {head} type veth peer {worker}".split(), check=True)
            for node in holders:
                line = f"ip address add {node}/30 dev cable; ip link set cable up"
                on(node, f"ip link set lo up; {line}").expect(0)
            yield on
        finally:
            for holder in holders.values():
                holder.kill()


def test_a_submitted_sweep_outlives_a_cut_cable(project, undisturbed, nodes, tmp_path):
    start = "python -m ray_jobs.cluster.agents start --block --object-store-memory=100000000"
    head = nodes(HEAD, f"{start} --head --num-cpus=0")
    wait_for(lambda: "block forever" in head.output(), head)
    # Ray ends a node that it has given up. Compose and KubeRay start it again, as this loop does.
    worker = nodes(WORKER, f"while :; do {start} --address={HEAD}:6379 --num-cpus=1 || :; done")
    wait_for(lambda: "block forever" in worker.output(), head)

    project.plant("first.2.hang")
    submit = f"ray job submit --address http://127.0.0.1:8265 --working-dir {project.folder}"
    job = nodes(HEAD, f"{submit} -- corefsweep al spec.yaml")
    wait_for((project.trouble / "hanging").exists, job)
    nodes(WORKER, "ip link set cable down").expect(0)
    (project.trouble / "hanging").unlink()  # The worker ends its cycle, and can tell nobody.
    wait_for(lambda: "waiting for one to join" in job.output(), job)
    nodes(WORKER, "ip link set cable up").expect(0)
    job.expect(0)

    assert "8.8.8.8" not in head.messages() + worker.messages() + job.output()
    with environment({"COREFSWEEP_HOME": str(project.home)}):
        assert_frame_equal(checked_table("study"), undisturbed.table, check_exact=True)
    assert project.calls() == {"first": 4, "second": 3, "third": 3}
    assert "model:   models:/" in job.output()
    assert not re.search("Traceback|StackTrace", job.output())
    assert list((tmp_path / "worker/cache/features").rglob("*.safetensors"))
