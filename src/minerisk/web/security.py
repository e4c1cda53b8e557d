"""Who may talk to the server, and how much they may send."""

import asyncio
import hmac
import ipaddress
import re
from contextlib import nullcontext
from urllib.parse import unquote

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from minerisk.messages import Message, say
from minerisk.web.responses import error_response, language
from minerisk.web.settings import MAX_JSON_BYTES, MAX_UPLOAD_BYTES

_SESSION_SECONDS = 90 * 24 * 3600
_LARGE_BODY_BYTES = 100_000
_LARGE_BODIES_AT_ONCE = 4
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_token(request: Request, given: str) -> bool:
    """People paste a token with spaces around it, or paste the whole link."""
    token = request.app.state.token.strip().encode()
    typed = (given, unquote(given.partition("?token=")[2]))
    return any(hmac.compare_digest(text.strip().encode(errors="replace"), token) for text in typed)


def is_signed_in(request: Request) -> bool:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    by_header = scheme.lower() == "bearer" and is_token(request, bearer)
    return by_header or _has_session(request) or _came_by_link(request)


def cookie_name(request: Request) -> str:
    """Browsers send a cookie to every port of a host, so each server needs a name of its own."""
    return f"minerisk-session-{request.scope['server'][1]}"


def session_cookie(request: Request) -> str:
    """Sign the browser in, and give the Set-Cookie header's value."""
    cookie = f"{cookie_name(request)}={request.app.state.sessions.open()}"
    return f"{cookie}; Path=/; Max-Age={_SESSION_SECONDS}; HttpOnly; SameSite=Lax"


def _has_session(request: Request) -> bool:
    return bool(request.app.state.sessions.holds(request.cookies.get(cookie_name(request), "")))


def _came_by_link(request: Request) -> bool:
    return request.method == "GET" and is_token(request, request.query_params.get("token", ""))


class SecurityMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        request, headers = Request(scope), dict(_HEADERS)

        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                MutableHeaders(scope=event).update(headers)
            await send(event)

        if rejection := _rejection(request):
            await error_response(request, *rejection)(scope, receive, send_with_headers)
            return
        if _came_by_link(request) and not _has_session(request):
            headers["Set-Cookie"] = await run_in_threadpool(session_cookie, request)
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
    if not (_is_public(request) or is_signed_in(request)):
        return 401, say("This server needs its token.")
    if _stated_length(request) > _cap(request):
        return 413, _too_large(request)
    return None


def _is_public(request: Request) -> bool:
    path = request.scope["path"]
    if path in ("/api/grade", "/openapi.json"):
        return request.app.state.settings.token is None
    return bool(path == "/sign-in" or path.startswith("/static/"))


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
