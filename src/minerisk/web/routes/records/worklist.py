"""The worklist, the changes, and the files in which the register is handed over."""

import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response
from fastapi.responses import HTMLResponse

from minerisk.register.storage.documents import StoredTable
from minerisk.tables.schema.factors import Factor
from minerisk.web.responses import FILE_SLOT, download
from minerisk.web.routes.records.mine import Mine, MineDep, SelectionDep
from minerisk.web.settings import Text
from minerisk.workflow.model import Model
from minerisk.workflow.treatment.planning import why_untreatable

router = APIRouter()


@router.get("/")
def worklist_page(
    mine: MineDep, chosen: SelectionDep, model: int = 0, treated: bool = False
) -> Response:
    """``model`` is for the first survey. Treatments are slow, so the page asks for them later."""
    register = mine.register
    worklist = register.worklist(
        **chosen.filters, **chosen.window, lang=mine.lang, treatments=treated
    )
    if worklist.date is None:
        past, first = register.tables.all("training"), mine.model(model)
        return mine.page("empty", past=past, waiting=_waiting(mine), model=first)
    in_use, ticked = register.models.open(), _changes_by_factor(mine)
    changeable, named = _changeable(in_use), in_use.preset and in_use.preset.treatments
    return mine.page(
        "worklist",
        worklist=worklist,
        chosen=chosen,
        moved=register.changes(limit=0).counts,
        changeable=changeable,
        ticked=ticked,
        pending=not treated and bool(changeable and (ticked or named)),
    )


def _changeable(model: Model) -> list[Factor]:
    """The factors that a treatment could change, since danger moves one way along each."""
    if why_untreatable(model):
        return []
    signs = model.grader.signs
    return [f for f, sign in zip(model.factors, signs, strict=True) if sign and not f.formula]


def _changes_by_factor(mine: Mine) -> dict[str, str]:
    return {change.partition("=")[0].strip(): change for change in mine.register.settings.change}


@router.post("/changeable", status_code=204)
def choose_changeable(mine: MineDep, ticks: dict[Text, bool]) -> None:
    """A factor that stays ticked keeps any bounds that it was given on the command line."""
    earlier = _changes_by_factor(mine)
    mine.register.configure(change=[earlier.get(name, name) for name in ticks if ticks[name]])


@router.get("/changes")
def changes_page(mine: MineDep, chosen: SelectionDep) -> Response:
    chosen.grade = ""
    return mine.page(
        "changes",
        changes=mine.register.changes(**chosen.filters, **chosen.window),
        chosen=chosen,
        names=mine.factor_names(),
    )


@router.get("/surveys")
def surveys_page(mine: MineDep) -> Response:
    return mine.page("surveys", waiting=_waiting(mine))


def _waiting(mine: Mine) -> list[StoredTable]:
    return [file for file in mine.register.tables.all("survey") if not file.choices.get("added")]


@router.post("/mine", status_code=204)
def name_mine(mine: MineDep, name: Annotated[str, Body(embed=True, max_length=120)]) -> None:
    mine.register.configure(mine=name.strip())


@router.get("/print", dependencies=[FILE_SLOT])
def printable_page(mine: MineDep, chosen: SelectionDep) -> Response:
    return HTMLResponse(mine.register.to_bytes(".html", **chosen.filters, lang=mine.lang))


@router.get("/export/{what}.{suffix}", dependencies=[FILE_SLOT])
def exported_file(
    mine: MineDep, chosen: SelectionDep, what: Literal["worklist", "changes", "all"], suffix: str
) -> Response:
    content = mine.register.to_bytes(f".{suffix}", what, **chosen.filters, lang=mine.lang)
    name = "register" if what == "all" else what
    return download(_file_name(mine, f"{name}-part" if chosen.filters else name, suffix), content)


@router.get("/backup", dependencies=[FILE_SLOT])
def backup_file(mine: MineDep) -> Response:
    with TemporaryDirectory() as folder:
        mine.register.backup(copy := Path(folder, "backup.db"))
        return download(_file_name(mine, "register", "db"), copy.read_bytes())


def _file_name(mine: Mine, what: str, suffix: str) -> str:
    simulated = any(model.in_use and model.simulated for model in mine.register.models.all())
    return f"{'simulated-' * simulated}{what}-{datetime.date.today()}.{suffix}"
