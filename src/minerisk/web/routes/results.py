"""Every training, comparison, grading and check, with how it ended."""

import json
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from minerisk.messages import InputError
from minerisk.report.pages import render_report
from minerisk.web.figure_files import download_figures
from minerisk.web.jobs.figures import KINDS, Result
from minerisk.web.jobs.grading import excerpt_of, graded_again
from minerisk.web.responses import (
    FILE_SLOT,
    Id,
    Next,
    WorkspaceDep,
    download,
    go,
    language,
    page,
    report_html,
)
from minerisk.web.workspace import Workspace
from minerisk.workflow.results.summaries import CheckSummary, CompareSummary

router = APIRouter(prefix="/results")
_PAGE_ROWS = 50


@router.get("")
def list_results(
    request: Request, workspace: WorkspaceDep, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    stored = [each for each in workspace.register.results.all() if each.kind in KINDS]
    end = start + _PAGE_ROWS
    return page(
        request,
        "results/list",
        results=[workspace.runner.current(each) for each in stored[start:end]],
        names=_model_names(workspace),
        newer=max(start - _PAGE_ROWS, 0) if start else None,
        older=end if end < len(stored) else None,
    )


def _model_names(workspace: Workspace) -> dict[int, str]:
    return {model.id: model.name for model in workspace.register.models.all()}


def _result(workspace: Workspace, result_id: int) -> Result:
    return workspace.runner.current(workspace.register.results.get(result_id))


@router.get("/{result_id}")
def result_page(request: Request, result_id: Id, workspace: WorkspaceDep) -> Response:
    result, lang = _result(workspace, result_id), language(request)
    workspace.runner.mark_seen(result)
    kind = result.kind if result.now.state == "done" else None
    shown: dict[str, Any] = {"entry": result, "names": _model_names(workspace), "report": ""}
    if kind == "train" and result.model_id:
        return RedirectResponse(f"/models/{result.model_id}", 303)
    if kind == "compare":
        shown["report"] = report_html(
            request, kind, result_id, lambda: _compared(workspace, result)
        )
    if kind == "grade":
        shown["report"] = report_html(
            request, kind, result_id, lambda: excerpt_of(workspace, result, lang)
        )
    if kind == "check":
        summary = CheckSummary(**json.loads(workspace.register.results.open(result_id)))
        return page(request, "results/check", **shown, summary=summary)
    return page(request, "results/result", **shown)


def _compared(workspace: Workspace, result: Result) -> CompareSummary:
    return CompareSummary(**json.loads(workspace.register.results.open(result.id)))


@router.get("/{result_id}/figures", dependencies=[FILE_SLOT])
def figures_file(request: Request, result_id: Id, workspace: WorkspaceDep) -> Response:
    result = _result(workspace, result_id)
    if (result.kind, result.now.state) != ("compare", "done"):
        raise InputError("There is no such page.")
    stem = PurePath(result.name).stem
    return download_figures(stem, _compared(workspace, result), language(request))


@router.get("/{result_id}/{suffix}", dependencies=[FILE_SLOT])
def result_file(
    request: Request, result_id: Id, suffix: Literal["xlsx", "csv", "html"], workspace: WorkspaceDep
) -> Response:
    result, lang = _result(workspace, result_id), language(request)
    stem = PurePath(result.name).stem
    if (result.kind, result.now.state) == ("compare", "done"):
        return download(
            f"{stem}-comparison.html", render_report(_compared(workspace, result), lang)
        )
    graded = graded_again(workspace, result)
    data = render_report(graded, lang) if suffix == "html" else graded.to_bytes(f".{suffix}", lang)
    return download(f"{stem}-graded.{suffix}", data)


@router.post("/{result_id}/cancel", status_code=204)
def cancel(result_id: Id, workspace: WorkspaceDep) -> None:
    workspace.runner.stop("cancelled", result_id)
    if (result := _result(workspace, result_id)).now.state == "running":
        raise InputError("Another copy of the app is running this. Cancel it there.")
    if result.now.state == "cancelled":
        workspace.runner.mark_seen(result)


@router.post("/{result_id}/seen", status_code=204)
def mark_seen(result_id: Id, workspace: WorkspaceDep) -> None:
    workspace.runner.mark_seen(_result(workspace, result_id))


@router.delete("/{result_id}")
def delete_result(result_id: Id, workspace: WorkspaceDep) -> Next:
    cancel(result_id, workspace)
    workspace.register.results.remove(result_id)
    return go("/results")
