"""The map, and the mine's plan under it."""

from fastapi import APIRouter, Response

from minerisk.web.responses import FILE_SLOT, Uploaded
from minerisk.web.routes.records.mine import MineDep, SelectionDep

router = APIRouter(prefix="/map")
_DRAWN = {"site", "x", "y", "action_grade", "severity", "level", "direction"}


@router.get("")
def map_page(mine: MineDep, chosen: SelectionDep) -> Response:
    sites = mine.register.map(**chosen.filters)
    drawn = sites.model_dump_json(include=_DRAWN)
    return mine.page("map", sites=sites, drawn=drawn, chosen=chosen)


@router.get("/plan")
def plan_drawing(mine: MineDep) -> Response:
    plan = mine.register.plan()
    drawing = plan.model_dump_json(include={"lines", "labels"}) if plan else "null"
    return Response(drawing, media_type="application/json")


@router.post("/plan/upload", status_code=204, dependencies=[FILE_SLOT])
def upload_plan(mine: MineDep, upload: Uploaded) -> None:
    mine.register.set_plan(upload)


@router.delete("/plan", status_code=204)
def remove_plan(mine: MineDep) -> None:
    mine.register.set_plan(None)


@router.post("/swap", status_code=204)
def swap_axes(mine: MineDep, on: bool) -> None:
    mine.register.configure(swap_xy=on)
