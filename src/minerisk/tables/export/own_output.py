"""Whether a file is still as minerisk wrote it, so that replacing it loses nobody's work."""

import codecs
import io
import re
from pathlib import Path
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

import pandas as pd

from minerisk.grading.output_columns import (
    ACTION,
    CAUTIONS,
    LIKELY,
    PROBABILITY_PREFIX,
    SENTENCE_COLUMNS,
    TREATED_PREFIX,
    TREATMENT,
)
from minerisk.tables.export.writer import DELIMITERS, write_delimited
from minerisk.tables.formats.delimited import split_cells
from minerisk.tables.formats.sheet import (
    ABOUT_SHEET,
    GRADED_SHEET,
    GUIDE_SHEET,
    SITES_SHEET,
    english_title,
)

# XlsxWriter names this version of Excel. Any program that saves the workbook again changes it.
_XLSXWRITER = '<fileVersion appName="xl" lastEdited="4" lowestEdited="4" rupBuild="4505"/>'


def is_graded_table(path: Path, treated: bool = False) -> bool:
    """Whether a file is a graded table with no sign of a change since minerisk wrote it.

    Only with ``treated`` may it hold treatments too.
    """
    try:
        if path.suffix.lower() in DELIMITERS:
            return _is_graded_text(path, treated)
        with ZipFile(path) as book:
            is_own = _own_sheets(book) in ([GRADED_SHEET], [GRADED_SHEET, ABOUT_SHEET])
            return is_own and _ends_with_graded_columns(_first_row(book), treated)
    except Exception:  # Whatever cannot be read is the user's.
        return False


def is_blank_template(path: Path) -> bool:
    """Whether a file is a template that no program has saved since minerisk wrote it."""
    try:
        with ZipFile(path) as book:
            is_own = _own_sheets(book) == [SITES_SHEET, GUIDE_SHEET]
            return is_own and book.read("xl/worksheets/sheet1.xml").count(b"<row ") == 1
    except Exception:
        return False


def unchanged_sheets(path: Path) -> list[str]:
    """A workbook's sheets by their English titles; none if another program has saved it."""
    with ZipFile(path) as book:
        return _own_sheets(book)


def _own_sheets(book: ZipFile) -> list[str]:
    workbook = book.read("xl/workbook.xml").decode()
    titles = re.findall('<sheet name="([^"]*)"', workbook) if _XLSXWRITER in workbook else []
    return list(map(english_title, titles))


def _first_row(book: ZipFile) -> list[str]:
    with book.open("xl/worksheets/sheet1.xml") as sheet:
        row = next(element for _, element in iterparse(sheet) if element.tag.endswith("}row"))
    return ["".join(cell.itertext()) for cell in row]


def _is_graded_text(path: Path, treated: bool) -> bool:
    with path.open("rb") as file:
        if LIKELY.encode() not in file.read(1_000_000):
            return False
    frame = unchanged_text(path)
    # A row that the user added has no grade.
    return _ends_with_graded_columns(list(frame), treated) and not frame[ACTION].isna().any()


def unchanged_text(path: Path) -> pd.DataFrame:
    """A text file's cells; none if writing them again gives other bytes."""
    data, delimiter = path.read_bytes(), DELIMITERS[path.suffix.lower()]
    columns = split_cells(data.removeprefix(codecs.BOM_UTF8), delimiter, path.name).columns
    headers = [str(column[0]) for column in columns]
    frame = pd.concat(columns, axis="columns").iloc[1:].set_axis(headers, axis="columns")
    write_delimited(again := io.BytesIO(), frame, delimiter)
    return frame if again.getbuffer() == data else pd.DataFrame()


def _ends_with_graded_columns(headers: list[str], treated: bool) -> bool:
    added = headers[headers.index(LIKELY) :] if LIKELY in headers else []
    if treated and CAUTIONS in added:
        ours = added[: added.index(CAUTIONS)]
        added = [h for h in added if not (h in ours and h.startswith((TREATMENT, TREATED_PREFIX)))]
    named = (LIKELY, ACTION, *SENTENCE_COLUMNS)
    return ACTION in added and all(h in named or h.startswith(PROBABILITY_PREFIX) for h in added)
