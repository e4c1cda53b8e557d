"""A site's page, with its decisions and outcomes. An ID may hold a slash, so it is in the query."""

import datetime
import hashlib
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from minerisk.web.routes.records.mine import MineDep
from minerisk.web.settings import Text

router = APIRouter(prefix="/site")
_Site = Annotated[str, Query(alias="id", max_length=32_767)]
_LAST_NAME = "last name"


class DecisionForm(BaseModel):
    by: Text
    note: Text
    due: Text = ""
    grade: Text = ""
    done: bool = False


class OutcomeForm(BaseModel):
    grade: Text
    date: Text = ""
    by: Text = ""
    note: Text = ""


@router.get("")
def site_page(mine: MineDep, site: _Site) -> Response:
    history = mine.register.history(site, mine.lang)
    return mine.page(
        "site",
        history=history,
        names=mine.factor_names(),
        key=hashlib.sha256(f"{mine.base}/{history.site}".encode()).hexdigest()[:16],
        person=mine.register.app_state.get(_LAST_NAME, ""),
        today=datetime.date.today().isoformat(),
    )


@router.post("/decisions", status_code=204)
def decide(mine: MineDep, site: _Site, form: DecisionForm) -> None:
    mine.register.app_state.set(_LAST_NAME, form.by)
    mine.register.decide(site, **form.model_dump())


@router.post("/outcomes", status_code=204)
def record_outcome(mine: MineDep, site: _Site, form: OutcomeForm) -> None:
    mine.register.outcome(site, **form.model_dump())
