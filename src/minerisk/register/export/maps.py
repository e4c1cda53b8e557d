"""The sites for a GIS or a CAD program, in the mine's own grid."""

import io
import json
import math
import re

from minerisk.register.entries import Worklist
from minerisk.register.export.sheets import entry_cells

_CAUTIONS = "MINERISK_CAUTIONS"
_NOT_IN_LAYER = re.compile(r'[<>/\\":;?*|=`,\s]')


def symbol(severity: float) -> list[tuple[float, float]]:
    """A grade's outline around the origin, with Y up: fewer corners and larger when it is worse."""
    corners = (16, 6, 4, 4, 3)[round(severity * 4)]
    turn = math.pi / 4 if round(severity * 4) == 2 else 0  # A square, and then a diamond.
    angles = (turn + 2 * math.pi * corner / corners for corner in range(corners))
    return [((1 + severity) * math.sin(a), (1 + severity) * math.cos(a)) for a in angles]


def geojson(worklist: Worklist, lang: str) -> bytes:
    """A site without a position is kept, with no geometry."""
    features = [
        {
            "type": "Feature",
            "geometry": None if e.x is None else {"type": "Point", "coordinates": [e.x, e.y]},
            "properties": entry_cells(e),
        }
        for e in worklist.sites
    ]
    collection = {
        "type": "FeatureCollection",
        "name": "minerisk worklist",
        "cautions": [own.render(lang) for own in worklist.cautions],
        "features": features,
    }
    return json.dumps(collection, ensure_ascii=False).encode()


def dxf(worklist: Worklist, lang: str) -> bytes:
    """A layer for each grade, on which each site has a point, a symbol and its ID and grade."""
    from ezdxf.filemanagement import new

    placed = [(e, e.x, e.y) for e in worklist.sites if e.x is not None and e.y is not None]
    _, xs, ys = zip(*placed, strict=True)
    width = max(max(xs) - min(xs), max(ys) - min(ys)) or 100.0
    size = width / max(100, 10 * math.sqrt(len(placed)))
    drawing = new("R2010", units=0)  # Without a unit, it is inserted into a plan unscaled.
    drawing.styles.add("MINERISK", font="arial.ttf")
    drawing.set_modelspace_vport(1.2 * width, ((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2))
    colours = {(count.grade, count.severity): count.colour for count in worklist.grades}
    space = drawing.modelspace()
    for entry, x, y in placed:
        layer = "MINERISK_GRADE_" + _NOT_IN_LAYER.sub("_", entry.action_grade)[:100]
        if layer not in drawing.layers:
            colour = colours[entry.action_grade, entry.severity]
            drawing.layers.add(layer, true_color=int(colour[1:], 16))
        own = {"layer": layer}
        space.add_point((x, y), dxfattribs=own)
        outline = [(x + size * a, y + size * b) for a, b in symbol(entry.severity)]
        space.add_lwpolyline(outline, close=True, dxfattribs=own)
        place = {"insert": (x + 2.2 * size, y), "style": "MINERISK"}
        text = _as_dxf_text(f"{entry.site} ({entry.action_grade})")
        space.add_text(text, height=size, dxfattribs=own | place)
    drawing.layers.add(_CAUTIONS)
    for line, caution in enumerate(worklist.cautions):
        place = {"insert": (min(xs), min(ys) - size * (5 + 2 * line)), "style": "MINERISK"}
        text = _as_dxf_text(caution.render(lang))
        space.add_text(text, height=size, dxfattribs=place | {"layer": _CAUTIONS})
    drawing.write(written := io.StringIO())
    return drawing.encode(written.getvalue())


def _as_dxf_text(text: str) -> str:
    """CAD programs take %%d, ^J and \\U+0041 for codes."""
    text = " ".join(text.split()).replace("^", "^ ")
    text = re.sub(r"\\(?=[UM]\+)", r"\\U+005C", text, flags=re.IGNORECASE)
    return text.replace("%", "%%%") if "%%" in text else text
