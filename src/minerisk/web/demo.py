"""Simulated tables, as if they had been uploaded."""

from typing import Literal

from minerisk.tables.export.blank_workbook import template_header
from minerisk.tables.export.writer import table_bytes
from minerisk.tables.table import Upload
from minerisk.workflow.presets.preset import load_preset
from minerisk.workflow.simulated import demo_sites

Demo = Literal["goaf", "gas"]


def simulated_table(demo: Demo, lang: str, new: bool = False, later: bool = False) -> Upload:
    """Past sites, ``new`` ones without grades or ``later`` ones with, under headers in ``lang``."""
    preset, sites = load_preset(demo), demo_sites(demo, new, later)
    headers = {preset.target: preset.words(preset.target).render(lang)}
    for factor in preset.factors:
        renamed = factor.model_copy(update={"name": factor.words().render(lang)})
        headers[template_header(factor)] = template_header(renamed)
    name = f"{demo}-{'new' if new else 'later' if later else 'sites'}.csv"
    return Upload(name, table_bytes(sites.rename(columns=headers), ".csv"))
