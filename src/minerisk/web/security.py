"""Who may talk to the server, and how much they may send."""

import asyncio
import hmac
import ipaddress
import re
from contextlib import nullcontext

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from minerisk.messages import Message, say
from minerisk.web.responses import error_response, language
from minerisk.web.settings import MAX_JSON_BYTES, MAX_UPLOAD_BYTES

SESSION_COOKIE = "minerisk-session"
_LARGE_BODY_BYTES = 100_000
_LARGE_BODIES_AT_ONCE = 4
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


class SecurityMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                MutableHeaders(scope=event).update(_HEADERS)
            await send(event)

        request = Request(scope)
        if rejection := _rejection(request):
            await error_response(request, *rejection)(scope, receive, send_with_headers)
            return
        request.app.state.workspace.visited.set()
        async with self._large_bodies if _may_be_large(request) else nullcontext():
            await self.app(scope, _capped(request, receive), send_with_headers)


def _rejection(request: Request) -> tuple[int, Message] | None:
    host, token = request.headers.get("host", "").lower(), request.app.state.settings.token
    # Another site can point its own name at this computer. A token defeats that by itself.
    if token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
        return 403, say("This server answers only to the names 127.0.0.1 and localhost.")
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return 403, say("This server does not answer other sites' pages.")
    if token is not None and not _is_authorised(request, token):
        return 401, say("This server needs its token.")
    if _stated_length(request) > _cap(request):
        return 413, _too_large(request)
    return None


def _is_authorised(request: Request, token: str) -> bool:
    return (
        request.scope["path"] == "/sign-in"
        or request.scope["path"].startswith("/static/")
        or matches(request.headers.get("authorization", ""), f"Bearer {token}")
        or matches(request.cookies.get(SESSION_COOKIE, ""), request.app.state.session)
    )


def _stated_length(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


def _may_be_large(request: Request) -> bool:
    return _stated_length(request) > _LARGE_BODY_BYTES or "transfer-encoding" in request.headers


def _cap(request: Request) -> int:
    return MAX_UPLOAD_BYTES if request.scope["path"].endswith("/upload") else MAX_JSON_BYTES


def _too_large(request: Request) -> Message:
    return say(
        "This is larger than the app's limit of {limit} MB. The command line takes larger files.",
        limit=_cap(request) // 1_000_000,
    )


def _capped(request: Request, receive: Receive) -> Receive:
    """Count a body as it comes, since a chunked one states no length."""
    left = _cap(request)

    async def counting() -> Event:
        nonlocal left
        event = await receive()
        left -= len(event.get("body", b""))
        if left < 0:
            raise HTTPException(413, _too_large(request).render(language(request)))
        return event

    return counting
