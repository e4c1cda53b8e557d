"""The worklist as one page for a manager to print."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from minerisk.grading.output_columns import SEPARATOR
from minerisk.messages import Message, say
from minerisk.register.entries import Direction, Plan, Worklist
from minerisk.register.export.maps import symbol
from minerisk.register.wording import DIRECTIONS
from minerisk.tables.export.grade_colours import text_colour

ROWS, NAMED = 12, 120
"""How many sites have a row, and how many more are only named. Together they fit A4 and Letter."""
_WIDTH, _HEIGHT, _MARGIN, _MOST_SYMBOLS = 760, 230, 16, 5_000


def page(
    worklist: Worklist, moved: Mapping[Direction, int], plan: Plan | None, filters: str, lang: str
) -> bytes:
    templates = Environment(
        loader=PackageLoader("minerisk.register.export"),
        autoescape=True,
        finalize=lambda value: value.render(lang) if isinstance(value, Message) else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(say=say, symbol=symbol, text_colour=text_colour, SEPARATOR=SEPARATOR)
    content = templates.get_template("worklist.html").render(
        worklist=worklist,
        rows=worklist.sites[:ROWS],
        named=worklist.sites[ROWS : ROWS + NAMED],
        colours={(count.grade, count.severity): count.colour for count in worklist.grades},
        moved=moved,
        directions=DIRECTIONS,
        filters=filters,
        map=_map(worklist, plan),
        today=datetime.date.today().isoformat(),
        lang=lang,
    )
    return f"<!doctype html>\n{content}".encode()


def _map(worklist: Worklist, plan: Plan | None) -> dict[str, Any] | None:
    """The sites and the plan's lines in the picture's own units, worst sites on top."""
    if not (placed := [e for e in worklist.sites if e.x is not None][:_MOST_SYMBOLS]):
        return None
    points = np.array([(entry.x, entry.y) for entry in placed])
    size, centre = np.array([_WIDTH, _HEIGHT]), (points.min(axis=0) + points.max(axis=0)) / 2
    units = float((np.ptp(points, axis=0) / (size - 2 * _MARGIN)).max()) or 1.0

    def drawn(own: Any) -> Any:
        return ((np.reshape(own, (-1, 2)) - centre) / (units, -units) + size / 2).round(1)

    lines = [drawn(line) for line in (plan.lines if plan else ())]
    inside = (
        own for own in lines if (own.max(axis=0) > 0).all() and (own.min(axis=0) < size).all()
    )
    bar = 10.0 ** np.floor(np.log10(units * _WIDTH / 4))
    return {
        "size": (_WIDTH, _HEIGHT),
        "sites": list(zip(placed, drawn(points).tolist(), strict=True))[::-1],
        "lines": "".join("M" + " ".join(map(str, own.ravel().tolist())) for own in inside),
        "radius": min(3.6, 45 / len(placed) ** 0.5 + 0.6),
        "bar": (round(bar / units, 1), f"{bar:g}"),
    }
