"""What a request must pass before a route sees it."""

import asyncio
import hmac
from collections.abc import Collection

from fastapi.security import HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
"""The hosts under which a server with no token answers."""
MOST_BODIES = 16
"""Requests with a body that are held at once."""
BODY_SECONDS = 30

_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
# Swagger UI starts from an inline script, and styles its elements inline.
_DOCS_POLICY = _POLICY.replace("'self';", "'self' 'unsafe-inline';", 1)


def overloaded() -> HTTPException:
    """The 503 of a server that has too much to do."""
    return HTTPException(503, "the server is busy; try again shortly", {"Retry-After": "5"})


class Guards:
    """Middleware that limits bodies, sets security headers, and checks who is calling.

    With a token, paths under `protected` need it. With none, the server is for this machine alone.
    A page from elsewhere can still make the user's browser call it, so a request must then name a
    loopback host and come from the server's own origin.
    """

    def __init__(
        self,
        app: ASGIApp,
        max_body_bytes: int,
        token: str | None = None,
        protected: Collection[str] = ("/",),
    ) -> None:
        self._app, self._limit = app, max_body_bytes
        self._token, self._protected = token, tuple(protected)
        self._bodies = 0
        self._by_host = TrustedHostMiddleware(self._guarded, ["*"] if token else LOOPBACK)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._by_host(scope, receive, send)

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = _DOCS_POLICY if scope["path"] == "/docs" else _POLICY
                MutableHeaders(scope=message).update(
                    {
                        "Content-Security-Policy": policy,
                        "X-Content-Type-Options": "nosniff",
                        "Cache-Control": "no-store",
                    }
                )
            await send(message)

        has_body = scope["method"] not in ("GET", "HEAD")
        self._bodies += has_body
        try:
            if not self._token:
                _check_origin(Request(scope))
            elif scope["path"].startswith(self._protected):
                await _check_token(Request(scope), self._token)
            if has_body:
                receive = await self._buffered(scope, receive)
            await self._app(scope, receive, send_with_policy)
        except HTTPException as error:
            refusal = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
            await refusal(scope, receive, send_with_policy)
        finally:
            self._bodies -= has_body

    async def _buffered(self, scope: Scope, receive: Receive) -> Receive:
        """Read the whole body within the limits, and return a `receive` that replays it."""
        too_large = HTTPException(413, f"the body is over the limit of {self._limit:,} bytes")
        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and int(declared) > self._limit:
            raise too_large
        if self._bodies > MOST_BODIES:
            raise overloaded()
        body = bytearray()
        message: Message = {"more_body": True}
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while message.get("more_body"):
                    message = await receive()
                    body += message.get("body", b"")
                    if len(body) > self._limit:
                        raise too_large
        except TimeoutError:
            raise HTTPException(408, f"the body did not arrive in {BODY_SECONDS} s") from None
        if message.get("type") != "http.request":
            raise HTTPException(400, "the body was cut short")
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay


async def _check_token(request: Request, token: str) -> None:
    given = await HTTPBearer(auto_error=False)(request)
    if not (given and hmac.compare_digest(given.credentials.encode("latin-1"), token.encode())):
        challenge = {"WWW-Authenticate": "Bearer"}
        raise HTTPException(401, "send the server's token as `Authorization: Bearer`", challenge)


def _check_origin(request: Request) -> None:
    """Refuse what another site's page sends, unless the user followed a link."""
    headers, own = request.headers, f"http://{request.headers['host']}"
    is_a_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if headers.get("origin", own) != own or (is_foreign and not is_a_link):
        raise HTTPException(403, "requests from other origins are refused")
