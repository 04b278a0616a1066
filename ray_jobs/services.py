"""Servers on loopback that live as long as the command that started them."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from coref.errors import CorefsweepError
from coref.storage import home, make_private_folder
from ray_jobs.cluster import agents
from ray_jobs.cluster.loopback import HOST, MLFLOW_ENVIRONMENT, head_announced, ray_environment
from ray_jobs.tracking.store import artifact_root, open_store, tracking_uri

logger = logging.getLogger(__name__)

_START_SECONDS = 300
_STOP_SECONDS = 20
_PR_SET_PDEATHSIG = 1
_LOG_LINES_SHOWN = 15


class ServiceError(CorefsweepError):
    """A server cannot start, or has stopped by itself."""


@dataclass(frozen=True)
class Service:
    """A server to start: its command, and how to tell that it is ready."""

    name: str
    port: int
    health_path: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    ready_line: str = ""
    """What the log must say too, for a server that answers before all of it is up."""
    while_ready: Callable[[], AbstractContextManager[None]] = nullcontext
    """A context to hold from when the server is ready until it stops."""

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def log(self) -> Path:
        return home() / "logs" / f"{self.name.lower()}-{self.port}.log"


def ray_head(port: int) -> Service:
    """A Ray head whose jobs run in this folder, with this Python and this environment."""
    tools = str(Path(sys.executable).parent)
    path = os.pathsep.join([tools, *os.get_exec_path()])
    environment = ray_environment() | {
        "PATH": path,
        "PYTHONUNBUFFERED": "1",
        "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
    }
    # A job may run in an uploaded copy of the folder, where relative paths would mean other files.
    if os.environ.get("MLFLOW_TRACKING_URI"):
        environment["MLFLOW_TRACKING_URI"] = tracking_uri()
    if mirror := os.environ.get("COREFSWEEP_MIRROR"):
        environment["COREFSWEEP_MIRROR"] = str(Path(mirror).expanduser().absolute())
    command = [
        *(sys.executable, "-m", agents.__name__, "start", "--head", "--block"),
        *(f"--node-ip-address={HOST}", f"--dashboard-host={HOST}", f"--dashboard-port={port}"),
        *("--port=0", "--disable-usage-stats"),
    ]
    ready_line = "will now block forever"  # Printed once the head's address is on file.
    return Service(
        "Ray", port, "/api/gcs_healthz", command, environment, ready_line, head_announced
    )


def mlflow_server(port: int) -> Service:
    """The MLflow UI over the present store, which is created if it is new."""
    open_store()
    command = [
        *(sys.executable, "-m", "mlflow", "server", f"--host={HOST}", f"--port={port}"),
        *("--workers=1", f"--artifacts-destination={artifact_root()}"),
    ]
    environment = {
        **MLFLOW_ENVIRONMENT,
        # In the environment, where other users cannot read a password in it.
        "MLFLOW_BACKEND_STORE_URI": tracking_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        # The server calls Docker if it finds it.
        "PATH": str(home() / "no-programs"),
    }
    return Service("MLflow", port, "/health", command, environment)


def serve(services: Sequence[Service]) -> None:
    """Run the servers until Ctrl-C or SIGTERM, and then stop them all."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A shell starts a background command with Ctrl-C ignored, and Python would keep to that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(services) as processes:
        for service in services:
            print(f"{service.name + ':':13}{service.url}", flush=True)
        logger.info("ready; Ctrl-C stops")
        while True:
            time.sleep(1)
            for service, process in zip(services, processes, strict=True):
                _check_alive(service, process)


@contextmanager
def running(services: Sequence[Service]) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Start the servers, wait until all answer, and stop them after the block."""
    for service in services:
        _check_free(service)
    with ExitStack() as stack:
        processes = []
        for service in services:
            logger.info("starting %s; its log is %s", service.name, service.log)
            processes.append(_start(service))
            stack.callback(_stop, processes[-1])
        for service, process in zip(services, processes, strict=True):
            _wait_until_ready(service, process)
            stack.enter_context(service.while_ready())
        yield processes


def _check_free(service: Service) -> None:
    try:
        socket.create_server((HOST, service.port)).close()
    except (OSError, OverflowError) as error:
        raise ServiceError(
            f"{service.name} cannot have port {service.port} ({error}); stop what is using it, "
            "or choose another port (see --help)"
        ) from None


def _start(service: Service) -> subprocess.Popen[bytes]:
    make_private_folder(service.log.parent)
    with service.log.open("wb") as log:
        return subprocess.Popen(
            service.command,
            env=os.environ | dict(service.environment),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ask the whole process group to end, and then insist."""
    try:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_STOP_SECONDS)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_until_ready(service: Service, process: subprocess.Popen[bytes]) -> None:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def is_ready() -> bool:
        _check_alive(service, process)
        with suppress(OSError), without_proxy.open(service.url + service.health_path, timeout=5):
            return service.ready_line in service.log.read_text(errors="replace")
        return False

    poll = Retrying(
        retry=retry_if_not_result(bool),
        stop=stop_after_delay(_START_SECONDS),
        wait=wait_fixed(0.25),
    )
    try:
        poll(is_ready)
    except RetryError:
        raise ServiceError(
            f"{service.name} did not answer in {_START_SECONDS} s; see {service.log}"
        ) from None


def _check_alive(service: Service, process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        lines = service.log.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
        raise ServiceError("\n".join([f"{service.name} stopped. {service.log} ends:", *lines]))
