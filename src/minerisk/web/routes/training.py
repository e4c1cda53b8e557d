"""From a table of past sites to a model."""

from fastapi import APIRouter, Request, Response

from minerisk.messages import say
from minerisk.web.demo import Demo, simulated_table
from minerisk.web.forms import TrainingForm, set_up
from minerisk.web.responses import FILE_SLOT, Uploaded, WorkspaceDep, language, page
from minerisk.web.workspace import NotFound, PastSites, Workspace
from minerisk.workflow.methods import METHODS

router = APIRouter(prefix="/tables")


@router.post("/upload")
def upload_table(upload: Uploaded, workspace: WorkspaceDep) -> dict[str, str]:
    return _keep(workspace, PastSites(upload))


@router.post("/demo/{demo}")
def demo_table(request: Request, demo: Demo, workspace: WorkspaceDep) -> dict[str, str]:
    return _keep(
        workspace, PastSites(simulated_table(demo, language(request)), TrainingForm(preset=demo))
    )


def _keep(workspace: Workspace, sites: PastSites) -> dict[str, str]:
    return {"next": f"/tables/{workspace.past_sites.put(sites, len(sites.upload.data))}"}


@router.get("/{key}", dependencies=[FILE_SLOT])
def setup_page(request: Request, key: str, workspace: WorkspaceDep) -> Response:
    return _setup(request, "setup", key, workspace)


@router.post("/{key}", dependencies=[FILE_SLOT])
def choose(request: Request, key: str, choices: TrainingForm, workspace: WorkspaceDep) -> Response:
    sites = workspace.past_sites.get(key)
    sites.choices = choices.following(sites.choices)
    return _setup(request, "choices", key, workspace)


def _setup(request: Request, template: str, key: str, workspace: Workspace) -> Response:
    sites, run = workspace.past_sites.get(key), workspace.trainer.run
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
def start_training(key: str, choices: TrainingForm, workspace: WorkspaceDep) -> None:
    sites = workspace.past_sites.get(key)
    sites.choices = choices.following(sites.choices)
    workspace.trainer.start(key, sites.upload, sites.choices.training_options())


@router.get("/{key}/training")
def training_progress(request: Request, key: str, workspace: WorkspaceDep) -> dict[str, object]:
    run = workspace.trainer.run
    if run is None or run.table_key != key:
        raise NotFound("This table is not in training. Finished models are on the start page.")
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
def cancel_training(key: str, workspace: WorkspaceDep) -> None:
    if workspace.trainer.run and workspace.trainer.run.table_key == key:
        workspace.trainer.cancel()
