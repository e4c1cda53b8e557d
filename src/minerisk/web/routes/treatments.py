"""The treatments on the page for one site."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from minerisk.web import what_if
from minerisk.web.responses import SITE_SLOT, Id, RegisterDep, html, language
from minerisk.web.settings import Text
from minerisk.workflow.treatment.planning import plan_treatments

router = APIRouter()


class TreatmentForm(BaseModel):
    values: dict[Text, Text]
    """The site as it was typed, by factor name."""
    change: list[Text]
    to: Text = ""


@router.post("/models/{model_id}/treatment", dependencies=[SITE_SLOT])
def treat_site(
    request: Request, model_id: Id, asked: TreatmentForm, register: RegisterDep
) -> Response:
    model = register.models.open(model_id)
    site = what_if.site_table(what_if.fields(model, language(request)), asked.values)
    graded = model.assess(site, reasons=False)
    (plan,) = plan_treatments(graded, dict.fromkeys(asked.change), asked.to or None).plans
    return html(request, "models/plan", training=model.training, plan=plan)
