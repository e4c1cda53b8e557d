"""The models in the register, and what is done with each."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Request, Response

from minerisk.register.register import Register
from minerisk.report.pages import render_report
from minerisk.web import what_if
from minerisk.web.demo import Demo, simulated_table
from minerisk.web.figure_files import download_figures
from minerisk.web.responses import (
    FILE_SLOT,
    SITE_SLOT,
    Id,
    Next,
    RegisterDep,
    Uploaded,
    WorkspaceDep,
    download,
    go,
    html,
    language,
    page,
    report_html,
)
from minerisk.web.routes.tables import use_table
from minerisk.web.settings import Text
from minerisk.web.tables.uploads import opened_elsewhere
from minerisk.workflow.treatment.planning import why_untreatable

router = APIRouter()


@router.get("/models")
def list_models(request: Request, register: RegisterDep) -> Response:
    trained = {result.table_id for result in register.results.all()}
    waiting = [table for table in register.tables.all("training") if table.id not in trained]
    return page(request, "models/list", models=register.models.all(), waiting=waiting)


def _opened(register: Register, model_id: int) -> dict[str, Any]:
    return {"stored": register.models.get(model_id), "model": register.models.open(model_id)}


@router.get("/models/{model_id}")
def report_page(request: Request, model_id: Id, workspace: WorkspaceDep) -> Response:
    opened = _opened(workspace.register, model_id)
    if (job := workspace.runner.unseen()) and job.model_id == model_id:
        workspace.runner.mark_seen(job)
    report = report_html(request, "train", model_id, lambda: opened["model"].training)
    return page(request, "models/report", **opened, report=report)


@router.get("/models/{model_id}/model")
def model_file(model_id: Id, register: RegisterDep) -> Response:
    name = register.models.get(model_id).name
    return download(f"{name}.model", register.models.open(model_id).to_bytes())


@router.get("/models/{model_id}/report")
def report_file(request: Request, model_id: Id, register: RegisterDep) -> Response:
    report = render_report(register.models.open(model_id).training, language(request))
    return download(f"{register.models.get(model_id).name}-report.html", report)


@router.get("/models/{model_id}/figures", dependencies=[FILE_SLOT])
def figures_file(request: Request, model_id: Id, register: RegisterDep) -> Response:
    name = register.models.get(model_id).name
    return download_figures(name, register.models.open(model_id).training, language(request))


@router.get("/models/{model_id}/site")
def site_page(request: Request, model_id: Id, register: RegisterDep) -> Response:
    opened = _opened(register, model_id)
    fields = what_if.fields(opened["model"], language(request))
    return page(
        request,
        "models/site",
        **opened,
        fields=fields,
        untreatable=why_untreatable(opened["model"]),
    )


@router.post("/models/{model_id}/site", dependencies=[SITE_SLOT])
def grade_site(
    request: Request, model_id: Id, values: dict[Text, Text], register: RegisterDep
) -> Response:
    model = register.models.open(model_id)
    answer = what_if.answer(model, values, language(request))
    return html(request, "models/answer", training=model.training, answer=answer)


@router.get("/models/{model_id}/{job}")
def file_page(
    request: Request, model_id: Id, job: Literal["grade", "check"], workspace: WorkspaceDep
) -> Response:
    opened, stored = _opened(workspace.register, model_id), workspace.register.results.all(job)
    results = [workspace.runner.current(each) for each in stored if each.model_id == model_id]
    fields = what_if.fields(opened["model"], language(request))
    return page(request, "models/file", **opened, kind=job, fields=fields, results=results)


@router.post("/models/{model_id}/{job}/upload", dependencies=[FILE_SLOT])
def use_file(
    model_id: Id, job: Literal["grade", "check"], upload: Uploaded, workspace: WorkspaceDep
) -> Next:
    if other := opened_elsewhere(upload, workspace):
        return other
    return use_table(workspace.register.tables.add(upload, job, {"model": model_id}).id, workspace)


@router.post("/models/{model_id}/{job}/demo/{demo}", dependencies=[FILE_SLOT])
def use_demo(
    request: Request,
    model_id: Id,
    job: Literal["grade", "check"],
    demo: Demo,
    workspace: WorkspaceDep,
) -> Next:
    upload = simulated_table(demo, language(request), new=job == "grade", later=job == "check")
    return use_file(model_id, job, upload, workspace)


@router.post("/models/{model_id}/name", status_code=204)
def rename_model(
    model_id: Id, name: Annotated[str, Body(embed=True, max_length=120)], register: RegisterDep
) -> None:
    register.models.rename(model_id, name)


@router.delete("/models/{model_id}")
def delete_model(model_id: Id, register: RegisterDep) -> Next:
    register.models.remove(model_id)
    register.app_state.set(f"draft site-{model_id}", None)
    return go("/models")
