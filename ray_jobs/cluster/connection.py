"""Connecting to the cluster at RAY_ADDRESS, or to a Ray of our own."""

import io
import logging
import os
import re
import socket
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout

from ray_jobs.cluster.agents import agents_not_awaited
from ray_jobs.cluster.loopback import HOST, MAPPED_HOST, ray_environment
from ray_jobs.cluster.resources import Node
from ray_jobs.cluster.stopping import sigterm_handler_kept
from ray_jobs.errors import ClusterError

_CONNECT_SECONDS = 20


class _RayWarnings(io.StringIO):
    """Passes text to standard error, less the log and the C++ stack of a node that has ended."""

    def write(self, text: str) -> int:
        sys.stderr.write(text.partition(" Last 20 lines of the Raylet logs")[0])
        return len(text)


def is_local() -> bool:
    """Whether `connected` starts a Ray of its own."""
    return os.environ.get("RAY_ADDRESS", "") in ("", "local") and not _is_connected()


def _is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def connected() -> Iterator[None]:
    """Hold a connection. A Ray started here ends with the block, or with this process.

    A script that has called `ray.init` keeps its own connection.
    """
    if _is_connected():
        yield
        return
    with ExitStack() as stack:
        # Ray prints its warnings to standard output, which is for results.
        stack.enter_context(redirect_stdout(_RayWarnings()))
        if is_local():
            variables = ray_environment()
            private_home = {"HOME": variables.pop("HOME")}
            stack.enter_context(environment(variables))
            with environment(private_home):
                _start_local()
        else:
            _join(os.environ["RAY_ADDRESS"])
        import ray

        stack.callback(ray.shutdown)
        yield


def live_nodes() -> list[Node]:
    """The resources of each node of the connected cluster."""
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def addable_nodes() -> list[Node]:
    """One node of each kind that the autoscaler may add. Ray does not tell a driver these."""
    setting = os.environ.get("COREFSWEEP_AUTOSCALING", "")
    nodes: list[Node] = []
    for kind in filter(str.strip, setting.upper().split(";")):
        amounts = [re.fullmatch(r"\s*(CPU|GPU)\s*=\s*(\d+)\s*", part) for part in kind.split(",")]
        if not all(amounts):
            raise ClusterError(
                f"COREFSWEEP_AUTOSCALING is {setting!r}; write each kind of node as CPU=8,GPU=1, "
                "with ; between kinds"
            )
        nodes.append({amount[1]: float(amount[2]) for amount in amounts if amount})
    return nodes


def possible_nodes() -> list[Node]:
    """The live nodes, and those that the autoscaler may add."""
    return [*live_nodes(), *addable_nodes()]


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set these environment variables while the block runs."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def stay_on_loopback() -> None:
    """Keep Ray on 127.0.0.1, even if it was imported before the environment said so."""
    from ray._private import ray_constants

    ray_constants.ENABLE_RAY_CLUSTER = False


def _start_local() -> None:
    stay_on_loopback()
    try:
        with agents_not_awaited():
            _initialise("local", include_dashboard=False)
    except Exception as error:  # Ray raises a bare Exception when its processes do not come up.
        raise ClusterError(
            f"a local Ray did not start: {error} Its logs are in ray/session_latest, under "
            "RAY_TMPDIR or the temporary folder"
        ) from error


def _join(address: str) -> None:
    if "://" in address:
        raise ClusterError(
            f"RAY_ADDRESS is {address}, but a sweep's driver must run on the cluster: "
            "submit it with `ray job submit`, or give the head's HOST:PORT on one of its nodes"
        )
    from ray.exceptions import RayError

    try:
        _initialise(_head_address(address))
    except (OSError, RayError, ValueError) as error:
        raise ClusterError(
            f"no Ray cluster answers at RAY_ADDRESS={address} ({error}); "
            "start it, or unset RAY_ADDRESS to run on this machine"
        ) from None


def _head_address(address: str) -> str:
    """Check that the head listens, since Ray would go on trying a dead one for many minutes."""
    if address == "auto":
        from ray._private.services import get_ray_address_from_environment

        address = get_ray_address_from_environment(address, None).replace(MAPPED_HOST, HOST)
        if address.startswith(HOST):  # The head of `corefsweep up`, which has no other address.
            stay_on_loopback()
    host, _, port = address.rpartition(":")
    if not port.isdigit() or not host:
        raise ValueError("it should be HOST:PORT, or auto")
    socket.create_connection((host.strip("[]"), int(port)), timeout=_CONNECT_SECONDS).close()
    return address


def _initialise(address: str, **options: object) -> None:
    import ray
    from ray._private import ray_constants

    # Otherwise Ray answers SIGTERM, which `ray job stop` sends, with a dump of the driver's stack.
    ray_constants.RAY_DISABLE_FAILURE_SIGNAL_HANDLER = True
    with warnings.catch_warnings(), sigterm_handler_kept():
        warnings.simplefilter("ignore", FutureWarning)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
