"""Grading for other programs."""

import json
from typing import Annotated, TypeAlias

import pandas as pd
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from minerisk.messages import LANGUAGES, InputError
from minerisk.tables.reader import open_table
from minerisk.tables.size_limits import check_shape
from minerisk.utils.text import shown
from minerisk.web.responses import SITE_SLOT, WorkspaceDep
from minerisk.web.settings import MAX_API_ROWS, Text

Cell: TypeAlias = float | int | Text | bool | None
_MAX_CELLS = 1_000_000
# This only describes the token in OpenAPI. SecurityMiddleware checks it, for every route.
_TOKEN = Depends(HTTPBearer(auto_error=False, description="Only if started with --token."))
router = APIRouter(prefix="/api")


class GradeRequest(BaseModel):
    rows: list[dict[Text, Cell]] = Field(
        min_length=1,
        max_length=MAX_API_ROWS,
        description="One object a site, from column name to value. An unknown value is null.",
    )


class GradeResponse(BaseModel):
    rows: list[dict[str, Cell]] = Field(
        description="Each site as sent, with the columns of a graded table."
    )
    cautions: list[str] = Field(description="What concerns the model or all of the rows.")


class ErrorResponse(BaseModel):
    detail: str


async def _body(request: Request) -> bytes:
    return await request.body()


@router.post(
    "/grade",
    dependencies=[_TOKEN, SITE_SLOT],
    response_model=GradeResponse,
    responses={status: {"model": ErrorResponse} for status in (401, 403, 413, 422)},
)
def grade(
    request: Request,
    sites: GradeRequest,
    body: Annotated[bytes, Depends(_body)],
    workspace: WorkspaceDep,
    lang: Annotated[str | None, Query(description=f"One of {', '.join(LANGUAGES)}.")] = None,
) -> Response:
    """Grade sites with the model that the server was started with."""
    if workspace.served is None:
        raise InputError("This server has no model for the API. Start it with --model.")
    json.loads(body, object_pairs_hook=_refuse_repeated_keys)
    check_shape("rows", len(sites.rows), len(set().union(*sites.rows)), _MAX_CELLS)
    if not all(sites.rows):
        raise InputError("A row names no column.")
    table = open_table(pd.DataFrame(sites.rows, dtype=object))
    table.name = "rows"
    graded = workspace.served.assess(table)
    lang = lang or request.app.state.settings.lang or "en"
    frame, cautions = graded.frame(lang), [caution.render(lang) for caution in graded.cautions]
    _refuse_other_spellings(sites.rows, {table.given_headers.get(h, h) for h in graded.inputs})
    columns = frame.columns.tolist()
    rows = [dict(zip(columns, row, strict=True)) for row in frame.to_numpy().tolist()]
    # A reason may be longer than a cell that was sent, so the reply is not validated again.
    reply = GradeResponse.model_construct(rows=rows, cautions=cautions).model_dump_json()
    return Response(reply, media_type="application/json")


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON parsers keep only the last value of a key, which may be the harmless one."""
    seen: dict[str, object] = {}
    for key, value in pairs:
        if key in seen:
            # repr also escapes broken Unicode, which a reply cannot hold.
            name, first, second = (shown(repr(each)) for each in (key, seen[key], value))
            raise InputError(
                "The key {name} is given twice, as {first} and as {second}. Keep one of them.",
                name=name,
                first=first,
                second=second,
            )
        seen[key] = value
    return seen


def _refuse_other_spellings(rows: list[dict[str, Cell]], needed: set[str]) -> None:
    """A name that stands only in the rows that lack a needed column may be that column's."""
    shapes = {frozenset(row) for row in rows}
    for column in sorted(needed & set().union(*shapes)):  # A formula's column may be absent.
        beside = needed.union(*(shape for shape in shapes if column in shape))
        if instead := sorted(set().union(*shapes) - beside):
            raise InputError(
                "Some rows have '{other}' and lack '{column}'. Use the same names in every row.",
                other=instead[0],
                column=column,
            )
