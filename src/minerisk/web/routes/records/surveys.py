"""Adding a file of sites to the register, as a survey or as their outcomes."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from minerisk.messages import InputError
from minerisk.register.entries import Added
from minerisk.register.storage.models import StoredModel
from minerisk.register.surveys.adding import SurveyOptions
from minerisk.register.surveys.columns import survey_columns
from minerisk.register.surveys.reading import place_columns
from minerisk.web.responses import FILE_SLOT, Id, Next, Uploaded, go
from minerisk.web.routes.records.mine import Mine, MineDep
from minerisk.web.tables.choices import ReadForm, SurveyForm
from minerisk.web.tables.preview import shown_rows, view_file
from minerisk.web.tables.uploads import opened_elsewhere

router = APIRouter(prefix="/surveys")
_MOST_REFUSED_ROWS = 20


@router.post("/upload", dependencies=[FILE_SLOT])
def upload_file(
    mine: MineDep, upload: Uploaded, kind: Literal["survey", "outcomes"] = "survey", model: int = 0
) -> Next:
    if other := opened_elsewhere(upload, mine.workspace):
        return other
    if upload.name.casefold().endswith(".dxf"):
        mine.register.set_plan(upload)
        return go("/map")
    stored = mine.register.tables.add(upload, kind, {"model": model})
    return go(f"/surveys/files/{stored.id}")


@router.get("/files/{table_id}", dependencies=[FILE_SLOT])
def file_page(mine: MineDep, table_id: Id) -> Response:
    register, stored = mine.register, mine.register.tables.get(table_id)
    form = _form(mine, table_id)
    if form.added:
        moved = register.changes(limit=0).counts
        return mine.page("added", stored=stored, added=form.added, moved=moved)
    view, model = view_file(mine.workspace, table_id), mine.model(form.model)
    shown: dict[str, Any] = {"view": view, "model": model, "found": None, "refusals": []}
    if model and not view.refusal:
        table, options = mine.workspace.table(table_id), _options(mine, table_id, form, model)
        found = survey_columns(table, register.models.open(model.id), register.settings, options)
        shown["found"] = found
        shown["refusals"] = [
            (message, shown_rows(table, rows[:_MOST_REFUSED_ROWS]), len(rows))
            for message, rows in found.refusals
        ]
    return mine.page("file", **shown)


@router.post("/files/{table_id}", status_code=204, dependencies=[FILE_SLOT])
def add_file(mine: MineDep, table_id: Id) -> None:
    """The file's page then shows what was added, or the refusal with its remedy."""
    tables, form = mine.register.tables, _form(mine, table_id)
    if form.added:
        return
    try:
        tables.choose(table_id, added=_add(mine, table_id, form).model_dump(), refusal=None)
    except InputError as error:
        tables.choose(table_id, refusal=error.message.model_dump())


@router.post("/files/{table_id}/train")
def train_on_file(mine: MineDep, table_id: Id) -> Next:
    tables = mine.register.tables
    choices = _form(mine, table_id).model_dump(include={*ReadForm.model_fields})
    return go(f"/tables/{tables.add(tables.open(table_id), choices=choices).id}")


@router.delete("/files/{table_id}", status_code=204)
def delete_file(mine: MineDep, table_id: Id) -> None:
    _form(mine, table_id)
    mine.register.tables.remove(table_id)


@router.delete("/{survey_id}", status_code=204)
def withdraw(mine: MineDep, survey_id: Id) -> None:
    mine.register.withdraw(survey_id)


def _form(mine: Mine, table_id: int) -> SurveyForm:
    stored = mine.register.tables.get(table_id)
    if stored.kind not in ("survey", "outcomes"):
        raise InputError("There is no such page.")
    return SurveyForm(**stored.choices)


def _options(mine: Mine, table_id: int, form: SurveyForm, model: StoredModel) -> SurveyOptions:
    level, consequence, x, y = (
        header.strip() if header else None
        for header in (form.level, form.consequence, form.x, form.y)
    )
    if "" in (x, y):
        x = y = ""
    elif bool(x) != bool(y):  # The other stays as the page shows it.
        found = place_columns(mine.workspace.table(table_id), mine.register.settings, (), [])
        x, y = x or found["x"], y or found["y"]
    names = [*filter(None, (form.within, form.site))] if form.site else None
    date, similar = form.day or form.date or None, form.similar_ids or None
    return SurveyOptions(names, date, level, consequence, similar, not model.in_use, x, y)


def _add(mine: Mine, table_id: int, form: SurveyForm) -> Added:
    register, table = mine.register, mine.register.tables.open(table_id)
    model = mine.model(form.model) or register.models.get()
    options = vars(_options(mine, table_id, form, model)).copy()
    reading = vars(form.read_options())
    if register.tables.get(table_id).kind == "outcomes":
        count = register.add_outcomes(
            table, form.target or None, id=options["id"], date=options["date"], **reading
        )
        return Added(survey=None, added=count, notes=[], cautions=[])
    named = model.id if options.pop("model_named") else None
    return register.add(table, named, **options, **reading)
