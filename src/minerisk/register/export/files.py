"""Which kinds of file the register writes."""

import io
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from minerisk.messages import InputError, Message, say
from minerisk.register.entries import GradeCount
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
