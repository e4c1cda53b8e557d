"""The application: its routes, its security checks, and how errors are told."""

import asyncio
import mimetypes
import secrets
from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from minerisk.messages import InputError, say
from minerisk.web.responses import WorkspaceDep, error_response, page
from minerisk.web.routes import api, grading, training
from minerisk.web.security import SESSION_COOKIE, SecurityMiddleware, matches
from minerisk.web.settings import Settings
from minerisk.web.workspace import NotFound, Workspace

_AT_ONCE = 2
router = APIRouter()


def create_app(settings: Settings, workspace: Workspace) -> FastAPI:
    # FastAPI's pages of documentation load their scripts from the internet.
    app = FastAPI(title="minerisk", version=version("minerisk"), docs_url=None, redoc_url=None)
    app.state.settings, app.state.workspace = settings, workspace
    app.state.session = secrets.token_urlsafe()
    app.state.file_slots = asyncio.Semaphore(_AT_ONCE)
    app.state.site_slots = asyncio.Semaphore(_AT_ONCE)
    app.add_middleware(SecurityMiddleware)
    app.include_router(api.router)
    for pages in (router, training.router, grading.router):
        app.include_router(pages, include_in_schema=False)
    # Windows' registry may call these plain text, which browsers refuse to use.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(packages=[("minerisk.web", "static")]))
    for kind in (InputError, RequestValidationError, 404, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, InputError):
        return error_response(request, 404 if isinstance(error, NotFound) else 422, error.message)
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        return error_response(request, 422, say("Send the header Content-Type: application/json."))
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        place = ascii(".".join(map(str, fault["loc"][:4])))
        message = say(
            "The request is not valid at {place}: {cause}.", place=place, cause=fault["msg"]
        )
        return error_response(request, 422, message)
    if getattr(error, "status_code", None) == 404:
        return error_response(request, 404, say("There is no such page."))
    message = say("minerisk failed through a fault of its own: {name}.", name=type(error).__name__)
    return error_response(request, 500, message)


@router.get("/")
def home(request: Request, workspace: WorkspaceDep) -> Response:
    run = workspace.trainer.run if workspace.trainer.busy else None
    return page(request, "home", models=workspace.open_models(), run=run)


@router.post("/sign-in")
def sign_in(request: Request, token: Annotated[str, Body(embed=True, max_length=1000)]) -> Response:
    if not matches(token, request.app.state.settings.token or ""):
        return error_response(request, 401, say("That is not this server's token."))
    response = Response(status_code=204)
    response.set_cookie(SESSION_COOKIE, request.app.state.session, httponly=True, samesite="strict")
    return response


@router.post("/presence", status_code=204)
def presence() -> None:
    """An open page calls this now and then, which keeps the windowed app running."""


@router.post("/quit", status_code=204)
def quit_app(request: Request, workspace: WorkspaceDep) -> None:
    if not request.app.state.settings.windowed:
        raise InputError("Stop this server from its terminal, with Ctrl-C.")
    workspace.quit.set()
