"""Uploaded tables: their choices, and the work that starts from them."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from minerisk.messages import InputError
from minerisk.web.demo import Demo, simulated_table
from minerisk.web.jobs.grading import grade_or_check
from minerisk.web.responses import (
    FILE_SLOT,
    Id,
    Next,
    RegisterDep,
    Uploaded,
    WorkspaceDep,
    download,
    go,
    language,
    page,
)
from minerisk.web.tables.choices import FORMS, GradingForm, ReadForm
from minerisk.web.tables.preview import view_file
from minerisk.web.tables.training_setup import set_up
from minerisk.web.tables.uploads import opened_elsewhere
from minerisk.workflow.methods import METHODS

router = APIRouter(prefix="/tables")
PAGES = dict.fromkeys(("survey", "outcomes"), "/surveys/files/{}")
"""The kinds of table that have a page of their own."""


@router.get("")
def list_tables(request: Request, register: RegisterDep) -> Response:
    return page(request, "tables/list", tables=register.tables.all())


@router.post("/upload", dependencies=[FILE_SLOT])
def upload_table(upload: Uploaded, workspace: WorkspaceDep) -> Next:
    tables = workspace.register.tables
    return opened_elsewhere(upload, workspace) or go(f"/tables/{tables.add(upload).id}")


@router.post("/demo/{demo}")
def demo_table(request: Request, demo: Demo, register: RegisterDep) -> Next:
    upload = simulated_table(demo, language(request))
    return go(f"/tables/{register.tables.add(upload, choices={'preset': demo}).id}")


@router.get("/{table_id}", dependencies=[FILE_SLOT])
def table_page(request: Request, table_id: Id, workspace: WorkspaceDep) -> Response:
    register = workspace.register
    if address := PAGES.get(register.tables.get(table_id).kind):
        return RedirectResponse(address.format(table_id), 303)
    view = view_file(workspace, table_id)
    if isinstance(view.choices, GradingForm):
        return page(request, "tables/grading", view=view, models=register.models.all())
    last = next((each for each in register.results.all() if each.table_id == table_id), None)
    model = next((each for each in register.models.all() if each.table_id == table_id), None)
    return page(
        request,
        "tables/setup",
        view=view,
        setup=set_up(workspace, table_id),
        presets=[preset.name for preset in register.presets.all()],
        learned=register.models.open(model.id).training.directions if model else {},
        methods=METHODS,
        last=last and workspace.runner.current(last),
    )


@router.post("/{table_id}/choices", status_code=204)
def choose(table_id: Id, changes: dict[str, Any], workspace: WorkspaceDep) -> None:
    tables = workspace.register.tables
    with workspace.choosing:
        stored = tables.get(table_id)
        chosen = FORMS.get(stored.kind, ReadForm)(**stored.choices).changed(changes)
        tables.choose(table_id, **chosen.model_dump())


@router.post("/{table_id}/presets/upload")
def choose_new_preset(table_id: Id, upload: Uploaded, workspace: WorkspaceDep) -> Next:
    name = workspace.register.presets.add(upload).name
    choose(table_id, {"preset": name, "grades": []}, workspace)
    return go(f"/tables/{table_id}")


@router.post("/{table_id}/jobs/{job}", status_code=204, dependencies=[FILE_SLOT])
def start_job(table_id: Id, job: Literal["train", "compare"], workspace: WorkspaceDep) -> None:
    workspace.runner.start(job, table_id, set_up(workspace, table_id).options(job))


@router.post("/{table_id}/result", dependencies=[FILE_SLOT])
def use_table(table_id: Id, workspace: WorkspaceDep) -> Next:
    """A refusal leads to the table's page, where its remedy is offered."""
    try:
        return go(f"/results/{grade_or_check(workspace, table_id).id}")
    except InputError as error:
        workspace.register.tables.choose(table_id, refusal=error.message.model_dump())
        return go(f"/tables/{table_id}")


@router.get("/{table_id}/file", dependencies=[FILE_SLOT])
def table_file(table_id: Id, register: RegisterDep) -> Response:
    upload = register.tables.open(table_id)
    return download(upload.name, upload.data)


@router.delete("/{table_id}")
def delete_table(table_id: Id, workspace: WorkspaceDep) -> Next:
    job = workspace.runner.unseen()
    if job and job.now.state == "running" and job.table_id == table_id:
        raise InputError("This table is in training. Cancel the training first.")
    workspace.register.tables.remove(table_id)
    return go("/tables")
