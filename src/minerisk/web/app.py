"""The application: its routes, its security checks, and how errors are told."""

import asyncio
import mimetypes
import secrets
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from minerisk.messages import InputError, say
from minerisk.web.responses import error_response
from minerisk.web.routes import (
    api,
    control,
    models,
    presets,
    records,
    results,
    session,
    tables,
    treatments,
)
from minerisk.web.security import SecurityMiddleware
from minerisk.web.sessions import Sessions
from minerisk.web.settings import Settings
from minerisk.web.workspace import Workspace

_AT_ONCE = 2


def create_app(settings: Settings, workspace: Workspace) -> FastAPI:
    # FastAPI's pages of documentation load their scripts from the internet.
    app = FastAPI(title="minerisk", version=version("minerisk"), docs_url=None, redoc_url=None)
    app.state.settings, app.state.workspace = settings, workspace
    app.state.token = settings.token or secrets.token_hex(24)
    app.state.sessions = Sessions(workspace.register, settings.token)
    app.state.file_slots = asyncio.Semaphore(_AT_ONCE)
    app.state.site_slots = asyncio.Semaphore(_AT_ONCE)
    app.add_middleware(SecurityMiddleware)
    app.include_router(api.router)
    for pages in (session, records, tables, models, results, presets, treatments, control):
        app.include_router(pages.router, include_in_schema=False)
    # Windows' registry may call these plain text, which browsers refuse to use.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static/bokeh", StaticFiles(packages=[("bokeh", "server/static/js")]))
    app.mount("/static", StaticFiles(packages=[("minerisk.web", "static")]))
    for kind in (InputError, RequestValidationError, 404, 405, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, InputError):
        return error_response(request, 404 if request.method == "GET" else 422, error.message)
    if isinstance(error, RequestValidationError) and error.errors()[0]["loc"][0] == "path":
        return error_response(request, 404, say("There is no such page."))
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        return error_response(request, 422, say("Send the header Content-Type: application/json."))
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        place = ascii(".".join(map(str, fault["loc"][:4])))
        message = say(
            "The request is not valid at {place}: {cause}.", place=place, cause=fault["msg"]
        )
        return error_response(request, 422, message)
    if (status := getattr(error, "status_code", None)) in (404, 405):
        return error_response(request, status, say("There is no such page."))
    message = say("minerisk failed through a fault of its own: {name}.", name=type(error).__name__)
    return error_response(request, 500, message)
