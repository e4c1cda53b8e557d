"""From a model to grades."""

from pathlib import PurePath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response

from minerisk.report.pages import render_report
from minerisk.tables.table import ReadOptions
from minerisk.web import what_if
from minerisk.web.demo import Demo, simulated_table
from minerisk.web.forms import Reading
from minerisk.web.responses import FILE_SLOT, SITE_TURN, Desk, Uploaded, download, language, page
from minerisk.web.settings import Text
from minerisk.web.workspace import NewSites, OpenModel, Workspace
from minerisk.workflow.persistence.load import load

router = APIRouter()


@router.post("/models/upload", dependencies=[FILE_SLOT])
def open_model(upload: Uploaded, desk: Desk) -> dict[str, str]:
    opened = OpenModel(upload.name, load(upload), saved=True)
    return {"next": f"/models/{desk.models.put(opened, len(upload.data))}"}


@router.get("/models/{key}")
def report_page(request: Request, key: str, desk: Desk) -> Response:
    return page(request, "report", key=key, opened=desk.model(key))


@router.get("/models/{key}/model")
def model_file(key: str, desk: Desk) -> Response:
    opened = desk.model(key)
    content = opened.model.to_bytes()
    opened.saved = True
    return download(PurePath(opened.name).stem + ".model", content)


@router.get("/models/{key}/report")
def report_file(request: Request, key: str, desk: Desk) -> Response:
    opened = desk.model(key)
    report = render_report(opened.model.training, language(request))
    return download(PurePath(opened.name).stem + "-report.html", report)


@router.get("/models/{key}/site")
def site_page(request: Request, key: str, desk: Desk) -> Response:
    return _form_page(request, "site", key, desk)


@router.post("/models/{key}/site", dependencies=[SITE_TURN])
def grade_site(request: Request, key: str, values: dict[Text, Text], desk: Desk) -> Response:
    model = desk.model(key).model
    answer = what_if.answer(model, values, language(request))
    return page(request, "answer", training=model.training, answer=answer)


@router.get("/models/{key}/file")
def file_page(request: Request, key: str, desk: Desk) -> Response:
    return _form_page(request, "file", key, desk)


def _form_page(request: Request, template: str, key: str, desk: Workspace) -> Response:
    opened = desk.model(key)
    fields = what_if.fields(opened.model, language(request))
    return page(request, template, key=key, opened=opened, fields=fields)


@router.post("/models/{key}/upload", dependencies=[FILE_SLOT])
def grade_file(
    request: Request, key: str, upload: Uploaded, reading: Annotated[Reading, Depends()], desk: Desk
) -> dict[str, str]:
    return _grade(request, NewSites(upload, reading.read_options(), key), desk)


@router.post("/models/{key}/demo/{demo}")
def grade_demo(request: Request, key: str, demo: Demo, desk: Desk) -> dict[str, str]:
    upload = simulated_table(demo, language(request), new=True)
    return _grade(request, NewSites(upload, ReadOptions(), key), desk)


def _grade(request: Request, sites: NewSites, desk: Workspace) -> dict[str, str]:
    desk.graded(sites, language(request))  # Now, so that a refusal appears beside the file.
    return {"next": f"/graded/{desk.new_sites.put(sites, len(sites.upload.data))}"}


@router.get("/graded/{key}", dependencies=[FILE_SLOT])
def graded_page(request: Request, key: str, desk: Desk) -> Response:
    sites = desk.new_sites.get(key)
    return page(
        request,
        "graded",
        key=sites.model_key,
        opened=desk.model(sites.model_key),
        graded_key=key,
        result=desk.graded(sites, language(request)),
    )


@router.get("/graded/{key}/{kind}", dependencies=[FILE_SLOT])
def graded_file(
    request: Request, key: str, kind: Literal["xlsx", "csv", "html"], desk: Desk
) -> Response:
    sites, lang = desk.new_sites.get(key), language(request)
    graded = desk.graded(sites, lang)
    content = render_report(graded, lang) if kind == "html" else graded.to_bytes(f".{kind}")
    return download(f"{PurePath(sites.upload.name).stem}-graded.{kind}", content)
