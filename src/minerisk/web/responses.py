"""What every route needs of a request, and the kinds of reply."""

from collections.abc import AsyncIterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from minerisk.messages import LANGUAGES, Message
from minerisk.report.templating import environment, file_name
from minerisk.tables.table import Upload
from minerisk.web.settings import MAX_UPLOAD_BYTES
from minerisk.web.workspace import Workspace


def language(request: Request) -> str:
    """The reader's choice, else the server's, else the browser's."""
    wishes = (
        request.cookies.get("minerisk-lang"),
        request.app.state.settings.lang,
        request.headers.get("accept-language", "")[:2].lower(),
    )
    return next((lang for lang in wishes if lang in LANGUAGES), "en")


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


def _slot(semaphore: str) -> Any:
    async def held(request: Request) -> AsyncIterator[None]:
        async with getattr(request.app.state, semaphore):
            yield

    return Depends(held)


FILE_SLOT = _slot("file_slots")
"""Makes a route wait its turn, so that only so many whole tables are in memory at once."""
SITE_SLOT = _slot("site_slots")
"""The same for quick work, which must not wait behind a long file."""


async def _upload(request: Request, name: Annotated[str, Query(max_length=255)]) -> Upload:
    return Upload(file_name(name), await request.body())


WorkspaceDep = Annotated[Workspace, Depends(_workspace)]
Uploaded = Annotated[Upload, Depends(_upload)]


def html(request: Request, template: str, **context: object) -> str:
    found = environment(language(request), "minerisk.web").get_template(f"app/{template}.html")
    settings = request.app.state.settings
    return found.render(context, settings=settings, languages=LANGUAGES, limit=MAX_UPLOAD_BYTES)


def page(request: Request, template: str, **context: object) -> HTMLResponse:
    return HTMLResponse(html(request, template, **context))


def error_response(request: Request, status: int, message: Message) -> Response:
    """A page for a browser that asked for one, and otherwise JSON."""
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        template = "sign_in" if status == 401 else "error"
        return HTMLResponse(html(request, template, message=message), status)
    return JSONResponse({"detail": message.render(language(request))}, status)


def download(name: str, content: bytes | str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )
