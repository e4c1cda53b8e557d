"""From a model to grades."""

from pathlib import PurePath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response

from minerisk.report.excerpts import most_dangerous
from minerisk.report.pages import render_report
from minerisk.tables.table import ReadOptions
from minerisk.web import what_if
from minerisk.web.demo import Demo, simulated_table
from minerisk.web.forms import ReadForm
from minerisk.web.responses import (
    FILE_SLOT,
    SITE_SLOT,
    Uploaded,
    WorkspaceDep,
    download,
    language,
    page,
)
from minerisk.web.settings import Text
from minerisk.web.workspace import OpenModel, UploadedSites, Workspace
from minerisk.workflow.persistence.load import load

router = APIRouter()


@router.post("/models/upload", dependencies=[FILE_SLOT])
def open_model(upload: Uploaded, workspace: WorkspaceDep) -> dict[str, str]:
    opened = OpenModel(upload.name, load(upload), saved=True)
    return {"next": f"/models/{workspace.models.put(opened, len(upload.data))}"}


@router.get("/models/{key}")
def report_page(request: Request, key: str, workspace: WorkspaceDep) -> Response:
    return page(request, "report", key=key, opened=workspace.model(key))


@router.get("/models/{key}/model")
def model_file(key: str, workspace: WorkspaceDep) -> Response:
    opened = workspace.model(key)
    content = opened.model.to_bytes()
    opened.saved = True
    return download(PurePath(opened.name).stem + ".model", content)


@router.get("/models/{key}/report")
def report_file(request: Request, key: str, workspace: WorkspaceDep) -> Response:
    opened = workspace.model(key)
    report = render_report(opened.model.training, language(request))
    return download(PurePath(opened.name).stem + "-report.html", report)


@router.get("/models/{key}/site")
@router.get("/models/{key}/file")
def form_page(request: Request, key: str, workspace: WorkspaceDep) -> Response:
    opened = workspace.model(key)
    fields = what_if.fields(opened.model, language(request))
    return page(request, PurePath(request.url.path).name, key=key, opened=opened, fields=fields)


@router.post("/models/{key}/site", dependencies=[SITE_SLOT])
def grade_site(
    request: Request, key: str, values: dict[Text, Text], workspace: WorkspaceDep
) -> Response:
    model = workspace.model(key).model
    answer = what_if.answer(model, values, language(request))
    return page(request, "answer", training=model.training, answer=answer)


@router.post("/models/{key}/upload", dependencies=[FILE_SLOT])
def grade_file(
    key: str,
    upload: Uploaded,
    reading: Annotated[ReadForm, Depends()],
    workspace: WorkspaceDep,
) -> dict[str, str]:
    return _grade(UploadedSites(upload, reading.read_options(), key), workspace)


@router.post("/models/{key}/demo/{demo}")
def grade_demo(request: Request, key: str, demo: Demo, workspace: WorkspaceDep) -> dict[str, str]:
    upload = simulated_table(demo, language(request), new=True)
    return _grade(UploadedSites(upload, ReadOptions(), key), workspace)


def _grade(sites: UploadedSites, workspace: Workspace) -> dict[str, str]:
    workspace.graded(sites)  # Now, so that a refusal appears beside the file.
    return {"next": f"/graded/{workspace.new_sites.put(sites, len(sites.upload.data))}"}


@router.get("/graded/{key}", dependencies=[FILE_SLOT])
def graded_page(request: Request, key: str, workspace: WorkspaceDep) -> Response:
    sites = workspace.new_sites.get(key)
    return page(
        request,
        "graded",
        key=sites.model_key,
        opened=workspace.model(sites.model_key),
        graded_key=key,
        result=most_dangerous(workspace.graded(sites), language(request)),
    )


@router.get("/graded/{key}/{kind}", dependencies=[FILE_SLOT])
def graded_file(
    request: Request, key: str, kind: Literal["xlsx", "csv", "html"], workspace: WorkspaceDep
) -> Response:
    sites, lang = workspace.new_sites.get(key), language(request)
    graded = workspace.graded(sites)
    content = render_report(graded, lang) if kind == "html" else graded.to_bytes(f".{kind}", lang)
    return download(f"{PurePath(sites.upload.name).stem}-graded.{kind}", content)
