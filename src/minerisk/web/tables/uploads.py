"""A dropped file opens as what it is, wherever it was dropped."""

import io

from minerisk.register.register import Register
from minerisk.tables.table import Upload
from minerisk.web.responses import Next, go
from minerisk.workflow.persistence.codec import is_model_file
from minerisk.workflow.persistence.load import load_site_model


def opened_elsewhere(upload: Upload, register: Register) -> Next | None:
    """Keep a model or a preset, and say where it is shown. Anything else is left as a table."""
    name = upload.name.casefold()
    if name.endswith(".model") or is_model_file(io.BytesIO(upload.data)):
        return go(f"/models/{register.models.add(load_site_model(upload)).id}")
    if name.endswith(".toml"):
        register.presets.add(upload)
        return go("/presets")
    return None
