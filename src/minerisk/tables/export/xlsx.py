"""A graded table as an Excel workbook."""

import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
import pandas as pd
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from minerisk.grading.output_columns import ACTION, LIKELY, TREATED_GRADE
from minerisk.messages import InputError
from minerisk.tables.export.grade_colours import grade_colours, text_colour
from minerisk.tables.formats.sheet import ABOUT_SHEET, GRADED_SHEET, sheet_title
from minerisk.tables.parsing.cells import Percent, cell_text, cell_value
from minerisk.utils.text import number_text, shown

_LONGEST_TEXT = 32_767
_CHUNK_ROWS = 10_000
# Text that loses nothing by becoming a number: not 007, and not a long serial number.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-][0-9]{1,2})?(?P<percent>%)?")


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some need 17 to come back the same."""

    def __format__(self, spec: str) -> str:
        return number_text(self)


def write_workbook(
    file: BinaryIO,
    frame: pd.DataFrame,
    grades: Sequence[str],
    about: Sequence[tuple[str, str]],
    hidden_rows: Collection[int],
    hidden_columns: Collection[int],
    lang: str,
) -> None:
    with _workbook(file, about, lang) as book:
        _SiteSheet(book, sheet_title(GRADED_SHEET, lang), frame, grades).write(
            hidden_rows, hidden_columns
        )


def write_sheets(
    file: BinaryIO,
    sheets: Mapping[str, pd.DataFrame],
    grades: Sequence[str],
    about: Sequence[tuple[str, str]],
    lang: str,
) -> None:
    with _workbook(file, about, lang) as book:
        for name, frame in sheets.items():
            _SiteSheet(book, sheet_title(name, lang), frame, grades).write((), ())


@contextmanager
def _workbook(file: BinaryIO, about: Sequence[tuple[str, str]], lang: str) -> Iterator[Workbook]:
    packed = io.BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(
            packed, {"constant_memory": True, "remove_timezone": True, "tmpdir": scratch}
        )
        yield book
        if about:
            _write_about(book, about, lang)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _write_text(sheet: Worksheet, row: int, place: int, text: str, style: Format | None) -> None:
    if len(text) > _LONGEST_TEXT:
        raise InputError(
            "Cell {cell} would hold more text than Excel allows. Write a .csv file instead.",
            cell=xl_rowcol_to_cell(row, place),
        )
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
        _write_text(sheet, row, 1, text[:_LONGEST_TEXT], wrapped)


class _SiteSheet:
    def __init__(
        self, book: Workbook, name: str, frame: pd.DataFrame, grades: Sequence[str]
    ) -> None:
        self.book, self.frame = book, frame
        self.sheet = book.add_worksheet(name)
        self._format = cache(lambda code: book.add_format({"num_format": code}))
        self.grade_styles = {
            grade: book.add_format(
                {"bg_color": fill, "font_color": text_colour(fill), "bold": True, "align": "center"}
            )
            for grade, fill in zip(grades, grade_colours(len(grades)), strict=True)
        }

    def write(self, hidden_rows: Collection[int], hidden_columns: Collection[int]) -> None:
        self._write_header(hidden_columns)
        names = [str(name) for name in self.frame.columns]
        # A text file's cells are all text, so those that spell a number become one.
        from_text = [isinstance(dtype, pd.StringDtype) for dtype in self.frame.dtypes]
        for start in range(0, len(self.frame), _CHUNK_ROWS):
            chunk = self.frame.iloc[start : start + _CHUNK_ROWS]
            rows = zip(*(cells.tolist() for _, cells in chunk.items()), strict=True)
            for row, cells in enumerate(rows, start=start + 1):
                if row - 1 in hidden_rows:
                    self.sheet.set_row(row, options={"hidden": True})
                for place, cell in enumerate(cells):
                    if names[place] in (LIKELY, ACTION, TREATED_GRADE):
                        grade = cell_text(cell)
                        _write_text(self.sheet, row, place, grade, self.grade_styles.get(grade))
                    else:
                        self._write_cell(row, place, cell, from_text[place])

    def _write_header(self, hidden_columns: Collection[int]) -> None:
        style = self.book.add_format({"bold": True, "bottom": 1, "bg_color": "#eeeeee"})
        for place, (name, cells) in enumerate(self.frame.head(200).items()):
            widest = max((cell_len(shown(cell, 9, 70)) for cell in cells), default=0)
            width = min(max(cell_len(str(name)) + 4, widest + 2), 70)
            self.sheet.set_column(place, place, width, options={"hidden": place in hidden_columns})
            _write_text(self.sheet, 0, place, str(name), style)
        self.sheet.freeze_panes(1, 0)
        self.sheet.autofilter(0, 0, len(self.frame), len(self.frame.columns) - 1)
        self.sheet.repeat_rows(0)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def _write_cell(self, row: int, place: int, cell: object, from_text: bool) -> None:
        value = cell_value(cell)
        if isinstance(value, float):
            self.sheet.write_number(row, place, _Exact(value))
        elif not value:
            return
        elif isinstance(cell, bool | np.bool_):
            self.sheet.write_boolean(row, place, bool(cell))
        elif isinstance(cell, date | time | timedelta) and getattr(cell, "year", 1900) >= 1900:
            self.sheet.write_datetime(row, place, cell, self._format(_date_format(cell)))
        elif (from_text or isinstance(cell, Percent)) and (number := _NUMBER.fullmatch(value)):
            if number["percent"]:
                decimals = min(len(number[2] or "."), 5) - 1
                style = self._format(f"{0:.{decimals}f}%")
                self.sheet.write_number(row, place, float(Decimal(value[:-1]).scaleb(-2)), style)
            else:
                has_last_zero = number[2] and not number[3] and value.endswith("0")
                style = self._format(f"{0:.{len(number[2][1:16])}f}") if has_last_zero else None
                self.sheet.write_number(row, place, _Exact(value), style)
        else:
            _write_text(self.sheet, row, place, value, None)


def _date_format(moment: date | time | timedelta) -> str:
    if isinstance(moment, time):
        return "hh:mm:ss"
    if isinstance(moment, timedelta):
        return "[h]:mm:ss"
    has_time = isinstance(moment, datetime) and moment.time() != time()
    return "yyyy-mm-dd hh:mm:ss" if has_time else "yyyy-mm-dd"
