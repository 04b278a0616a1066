"""The settings that stop a Ray or an MLflow started here from contacting any other machine."""

import os
import secrets
import site
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coref.storage import atomic_path, home
from ray_jobs.errors import ClusterError

MLFLOW_ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

HOST = "127.0.0.1"
MAPPED_HOST = f"[::ffff:{HOST}]"
"""The same address, spelled as IPv6."""

_USER_HOME = "COREFSWEEP_USER_HOME"

_START_LIMITS = {
    "RAY_gcs_server_port_wait_time_s": "120",
    "RAY_agent_register_timeout_ms": "300000",
    "RAY_worker_register_timeout_seconds": "300",
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "300",
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": "300",
}
"""How long Ray's processes may take to come up. Its own limits are too short for a busy machine."""


def ray_environment() -> dict[str, str]:
    """Variables for the processes of a Ray that stays on this machine.

    Ray asks three clouds' metadata services where it is running, whatever its usage settings,
    unless `~/ray_bootstrap_config.yaml` exists. So it gets a HOME of its own that has the file,
    and the paths that follow from the real HOME are spelled out.
    """
    user_home = Path.home()
    ray_home = home() / "ray"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or user_home / ".cache")
    try:
        with atomic_path(ray_home / "ray_bootstrap_config.yaml") as path:
            path.write_text("{}\n")
        token = _token_environment(user_home)
    except OSError as error:
        raise ClusterError(f"Ray cannot be set up: {error}") from None
    return {
        **MLFLOW_ENVIRONMENT,
        **token,
        "HOME": str(ray_home),
        _USER_HOME: str(user_home),
        "COREFSWEEP_HOME": str(home()),
        "HF_HOME": os.environ.get("HF_HOME") or str(cache / "huggingface"),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        # Even with statistics off, `ray start` reports once that they are off.
        "RAY_USAGE_STATS_REPORT_URL": "disabled://",
        # Otherwise Ray finds its address by routing to a public DNS server, and listens on it.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        **{name: os.environ.get(name, limit) for name, limit in _START_LIMITS.items()},
    }


@contextmanager
def head_announced() -> Iterator[None]:
    """Let `ray job submit` find, with no address given, the head that has just started.

    Ray's commands read the head's address from a file. They replace 127.0.0.1 in it with the
    machine's network address, where this head does not listen, but leave `MAPPED_HOST` alone.
    """
    folder = os.environ.get("RAY_TMPDIR") or os.environ.get("TMPDIR") or "/tmp"
    path = Path(folder, "ray", "ray_current_cluster")
    try:
        address = path.read_text().replace(f"{HOST}:", f"{MAPPED_HOST}:")
        path.write_text(address)
    except OSError as error:
        raise ClusterError(f"Ray's commands cannot be told of the head: {error}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            if path.read_text() == address:  # Otherwise a later head has taken the file over.
                path.unlink()


def restore_user_home() -> None:
    """Give a job or an actor back the HOME that `ray_environment` took from its parent."""
    if user_home := os.environ.pop(_USER_HOME, None):
        os.environ["HOME"] = user_home


def _token_environment(user_home: Path) -> dict[str, str]:
    """Point at the user's Ray token, made as Ray would make it, so that Ray's tools find it."""
    if os.environ.get("RAY_AUTH_TOKEN") or os.environ.get("RAY_AUTH_TOKEN_PATH"):
        return {}
    path = user_home / ".ray" / "auth_token"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_name(f".{secrets.token_hex(8)}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_hex(32))
        # Unlike a rename, a link cannot replace a token that another launch has begun to use.
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    return {"RAY_AUTH_TOKEN_PATH": str(path)}
