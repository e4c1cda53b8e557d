"""The control room's screen, its setup and its journal. The demo has the same, under /demo."""

import os
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field

from minerisk.messages import InputError, Message, say
from minerisk.monitoring.control import Control
from minerisk.monitoring.demo import NAMES, SPEED
from minerisk.monitoring.journal import MAX_NAME, Entry, Journal
from minerisk.monitoring.room import AnyModel, Room
from minerisk.monitoring.screen import STATES, Screen, subject, title
from minerisk.tables.export.writer import table_bytes
from minerisk.web.responses import (
    FILE_SLOT,
    Next,
    Uploaded,
    WorkspaceDep,
    download,
    go,
    language,
    page,
)
from minerisk.web.settings import Text
from minerisk.web.wording import page_text
from minerisk.workflow.feeds.mqtt import Address
from minerisk.workflow.feeds.sources import is_address
from minerisk.workflow.persistence.load import load
from minerisk.workflow.presets.built_in import BUILT_IN

router = APIRouter(prefix="/control")
_LOG_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".dat")
_PAGE_ROWS = 100
_COLUMNS = {
    "raised": say("Raised"),
    "subject": say("Sensor"),
    "title": say("Alarm"),
    "text": say("Cause"),
    "over": say("Over"),
    "acknowledged": say("Acknowledged"),
    "by": say("Acknowledged by"),
    "source": say("Feed"),
}


class Choices(BaseModel, extra="allow"):
    """The other fields are tick boxes, named "kept KEY" or "stored ID"."""

    feed: Text = ""
    user: Text = ""
    password: Text = Field(default="", repr=False)
    preset: Text = ""
    publish: Text = ""
    encoding: Text = ""
    decimal: Text = ""


def _is_demo(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/control/demo"))


def _chosen(request: Request, control: Control) -> tuple[Room | None, Journal]:
    if not _is_demo(request):
        return control.room, control.journal
    if (demo := control.demo) is None:
        raise InputError("The simulated longwall is not playing.")
    return demo.room, demo.journal


@router.get("")
@router.get("/demo")
def screen(request: Request, workspace: WorkspaceDep) -> Response:
    control, is_demo = workspace.control, _is_demo(request)
    is_idle = control.room is None and not control.journal.active()
    if control.demo is None if is_demo else is_idle:
        return RedirectResponse("/control/setup", 303)
    room, _ = _chosen(request, control)
    shown = {"is_demo": is_demo, "speed": SPEED, "states": STATES, "longest_name": MAX_NAME}
    return page(request, "control/screen", room=room, **shown)


@router.get("/state")
@router.get("/demo/state")
def state(request: Request, workspace: WorkspaceDep, run: str = "", since: int = -1) -> Response:
    control, lang, is_demo = workspace.control, language(request), _is_demo(request)
    room, journal = _chosen(request, control)
    problems = [control.problem, publisher.trouble if (publisher := control.publisher) else None]
    if is_demo:
        is_needed = any(not entry.acknowledged for entry in control.journal.active())
        problems = [say("The mine's own control room has alarms.")] * is_needed
    view = Screen(room, journal, lambda text: page_text(text, lang), NAMES if is_demo else {})
    return JSONResponse(view.state(run, since, *problems))


@router.post("/acknowledge", status_code=204)
@router.post("/demo/acknowledge", status_code=204)
def acknowledge(
    request: Request,
    workspace: WorkspaceDep,
    ids: Annotated[list[str], Body()],
    by: Annotated[Text, Body()],
) -> None:
    _, journal = _chosen(request, workspace.control)
    journal.acknowledge(ids, by)


def _rows(request: Request, control: Control, offset: int, limit: int | None) -> list[Any]:
    _, journal = _chosen(request, control)
    journal.flush()
    rows, lang = [], language(request)
    for entry in map(Entry.of, journal.register.alarms.journal(offset=offset, limit=limit)):
        said = {
            "subject": subject(entry, NAMES if _is_demo(request) else {}),
            "title": title(entry),
        }
        cells = [said.get(name) or getattr(entry, name) for name in _COLUMNS]
        rows.append([_cell(cell, lang) for cell in cells])
    return rows


def _cell(value: Any, lang: str) -> str:
    if isinstance(value, Message):
        return page_text(value, lang)
    return (
        value or "" if isinstance(value, str | None) else f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    )


@router.get("/journal")
@router.get("/demo/journal")
def journal_page(
    request: Request, workspace: WorkspaceDep, offset: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    rows = _rows(request, workspace.control, offset, _PAGE_ROWS + 1)
    return page(
        request,
        "control/journal",
        is_demo=_is_demo(request),
        headers=_COLUMNS.values(),
        rows=rows[:_PAGE_ROWS],
        newer=max(0, offset - _PAGE_ROWS) if offset else None,
        older=offset + _PAGE_ROWS if len(rows) > _PAGE_ROWS else None,
    )


@router.get("/journal.xlsx", dependencies=[FILE_SLOT])
def journal_file(request: Request, workspace: WorkspaceDep) -> Response:
    headers = [header.render(language(request)) for header in _COLUMNS.values()]
    frame = pd.DataFrame(_rows(request, workspace.control, 0, None), columns=headers)
    return download("alarms.xlsx", table_bytes(frame, ".xlsx"))


@router.get("/setup")
def setup_page(request: Request, workspace: WorkspaceDep) -> Response:
    control, register = workspace.control, workspace.register
    names = [*(own.name for own in register.presets.all()), *BUILT_IN]
    kept = control.models
    return page(
        request,
        "control/setup",
        setup=control.setup,
        added=request.query_params.get("added"),
        is_running=control.room is not None or control.problem is not None,
        kept=kept,
        stored=[own for own in register.models.all() if own.sha256 not in kept],
        presets=[name for name in names if workspace.preset(name).limits],
    )


@router.post("/start")
def start(choices: Choices, workspace: WorkspaceDep) -> Next:
    control, setup = workspace.control, workspace.control.setup
    models: list[AnyModel] = []
    for name, is_ticked in (choices.model_extra or {}).items():
        kind, _, key = name.partition(" ")
        if is_ticked and kind == "kept":
            models.append(control.open_model(key))
        elif is_ticked and kind == "stored" and key.isdecimal():
            models.append(workspace.register.models.open(int(key)))
    if choices.preset == "last" and setup:
        preset = setup.preset
    else:
        preset = workspace.preset(choices.preset[1:]) if choices.preset else None
    feed = choices.feed.strip().strip('"')  # Windows' "Copy as path" adds quotation marks.
    log = _address(feed, choices) if is_address(feed) else _log_file(feed)
    publish = Address.parse(choices.publish) if choices.publish.strip() else None
    if publish and not isinstance(log, Address):
        publish = _address(choices.publish, choices)
    control.start(log, models, preset, publish, choices.encoding or None, choices.decimal or None)
    return go("/control")


def _address(text: str, choices: Choices) -> Address:
    address = Address.parse(text)
    user, password = address.user or choices.user.strip(), address.password or choices.password
    return Address(address.host, address.port, address.topic, address.uses_tls, user, password)


def _log_file(text: str) -> str:
    """A page may name only a log, and no other file or device of this computer."""
    path = Path(text)
    if not (path.is_absolute() and path.suffix.lower() in _LOG_SUFFIXES):
        raise InputError(
            "Give the whole path of a log that ends in {endings}, or an MQTT address.",
            endings=", ".join(_LOG_SUFFIXES),
        )
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long.)
        raise InputError("The computer that runs minerisk has no file {path}.", path=path)
    return text


@router.post("/stop")
def stop(workspace: WorkspaceDep) -> Next:
    workspace.control.stop()
    return go("/control")


@router.post("/models/upload", dependencies=[FILE_SLOT])
def upload_model(upload: Uploaded, workspace: WorkspaceDep) -> Next:
    return go(f"/control/setup?added={workspace.control.keep_model(load(upload))}")


@router.delete("/models/{key}", status_code=204)
def delete_model(key: str, workspace: WorkspaceDep) -> None:
    workspace.control.remove_model(key)


@router.post("/demo/start")
def start_demo(workspace: WorkspaceDep) -> Next:
    workspace.control.play_demo()
    return go("/control/demo")


@router.post("/demo/stop")
def stop_demo(workspace: WorkspaceDep) -> Next:
    workspace.control.stop_demo()
    return go("/control/setup")
