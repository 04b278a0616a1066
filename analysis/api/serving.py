"""Runs an application until Ctrl-C."""

import asyncio
import socket
import time
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from coref.errors import SettingsError

MOST_CONNECTIONS = 256


class _Connection(H11Protocol):
    """At the limit, a new connection takes the place of the one that has been idle longest.

    Uvicorn counts a socket that never finishes a request against its limit, and never closes it.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.idle_since = time.monotonic()
        if len(self.connections) >= MOST_CONNECTIONS:
            every: set[Any] = self.connections
            idle = (each for each in every if each.cycle is None or each.cycle.response_complete)
            if (oldest := min(idle, key=lambda each: each.idle_since)) is not self:
                every.remove(oldest)
                oldest.transport.abort()

    def on_response_complete(self) -> None:
        self.idle_since = time.monotonic()
        super().on_response_complete()


def listen(host: str, port: int) -> socket.socket:
    """A socket that listens at an address. Raises `SettingsError` if it cannot."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise SettingsError(
            f"cannot listen on {host}, port {port} ({error}); choose another with --port"
        ) from None
    # Connections inherit it. Without it, a kept-alive client waits 40 ms for each answer.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    """The URL at which a socket listens."""
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def server(app: ASGIApp) -> uvicorn.Server:
    """A server for the application, which logs no request."""
    config = uvicorn.Config(
        app,
        http=_Connection,
        log_level="warning",
        access_log=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=10,
        ws="none",
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve the application until Ctrl-C."""
    with listener, suppress(KeyboardInterrupt):
        server(app).run([listener])
