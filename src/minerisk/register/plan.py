"""Reading the mine's DXF drawing as lines and labels that are quick to draw."""

import io
import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from ezdxf import disassemble, path, recover
from ezdxf.document import Drawing
from ezdxf.lldxf.tagger import binary_tags_loader

from minerisk.messages import InputError, say
from minerisk.register.entries import Label, Plan
from minerisk.tables.size_limits import check_bytes
from minerisk.tables.table import Upload
from minerisk.utils.array_types import Floats
from minerisk.utils.text import shown

MAX_ENTITIES, MAX_POINTS, MAX_LABELS = 1_000_000, 200_000, 5_000
_CURVE_ERROR = 0.002
"""How far a drawn curve may stray, as a share of its size."""
_TEXTS = ("TEXT", "MTEXT", "ATTRIB")

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # It logs each repair.


def read_plan(upload: Upload) -> Plan:
    """The visible layers of the model space, seen from above."""
    check_bytes(upload.name, len(upload.data))
    lines, labels, count = [], [], 0
    try:
        for entity in islice(_visible(_open(upload.data)), MAX_ENTITIES):
            count += 1
            if entity.dxftype() not in _TEXTS:
                lines += _lines(entity)
            elif text := shown(entity.plain_text(), length=60):
                place = entity.dxf.insert
                x, y, _ = place if entity.dxftype() == "MTEXT" else entity.ocs().to_wcs(place)
                labels += [Label(x=x, y=y, text=text)] * bool(np.isfinite(x + y))
    # ezdxf raises many kinds of error for a damaged drawing.
    except Exception as error:
        raise InputError(
            "{name} is not a DXF drawing, or is damaged. Save a DWG drawing as DXF first.",
            name=upload.name,
        ) from error
    if not lines:
        raise InputError("{name} has no visible line in its model space.", name=upload.name)
    points = np.vstack(lines)
    (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
    # The step follows the bulk of the drawing, so that a stray line far away cannot coarsen it.
    step = float(np.ptp(np.quantile(points, [0.1, 0.9], axis=0), axis=0).max()) / 20_000 or 1e-3
    lines.sort(key=lambda line: -np.ptp(line, axis=0).max())
    while len(points) > MAX_POINTS > 2 * len(lines) and sum(map(len, lines)) > MAX_POINTS:
        lines, step = [_thinned(line, step) for line in lines], 2 * step
    whole = int(np.searchsorted(np.cumsum([len(line) for line in lines]), MAX_POINTS, "right"))
    cut = whole < len(lines) or len(labels) > MAX_LABELS or count == MAX_ENTITIES
    decimals = 3 if step > 1e-3 else 7
    return Plan(
        name=PureWindowsPath(upload.name).name,
        lines=[line.round(decimals).ravel().tolist() for line in lines[:whole]],
        labels=labels[:MAX_LABELS],
        bounds=(west, south, east, north),
        notes=[say("The plan is very detailed, so some small parts are not drawn.")] * cut,
    )


def _open(data: bytes) -> Drawing:
    if data.startswith(b"AutoCAD Binary DXF"):
        return Drawing.load(binary_tags_loader(data))
    return recover.read(io.BytesIO(data))[0]


def _visible(drawing: Drawing) -> Iterator[Any]:
    hidden = {own.dxf.name.lower() for own in drawing.layers if own.is_off() or own.is_frozen()}

    def is_shown(entity: Any) -> bool:
        # An entity of a kind that ezdxf does not know has no layer.
        known = entity.dxf.is_supported("layer")
        return known and entity.dxf.layer.lower() not in hidden and not entity.dxf.invisible

    return filter(is_shown, disassemble.recursive_decompose(filter(is_shown, drawing.modelspace())))


def _lines(entity: Any) -> list[Floats]:
    try:
        outline = path.make_path(entity)
    except TypeError:  # A point, a mesh or a solid.
        return []
    lines = []
    for part in filter(len, outline.sub_paths()):
        points = np.array([corner.xyz for corner in part.control_vertices()])
        if part.has_curves and np.isfinite(size := np.ptp(points, axis=0).max()) and size:
            points = np.array([point.xyz for point in part.flattening(size * _CURVE_ERROR, 2)])
        lines += [points[:, :2]] * bool(np.isfinite(points).all())
    return lines


def _thinned(line: Floats, step: float) -> Floats:
    """Both ends, and one point for each square of a grid that the line passes through."""
    kept = np.append(True, np.diff(np.floor(line / step), axis=0).any(axis=1))
    kept[-1] = True
    return line.compress(kept, axis=0)
