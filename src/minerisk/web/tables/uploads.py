"""A dropped file opens as what it is, wherever it was dropped."""

import io

from minerisk.tables.table import Upload
from minerisk.web.responses import Next, go
from minerisk.web.workspace import Workspace
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.persistence.codec import is_model_file
from minerisk.workflow.persistence.load import load


def opened_elsewhere(upload: Upload, workspace: Workspace) -> Next | None:
    """Keep a model or a preset, and say where it is shown. Anything else is left as a table."""
    name, register = upload.name.casefold(), workspace.register
    if name.endswith(".model") or is_model_file(io.BytesIO(upload.data)):
        if isinstance(model := load(upload), ForecastModel):
            return go(f"/control/setup?added={workspace.control.keep_model(model)}")
        return go(f"/models/{register.models.add(model).id}")
    if name.endswith(".toml"):
        register.presets.add(upload)
        return go("/presets")
    return None
