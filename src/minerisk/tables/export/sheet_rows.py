"""A table's rows as a worksheet's XML (ECMA-376), made a column at a time.

XlsxWriter takes several Python calls for each cell, which is too slow for long tables.
"""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from html import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from minerisk.grading.output_columns import ACTION, LIKELY, TREATED_GRADE
from minerisk.messages import InputError
from minerisk.tables.parsing.cells import Percent, cell_text, cell_value
from minerisk.utils.text import number_text

LONGEST_TEXT = 32_767
# Text that loses nothing by becoming a number: not 007, and not a long serial number.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-][0-9]{1,2})?(?P<percent>%)?")
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,20}[1-9])?$"
# Excel writes the characters that XML cannot hold as _x001F_, so such text needs escaping too.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_NOT_PLAIN_TEXT = f"^$|^{_NUMBER.pattern}$|_x|[&<>\\x00-\\x08\\x0b-\\x1f\ufffe\uffff]"
_NUMBER_TAGS = "><v>", "</v></c>"
_TEXT_TAGS = ' t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
_DAY = timedelta(days=1)


def check_length(text: str, row: int, place: int) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            "Cell {cell} would hold more text than Excel allows. Write a .csv file instead.",
            cell=xl_rowcol_to_cell(row, place),
        )


class SheetRows:
    """Styles are places in the workbook's list: one for each grade, and for each number format."""

    def __init__(self, grade_styles: Mapping[str, int], number_style: Callable[[str], int]) -> None:
        self.grade_styles, self.number_style = grade_styles, number_style

    def xml(self, chunk: pd.DataFrame, start: int, hidden: Collection[int]) -> bytes:
        """A table's rows from the position ``start``, which stand below one row of headers."""
        rows = range(start, start + len(chunk))
        numbers = pa.array(np.array(rows) + 2).cast(pa.string())
        ends = pa.array(['" hidden="1">' if row in hidden else '">' for row in rows])
        parts = ['<row r="', numbers, ends]
        for place, (name, cells) in enumerate(chunk.items()):
            tails = self._column(str(name), cells, start + 1, place)
            parts.append(_joined(f'<c r="{xl_col_to_name(place)}', numbers, '"', tails))
        lines = pc.binary_join_element_wise(*parts, "</row>", "", null_handling="replace")
        return b"".join(lines.cast(pa.binary()).to_pylist())

    def _column(self, name: str, cells: pd.Series, first_row: int, place: int) -> pa.Array:
        """Each cell's XML after its address, or null if it is empty."""
        if name in (LIKELY, ACTION, TREATED_GRADE):
            places, distinct = pd.factorize(cells, use_na_sentinel=False)
            grades = map(cell_text, distinct.tolist())
            return pa.array([_text(g, self.grade_styles.get(g, 0)) for g in grades]).take(places)
        tails = _plain_cells(cells)
        if not tails.null_count:
            return tails
        # A text file's cells are all text, so those that spell a number become one.
        from_text = isinstance(cells.dtype, pd.StringDtype)
        filled = cells.notna() & (cells != "") if from_text else cells.notna()
        rest = tails.is_null().to_numpy(zero_copy_only=False) & filled.to_numpy(dtype=bool)
        others: list[str | None] = []
        for row, cell in zip(np.flatnonzero(rest).tolist(), cells[rest].tolist(), strict=True):
            if isinstance(value := cell_value(cell), float):
                others.append(_number(value))
            else:
                check_length(value, first_row + row, place)
                others.append(self._cell(cell, value, from_text) if value else None)
        return pc.replace_with_mask(tails, pa.array(rest), pa.array(others, pa.string()))

    def _cell(self, cell: object, text: str, from_text: bool) -> str:
        if isinstance(cell, bool | np.bool_):
            return f' t="b"><v>{int(cell)}</v></c>'
        if isinstance(cell, date | time | timedelta) and getattr(cell, "year", 1900) >= 1900:
            days, code = _days_and_format(cell)
            return _number(days, self.number_style(code))
        if not (from_text or isinstance(cell, Percent)) or not (number := _NUMBER.fullmatch(text)):
            return _text(text)
        if number["percent"]:
            decimals = min(len(number[2] or "."), 5) - 1
            style = self.number_style(f"{0:.{decimals}f}%")
            return _number(float(Decimal(text[:-1]).scaleb(-2)), style)
        has_last_zero = number[2] and not number[3] and text.endswith("0")
        style = self.number_style(f"{0:.{len(number[2][1:16])}f}") if has_last_zero else 0
        return _number(float(text), style)


def _plain_cells(cells: pd.Series) -> pa.Array:
    """The numbers and texts that need neither a style nor escaping. Other cells are null."""
    if cells.dtype.kind in "fiu":
        values = cells.to_numpy(dtype=float, na_value=np.nan) + 0.0
        text = pa.array(values, mask=~(np.abs(values) < 2**53)).cast(pa.string())
        return _joined(_NUMBER_TAGS[0], text, _NUMBER_TAGS[1])
    if not isinstance(cells.dtype, pd.StringDtype):
        return pa.nulls(len(cells), pa.string())
    text = pa.chunked_array(pa.array(cells)).combine_chunks().cast(pa.string())
    is_number = pc.match_substring_regex(text, _PLAIN_NUMBER)
    if pc.all(is_number).as_py():
        return _joined(_NUMBER_TAGS[0], text, _NUMBER_TAGS[1])
    other = pc.if_else(pc.or_(is_number, pc.greater(pc.utf8_length(text), LONGEST_TEXT)), "", text)
    other = pc.if_else(pc.match_substring_regex(other, _NOT_PLAIN_TEXT), None, other)
    texts = _joined(_TEXT_TAGS[0], other, _TEXT_TAGS[1])
    if not pc.any(is_number).as_py():
        return texts
    return pc.if_else(is_number, _joined(_NUMBER_TAGS[0], text, _NUMBER_TAGS[1]), texts)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _number(value: float, style: int = 0) -> str:
    return (f' s="{style}"' if style else "") + number_text(value).join(_NUMBER_TAGS)


def _text(text: str, style: int = 0) -> str:
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return (f' s="{style}"' if style else "") + text.join(_TEXT_TAGS)


def _days_and_format(moment: date | time | timedelta) -> tuple[float, str]:
    if isinstance(moment, timedelta):
        return moment / _DAY, "[h]:mm:ss"
    if isinstance(moment, time):
        return (datetime.combine(date.min, moment, None) - datetime.min) / _DAY, "hh:mm:ss"
    clock = moment.time() if isinstance(moment, datetime) else time()
    days = (datetime.combine(moment, clock) - datetime(1899, 12, 31)) / _DAY
    # Excel counts a 29 February 1900.
    return days + (days >= 60), "yyyy-mm-dd" if clock == time() else "yyyy-mm-dd hh:mm:ss"
