"""Which kinds of file the register writes, and which files it may replace."""

import io
from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from minerisk.messages import InputError, Message, say
from minerisk.register.entries import GradeCount
from minerisk.register.export.maps import DXF_MARK, GEOJSON_OPENING
from minerisk.register.export.page import PAGE_OPENING
from minerisk.register.export.sheets import (
    CHANGE_COLUMNS,
    CHANGES,
    RECORDS,
    WORKLIST,
    WORKLIST_COLUMNS,
)
from minerisk.tables.export.own_output import unchanged_sheets, unchanged_text
from minerisk.tables.export.writer import MAX_SHEET_ROWS, table_bytes
from minerisk.tables.export.xlsx import write_sheets

KINDS = {
    "worklist": (".xlsx", ".csv", ".html", ".geojson", ".dxf"),
    "changes": (".xlsx", ".csv"),
    "all": (".xlsx",),
}


def check_kind(what: str, path: str | PathLike[str]) -> str:
    """The file's suffix."""
    if what not in KINDS:
        raise InputError("The register exports one of: {known}.", known=", ".join(KINDS))
    if (suffix := Path(path).suffix.lower()) not in KINDS[what]:
        raise InputError(
            "Cannot write {path}: end its name in {known}.", path=path, known=", ".join(KINDS[what])
        )
    return suffix


def is_own_export(what: str, path: Path) -> bool:
    """Whether a file is this kind of export, with no sign that another program has saved it."""
    try:
        suffix = path.suffix.lower()
        if suffix == ".xlsx":
            sheets = unchanged_sheets(path)
            kinds = {WORKLIST: "all" if RECORDS in sheets else "worklist", CHANGES: "changes"}
            return kinds[sheets[0]] == what
        if suffix == ".csv":
            columns = WORKLIST_COLUMNS if what == "worklist" else CHANGE_COLUMNS
            return tuple(unchanged_text(path)) == columns
        if suffix == ".dxf":
            return _is_own_drawing(path)
        opening = (PAGE_OPENING if suffix == ".html" else GEOJSON_OPENING).encode()
        with path.open("rb") as file:
            return file.read(len(opening)) == opening
    except Exception:  # Whatever cannot be read is the user's.
        return False


def _is_own_drawing(path: Path) -> bool:
    from ezdxf.filemanagement import readfile

    drawing = readfile(path)
    layers: Collection[str] = {entity.dxf.layer for entity in drawing.modelspace()}
    ours = DXF_MARK in drawing.ezdxf_metadata() and drawing.header.get("$LASTSAVEDBY") == "ezdxf"
    return ours and all(layer.startswith("MINERISK_") for layer in layers)


def tables(
    sheets: Mapping[str, pd.DataFrame],
    suffix: str,
    grades: list[GradeCount],
    cautions: Iterable[Message],
    lang: str,
) -> bytes:
    """A workbook of these sheets, or the only one as text. A long sheet goes on in another."""
    if suffix != ".xlsx":
        (frame,) = sheets.values()
        return table_bytes(frame, suffix)
    parts = {
        f"{name} ({part + 1})" if part else name: frame.iloc[start : start + MAX_SHEET_ROWS]
        for name, frame in sheets.items()
        for part, start in enumerate(range(0, max(len(frame), 1), MAX_SHEET_ROWS))
        if len(frame.columns)
    }
    labels = [count.grade for count in reversed(grades)]
    # Models with different grades can give one label two meanings. It then gets no colour.
    coloured = labels if len(set(labels)) == len(labels) else []
    about = [(say("Caution").render(lang), caution.render(lang)) for caution in cautions]
    write_sheets(file := io.BytesIO(), parts, coloured, about, lang)
    return file.getvalue()
