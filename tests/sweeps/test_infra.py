"""The deployment files, as the real tools read them. Nothing here starts a container."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from ray_jobs.cluster.connection import addable_nodes
from ray_jobs.tracking.store import ui_address
from sweeps.cli.app import app

INFRA = Path(__file__).parents[2] / "infra"
SECRETS = ("POSTGRES_PASSWORD", "RAY_AUTH_TOKEN", "COREFSWEEP_API_TOKEN")


def run(*command, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in SECRETS}
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True)


def test_compose_needs_each_secret_and_publishes_on_loopback_only():
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(compose[0]) or run(*compose, "version").returncode:
        pytest.skip("Docker Compose is not installed")
    command = (*compose, "--env-file", os.devnull, "-f", INFRA / "compose.yaml", "config")
    secrets = dict.fromkeys(SECRETS, "x")
    for name in SECRETS:
        assert f"set {name}" in run(*command, **secrets | {name: ""}).stderr
    services = json.loads(run(*command, "--format", "json", **secrets).stdout)["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {(port["host_ip"], port["target"]) for port in ports} == {
        ("127.0.0.1", port) for port in (5000, 8000, 8265)
    }


def test_one_service_builds_the_image_and_none_pulls_it():
    services = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"].values()
    own = [service for service in services if service["image"] == "corefsweep"]
    assert sum("build" in service for service in own) == 1
    assert {service["pull_policy"] for service in own} == {"never"}


def test_the_manifests_build_with_one_image_and_no_secret():
    if not shutil.which("kubectl"):
        pytest.skip("kubectl is not installed")
    built = run("kubectl", "kustomize", INFRA / "kuberay")
    assert built.stdout.count("image: corefsweep:") == 4, built.stderr
    assert "Secret" not in {item["kind"] for item in yaml.safe_load_all(built.stdout)}


def test_the_head_knows_the_size_of_the_workers_and_a_link_that_mlflow_accepts(monkeypatch):
    *_, cluster = yaml.safe_load_all((INFRA / "kuberay" / "ray-cluster.yaml").read_text())
    assert cluster["spec"]["authOptions"] == {"mode": "token"}
    for variable in cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["env"]:
        monkeypatch.setenv(variable["name"], variable["value"])
    allowed = (INFRA / "kuberay" / "mlflow.yaml").read_text().partition("--allowed-hosts=")[2]
    assert ui_address() == "http://127.0.0.1:5000"
    assert ui_address().removeprefix("http://") in allowed.split()[0].split(",")
    groups = cluster["spec"]["workerGroupSpecs"]
    limits = [group["template"]["spec"]["containers"][0]["resources"]["limits"] for group in groups]
    assert addable_nodes() == [
        {"CPU": int(x["cpu"]), "GPU": int(x["nvidia.com/gpu"])} for x in limits
    ]


def test_the_job_that_outlives_the_head_submits_a_command_that_exists():
    job = yaml.safe_load((INFRA / "kuberay" / "sweep.yaml").read_text())
    (container,) = job["spec"]["template"]["spec"]["containers"]
    assert app.parse_args(container["args"][1:], exit_on_error=False)[0].__name__ == "al"
