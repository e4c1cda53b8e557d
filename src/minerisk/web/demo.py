"""Simulated tables, as if they had been uploaded."""

from typing import Literal

from minerisk.tables.export.writer import table_bytes
from minerisk.tables.table import Upload
from minerisk.workflow.simulated import demo_sites

Demo = Literal["goaf", "gas"]


def simulated_table(demo: Demo, lang: str, new: bool = False, later: bool = False) -> Upload:
    """Past sites, ``new`` ones without grades or ``later`` ones with, written in ``lang``."""
    sites = demo_sites(demo, new, later, lang)
    name = f"{demo}-{'new' if new else 'later' if later else 'sites'}.csv"
    return Upload(name, table_bytes(sites, ".csv"))
