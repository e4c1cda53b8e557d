"""From outcomes to a better model: checking, training again, and adopting."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from minerisk.messages import InputError
from minerisk.register.outcomes import NoOutcomes
from minerisk.tables.table import Upload
from minerisk.web.responses import FILE_SLOT, Id, Next, Uploaded, go
from minerisk.web.routes.records.mine import Mine, MineDep, SelectionDep

router = APIRouter()


@router.get("/outcomes")
def outcomes_page(mine: MineDep, chosen: SelectionDep, model: str = "") -> Response:
    try:
        summary = mine.register.check(model or None)
    except NoOutcomes:
        summary = None
    return mine.page("outcomes", summary=summary, asked=model, chosen=chosen)


@router.post("/retrain", dependencies=[FILE_SLOT])
def retrain(mine: MineDep) -> Next:
    if mine.base:  # The simulated mine is small, and has no list of results.
        return go(f"{mine.base}/adopt/{mine.register.retrain().id}")
    return _start_training(mine, mine.register.models.get().table_id, None)


@router.post("/retrain/upload", dependencies=[FILE_SLOT])
def retrain_on_table(mine: MineDep, upload: Uploaded) -> Next:
    """For a model that came as a file, without the past sites that it learned from."""
    tables = mine.register.tables
    table_id = tables.add(upload).id
    try:
        return _start_training(mine, table_id, upload)
    except InputError:
        tables.remove(table_id)
        raise


def _start_training(mine: Mine, table_id: int | None, past: Upload | None) -> Next:
    if table_id is None or mine.base:
        raise InputError("Name the table of past sites that the model learned from.")
    frame, options = mine.register.training_inputs(past)
    mine.workspace.runner.start("train", table_id, options, frame)
    job = mine.workspace.runner.unseen()
    return go(f"/results/{job.id}" if job else "/models")


@router.get("/adopt/{model_id}", dependencies=[FILE_SLOT])
def adoption_page(mine: MineDep, model_id: Id, chosen: SelectionDep) -> Response:
    register = mine.register
    if not register.surveys():
        return RedirectResponse(f"/?model={model_id}", 303)
    stored, adoption, refusal = register.models.get(model_id), None, None
    surveys = tuple((survey.id, survey.withdrawn) for survey in register.surveys())
    key = "adoption", mine.base, model_id, register.settings.model_id, surveys
    try:
        adoption = mine.workspace.remembered(key, lambda: register.preview(model_id))
    except InputError as error:
        refusal = error.message
    return mine.page("adopt", stored=stored, adoption=adoption, refusal=refusal, chosen=chosen)


@router.post("/adopt/{model_id}", dependencies=[FILE_SLOT])
def adopt(mine: MineDep, model_id: Id) -> Next:
    mine.register.adopt(model_id)
    return go(f"{mine.base}/")
