"""Runs an application until Ctrl-C."""

import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from coref.errors import SettingsError

MOST_CONNECTIONS = 256


def listen(host: str, port: int) -> socket.socket:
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
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def server(app: ASGIApp) -> uvicorn.Server:
    """It logs no request."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=10,
        ws="none",
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket) -> None:
    with listener, suppress(KeyboardInterrupt):
        server(app).run([listener])
