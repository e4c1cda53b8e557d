"""Simulated tables, as if they had been uploaded."""

from typing import Literal

from minerisk.tables.export.blank_workbook import template_header
from minerisk.tables.export.writer import table_bytes
from minerisk.tables.table import Upload
from minerisk.workflow.presets.preset import load_preset
from minerisk.workflow.simulated import simulate_gas, simulate_goafs

Demo = Literal["goaf", "gas"]
_NEW_SITES = 12


def simulated_table(demo: Demo, lang: str, new: bool = False) -> Upload:
    """Past sites with their grades, or ``new`` ones without, under headers in ``lang``."""
    preset, simulate = load_preset(demo), simulate_goafs if demo == "goaf" else simulate_gas
    sites = simulate(_NEW_SITES, seed=1).drop(columns=preset.target) if new else simulate()
    headers = {preset.target: preset.words(preset.target).render(lang)}
    for factor in preset.factors:
        renamed = factor.model_copy(update={"name": factor.words().render(lang)})
        headers[template_header(factor)] = template_header(renamed)
    name = f"{demo}-new.csv" if new else f"{demo}-sites.csv"
    return Upload(name, table_bytes(sites.rename(columns=headers), ".csv"))
