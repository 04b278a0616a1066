"""Lets a Ray start on a busy machine. Run as a module, it is the `ray` command with that change.

A node gives its agents 15 s to report their ports, and Ray has no setting for that time. So the
ports are chosen and reported for them, and the node starts without waiting.
"""

import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ray_jobs.cluster.loopback import HOST

_AGENTS = "metrics_agent", "metrics_export", "runtime_env_agent", "dashboard_agent_listen"
_PORTS = range(20_000, 32_768)
"""Above those of Ray's workers, and below those that the system hands out unasked."""


@contextmanager
def agents_not_awaited() -> Iterator[None]:
    """A node that starts within the block does not wait for its agents."""
    from ray import _raylet
    from ray._private.node import Node

    start_raylet = Node.start_raylet

    def start(node: Any, *arguments: Any, **options: Any) -> None:
        free = filter(_is_free, random.SystemRandom().sample(_PORTS, len(_PORTS)))
        # A later Ray, with other internals, starts in its own way.
        with suppress(AttributeError, KeyError):
            persist_port = vars(_raylet)["persist_port"]
            for agent, port in zip(_AGENTS, free, strict=False):
                setattr(node._ray_params, f"{agent}_port", port)
                persist_port(node._session_dir, node._node_id, f"{agent}_port", port)
        start_raylet(node, *arguments, **options)

    Node.start_raylet = start
    try:
        yield
    finally:
        Node.start_raylet = start_raylet


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


if __name__ == "__main__":
    from ray.scripts.scripts import main

    with agents_not_awaited():
        main()
