"""From a table of past sites to a model."""

from fastapi import APIRouter, Request, Response

from minerisk.messages import say
from minerisk.web.demo import Demo, simulated_table
from minerisk.web.forms import Choices, set_up
from minerisk.web.responses import FILE_SLOT, Desk, Uploaded, language, page
from minerisk.web.workspace import NotKept, PastSites, Workspace
from minerisk.workflow.methods import METHODS

router = APIRouter(prefix="/tables")


@router.post("/upload")
def upload_table(upload: Uploaded, desk: Desk) -> dict[str, str]:
    return _shelve(desk, PastSites(upload))


@router.post("/demo/{demo}")
def demo_table(request: Request, demo: Demo, desk: Desk) -> dict[str, str]:
    return _shelve(desk, PastSites(simulated_table(demo, language(request)), Choices(preset=demo)))


def _shelve(desk: Workspace, sites: PastSites) -> dict[str, str]:
    return {"next": f"/tables/{desk.past_sites.put(sites, len(sites.upload.data))}"}


@router.get("/{key}", dependencies=[FILE_SLOT])
def setup_page(request: Request, key: str, desk: Desk) -> Response:
    return _setup(request, "setup", key, desk)


@router.post("/{key}", dependencies=[FILE_SLOT])
def choose(request: Request, key: str, choices: Choices, desk: Desk) -> Response:
    sites = desk.past_sites.get(key)
    sites.choices = choices.following(sites.choices)
    return _setup(request, "choices", key, desk)


def _setup(request: Request, template: str, key: str, desk: Workspace) -> Response:
    sites, run = desk.past_sites.get(key), desk.trainer.run
    choices = sites.choices
    return page(
        request,
        template,
        key=key,
        name=sites.upload.name,
        choices=choices,
        setup=set_up(sites.upload, choices),
        methods=METHODS,
        running=run is not None and run.table_key == key and run.state == "running",
    )


@router.post("/{key}/training", status_code=204)
def start_training(key: str, choices: Choices, desk: Desk) -> None:
    sites = desk.past_sites.get(key)
    sites.choices = choices.following(sites.choices)
    desk.trainer.start(key, sites.upload, sites.choices.training_options())


@router.get("/{key}/training")
def training_progress(request: Request, key: str, desk: Desk) -> dict[str, object]:
    run = desk.trainer.run
    if run is None or run.table_key != key:
        raise NotKept("This table is not in training. Finished models are on the start page.")
    state = run.state  # Read first, as it is the last thing to change.
    message = say("Done.") if state == "done" else run.message
    return {
        "state": state,
        "message": message.render(language(request)),
        "warning": run.warning.render(language(request)) if run.warning else "",
        "share": run.share,
        "next": f"/models/{run.model_key}" if state == "done" else None,
    }


@router.delete("/{key}/training", status_code=204)
def cancel_training(key: str, desk: Desk) -> None:
    if desk.trainer.run and desk.trainer.run.table_key == key:
        desk.trainer.cancel()
