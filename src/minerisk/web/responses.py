"""What every route needs of a request, and the kinds of reply."""

import hashlib
import json
from collections.abc import AsyncIterator, Callable
from datetime import datetime
from functools import cache
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Path, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from jinja2 import Environment
from markupsafe import Markup

from minerisk.messages import LANGUAGES, Message
from minerisk.register.register import Register
from minerisk.report.templating import environment, file_name
from minerisk.tables.table import Upload
from minerisk.web.settings import MAX_UPLOAD_BYTES
from minerisk.web.wording import LABELS, METHOD_TITLES, page_text, remedies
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


async def _register(request: Request) -> Register:
    return (await _workspace(request)).register


WorkspaceDep = Annotated[Workspace, Depends(_workspace)]
RegisterDep = Annotated[Register, Depends(_register)]
Uploaded = Annotated[Upload, Depends(_upload)]
Id = Annotated[int, Path(ge=1, lt=2**63)]
"""An ID in the register, as part of an address."""


Next = dict[str, str]


def go(address: str) -> Next:
    """The reply that sends a page's script on to another page."""
    return {"next": address}


@cache
def templates(lang: str) -> Environment:
    """The app's and the report's templates, which word every message as a page does."""

    def worded(value: object) -> object:
        return page_text(value, lang) if isinstance(value, Message) else value

    found = environment(lang, "minerisk.web")
    found.finalize = worded
    found.filters |= {"text": worded, "moment": _moment, "remedies": remedies}
    found.globals.update(labels=LABELS, languages=LANGUAGES, limit=MAX_UPLOAD_BYTES)
    found.globals.update(method_titles=METHOD_TITLES)
    return found


def _moment(stamp: str) -> str:
    return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M")


def html(request: Request, template: str, **context: object) -> HTMLResponse:
    """A part of a page, or a page that reads nothing from the register."""
    found = templates(language(request)).get_template(f"app/{template}.html")
    return HTMLResponse(found.render(context, settings=request.app.state.settings))


def page(request: Request, template: str, **context: object) -> HTMLResponse:
    """A whole page, with the state of the last job."""
    workspace: Workspace = request.app.state.workspace
    register = workspace.register

    def draft(name: str) -> Markup:
        """The attributes of a form whose typed text is kept."""
        kept = json.dumps(register.app_state.get(f"draft {name}", {}))
        return Markup('data-draft="{}" data-kept="{}" autocomplete="off"').format(name, kept)

    frame = {
        "job": workspace.runner.unseen(),
        "register_path": register.path,
        "register_key": hashlib.sha256(bytes(register.path)).hexdigest()[:12],
        "draft": draft,
    }
    return html(request, template, **frame | context)


def report_html(request: Request, kind: str, key: int, result: Callable[[], object]) -> Markup:
    """The body of a report. Its figures are slow to draw, and it never changes."""
    workspace: Workspace = request.app.state.workspace
    return rendered_report(workspace, language(request), kind, key, result)


def rendered_report(
    workspace: Workspace, lang: str, kind: str, key: int, result: Callable[[], object]
) -> Markup:
    template = templates(lang).get_template(f"report/chapters/{kind}.html")
    return workspace.remembered((kind, key, lang), lambda: Markup(template.render(result=result())))


def error_response(
    request: Request, status: int, message: Message, as_page: bool = False
) -> Response:
    """A page for a browser that asked for one, and otherwise JSON."""
    if as_page or (request.method == "GET" and "text/html" in request.headers.get("accept", "")):
        response = html(request, "sign_in" if status == 401 else "error", message=message)
        response.status_code = status
        return response
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": message.render(language(request))}, status)
    controls = [remedy.control for remedy in remedies(message)]
    detail = page_text(message, language(request))
    return JSONResponse({"detail": detail, "controls": controls}, status)


def download(name: str, content: bytes | str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )
