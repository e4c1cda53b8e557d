"""Signing in and out, quitting, and what an open page keeps or asks on any address."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Request, Response
from fastapi.responses import RedirectResponse

from minerisk.messages import InputError, say
from minerisk.monitoring.screen import most_urgent
from minerisk.web.responses import RegisterDep, WorkspaceDep, error_response, language
from minerisk.web.security import cookie_name, is_signed_in, is_token, session_cookie
from minerisk.web.settings import Text
from minerisk.web.wording import page_text

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    if is_signed_in(request):
        return RedirectResponse("/", 303)
    return error_response(request, 401, say("This server needs its token."), as_page=True)


@router.post("/sign-in")
def sign_in(request: Request, token: Annotated[str, Body(embed=True, max_length=1000)]) -> Response:
    if not is_token(request, token):
        return error_response(request, 401, say("That is not this server's token."))
    return Response(status_code=204, headers={"Set-Cookie": session_cookie(request)})


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    request.app.state.sessions.close(request.cookies.get(cookie_name(request), ""))
    response = Response(status_code=204)
    response.delete_cookie(cookie_name(request))
    return response


@router.post("/quit", status_code=204)
def quit_app(request: Request, workspace: WorkspaceDep) -> None:
    if not request.app.state.settings.windowed:
        raise InputError("Stop this server from its terminal, with Ctrl-C.")
    workspace.quit.set()


@router.get("/job")
def job_progress(request: Request, workspace: WorkspaceDep) -> dict[str, object]:
    """The last job, and any alarm. Each open page asks, which keeps the windowed app running."""
    lang, alarm = language(request), most_urgent(workspace.control.journal)
    alarms = {"alarm": page_text(alarm, lang)} if alarm else {}
    if (job := workspace.runner.unseen()) is None:
        return {"state": None, **alarms}
    now = job.now
    return {
        **alarms,
        "id": job.id,
        "table": job.table_id,
        "state": now.state,
        "share": now.share,
        "message": page_text(now.message, lang) if now.message else "",
        "warning": page_text(now.warning, lang) if now.warning else "",
    }


@router.post("/drafts/{name}", status_code=204)
def keep_draft(
    name: Annotated[str, Path(max_length=200)],
    fields: dict[Text, Text | bool | tuple[Text, bool]],
    register: RegisterDep,
) -> None:
    """What has been typed into a form that is not yet sent."""
    register.app_state.set(f"draft {name}", fields or None)
