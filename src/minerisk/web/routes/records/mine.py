"""Which mine a request is about, and which of its sites."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response

from minerisk.messages import InputError, Message
from minerisk.register import wording
from minerisk.register.register import Register
from minerisk.register.storage.models import StoredModel
from minerisk.web.responses import WorkspaceDep, language, page
from minerisk.workflow.treatment.plans import ESTIMATE

DEMO = "/demo"
PAGE_ROWS = 50
_Words = Annotated[str, Query(max_length=500)]


@dataclass
class Selection:
    """Filters and the page's number. They are in the address, so reload and Back keep them."""

    search: _Words = ""
    grade: _Words = ""
    level: _Words = ""
    only: _Words = ""
    page: Annotated[int, Query(ge=1, le=10**9)] = 1

    @property
    def filters(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in ("search", "grade", "level", "only")}
        return {name: value for name, value in named.items() if value.strip()}

    @property
    def window(self) -> dict[str, Any]:
        return {"offset": (self.page - 1) * PAGE_ROWS, "limit": PAGE_ROWS}

    @property
    def rows(self) -> slice:
        return slice((self.page - 1) * PAGE_ROWS, self.page * PAGE_ROWS)

    def query(self, **changes: object) -> str:
        kept = {name: value for name, value in (self.filters | changes).items() if value}
        return f"?{urlencode(kept)}" if kept else ""


def demo_path(register: Register) -> Path:
    """The simulated mine has a file of its own, so that it never mixes with a real one."""
    return Path(f"{register.path}.demo")


class Mine:
    """``base`` opens each of the mine's addresses."""

    def __init__(self, request: Request, workspace: WorkspaceDep) -> None:
        self.request, self.workspace, self.lang = request, workspace, language(request)
        self.base = DEMO if request.scope["path"].startswith(f"{DEMO}/") else ""
        self.register = workspace.register
        if self.base:
            if not (path := demo_path(self.register)).exists():
                raise InputError("Open the simulated mine from the list of surveys first.")
            self.register = Register(path)

    def page(self, template: str, **context: object) -> Response:
        models, settings = self.register.models.all(), self.register.settings
        surveys = self.register.surveys()
        used = {survey.model for survey in surveys if not survey.withdrawn}
        shared = {
            "base": self.base,
            "mine": settings,
            "models": models,
            "in_use": next((model for model in models if model.in_use), None),
            "surveys": surveys,
            "simulated": any(m.simulated for m in models if m.in_use or m.name in used),
            "wording": wording,
            "selections": wording.SELECTIONS,
            "estimate": ESTIMATE,
            "page_rows": PAGE_ROWS,
        }
        return page(self.request, f"records/{template}", **shared | context)

    def model(self, chosen: int) -> StoredModel | None:
        """The chosen model, or the one in use, or the newest."""
        models = self.register.models.all()
        return max(models, key=lambda m: (m.id == chosen, m.in_use, m.id), default=None)

    def factor_names(self) -> dict[str, Message]:
        """The translations that the model in use has for its factors."""
        with suppress(InputError):
            return {factor.name: factor.words() for factor in self.register.models.open().factors}
        return {}


MineDep = Annotated[Mine, Depends()]
SelectionDep = Annotated[Selection, Depends()]
