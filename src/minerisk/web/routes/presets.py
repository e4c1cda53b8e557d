"""The built-in presets, and the user's own."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from minerisk.messages import InputError
from minerisk.web.responses import (
    Next,
    RegisterDep,
    Uploaded,
    WorkspaceDep,
    download,
    go,
    language,
    page,
)
from minerisk.web.tables.uploads import opened_elsewhere
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.presets.export import template_bytes
from minerisk.workflow.presets.preset import preset_text

router = APIRouter(prefix="/presets")


@router.get("")
def list_presets(request: Request, workspace: WorkspaceDep) -> Response:
    saved = {own.name: own.saved for own in workspace.register.presets.all()}
    presets = {name: workspace.preset(name) for name in (*saved, *BUILT_IN)}
    return page(request, "presets", presets=presets, saved=saved)


@router.post("/upload")
def upload_preset(upload: Uploaded, workspace: WorkspaceDep) -> Next:
    if other := opened_elsewhere(upload, workspace):
        return other
    if upload.name.casefold().endswith((".xlsx", ".xls", ".ods", ".csv")):
        raise InputError(
            "{name} is a table, not a preset. To train on it, drop it on the page “Tables”.",
            name=upload.name,
        )
    workspace.register.presets.add(upload)
    return go("/presets")


@router.get("/{suffix}")
def preset_file(
    request: Request, suffix: Literal["toml", "xlsx"], name: str, workspace: WorkspaceDep
) -> Response:
    preset = workspace.preset(name)
    if suffix == "xlsx":
        return download(f"{name}.xlsx", template_bytes(preset, language(request)))
    texts = {own.name: own.text for own in workspace.register.presets.all()}
    return download(f"{name}.toml", preset_text(name) if name in BUILT_IN else texts[name])


@router.delete("", status_code=204)
def delete_preset(name: str, register: RegisterDep) -> None:
    register.presets.remove(name)
