"""Making the simulated mine."""

from threading import Lock

from fastapi import APIRouter, Request

from minerisk.register.register import Register
from minerisk.register.simulated import fill_simulated
from minerisk.web.demo import simulated_table
from minerisk.web.responses import FILE_SLOT, Next, RegisterDep, go, language
from minerisk.web.routes.records.mine import DEMO, demo_path

router = APIRouter()
_making = Lock()


@router.post(DEMO, dependencies=[FILE_SLOT])
def open_demo(request: Request, register: RegisterDep) -> Next:
    """It is made once, and keeps what the user tries in it."""
    from minerisk.workflow.training import train

    with _making:
        demo = Register(demo_path(register), create=True)
        if not demo.settings.mine:
            past = simulated_table("goaf", lang := language(request))
            model = train(past, preset="goaf")
            demo.models.add(model, "goaf", demo.tables.add(past).id)
            fill_simulated(demo, model, lang)
    return go(f"{DEMO}/")
