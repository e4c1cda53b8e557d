"""A graded table as an Excel workbook."""

import io
import re
import shutil
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial
from tempfile import TemporaryFile
from typing import IO, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_range
from xlsxwriter.worksheet import Worksheet

from minerisk.tables.export.chunks import encoded_chunks
from minerisk.tables.export.grade_colours import grade_colours, text_colour
from minerisk.tables.export.sheet_rows import LONGEST_TEXT, SheetRows, check_length
from minerisk.tables.formats.sheet import ABOUT_SHEET, sheet_title
from minerisk.utils.text import shown


def write_sheets(
    file: BinaryIO,
    sheets: Mapping[str, pd.DataFrame],
    grades: Sequence[str],
    about: Sequence[tuple[str, str]],
    lang: str,
    hidden_rows: Collection[int] = (),
    hidden_columns: Collection[int] = (),
) -> None:
    """XlsxWriter writes all but the tables' rows, which are then put into its sheets."""
    outline, bodies = io.BytesIO(), {}
    with ExitStack() as stack:
        book = Workbook(outline, {"in_memory": True})
        rows = _styled_rows(book, grades)
        for number, (name, frame) in enumerate(sheets.items(), start=1):
            body = stack.enter_context(TemporaryFile())
            body.writelines(encoded_chunks(frame, partial(rows.xml, hidden=hidden_rows)))
            bodies[f"xl/worksheets/sheet{number}.xml"] = body, frame
            _write_header(book, sheet_title(name, lang), frame, hidden_columns)
        if about:
            _write_about(book, about, lang)
        book.close()
        with ZipFile(outline) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as packed:
            for name in parts.namelist():
                if name in bodies:
                    _pack_sheet(packed, name, parts.read(name), *bodies[name])
                else:
                    with packed.open(name, "w") as part:
                        part.write(parts.read(name))


def _styled_rows(book: Workbook, grades: Sequence[str]) -> SheetRows:
    lock = threading.Lock()

    def style(**properties: object) -> int:
        # XlsxWriter has no public way to list a style that none of its own cells has.
        with lock:
            return int(book.add_format(properties)._get_xf_index())

    grade_styles = {
        grade: style(bg_color=fill, font_color=text_colour(fill), bold=True, align="center")
        for grade, fill in zip(grades, grade_colours(len(grades)), strict=True)
    }
    return SheetRows(grade_styles, cache(lambda code: style(num_format=code)))


def _pack_sheet(
    packed: ZipFile, name: str, outline: bytes, body: IO[bytes], frame: pd.DataFrame
) -> None:
    extent = f'<dimension ref="{xl_range(0, 0, len(frame), frame.shape[1] - 1)}"/>'.encode()
    head, *tail = re.sub(b"<dimension [^>]*>", extent, outline).partition(b"</sheetData>")
    with packed.open(name, "w", force_zip64=body.tell() > 2e9) as part:
        part.write(head)
        body.seek(0)
        shutil.copyfileobj(body, part)
        part.write(b"".join(tail))


def _write_text(sheet: Worksheet, row: int, place: int, text: str, style: Format | None) -> None:
    check_length(text, row, place)
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such text for its own markup, and would not escape it.
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, place, text, style)


def _write_about(book: Workbook, about: Sequence[tuple[str, str]], lang: str) -> None:
    sheet = book.add_worksheet(sheet_title(ABOUT_SHEET, lang))
    sheet.set_column(0, 0, max(cell_len(label) for label, _ in about) + 2)
    sheet.set_column(1, 1, 100)
    bold = book.add_format({"bold": True, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for row, (label, text) in enumerate(about):
        _write_text(sheet, row, 0, label, bold)
        _write_text(sheet, row, 1, text[:LONGEST_TEXT], wrapped)


def _write_header(book: Workbook, title: str, frame: pd.DataFrame, hidden: Collection[int]) -> None:
    sheet = book.add_worksheet(title)
    style = book.add_format({"bold": True, "bottom": 1, "bg_color": "#eeeeee"})
    for place, (name, cells) in enumerate(frame.head(200).items()):
        widest = max((cell_len(shown(cell, 9, 70)) for cell in cells), default=0)
        width = min(max(cell_len(str(name)) + 4, widest + 2), 70)
        sheet.set_column(place, place, width, options={"hidden": place in hidden})
        _write_text(sheet, 0, place, str(name), style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
    sheet.repeat_rows(0)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
