"""The sheets of an Excel 97-2003 workbook, through xlrd, which tells of percent formats."""

import io
from datetime import datetime

import xlrd

from minerisk.tables.formats.sheet import Merge, Sheet, sheet_from_rows
from minerisk.tables.parsing.cells import Percent, is_percent_format
from minerisk.tables.size_limits import MAX_WORKBOOK_CELLS, check_shape


class XlsBook:
    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        self._book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        self.visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}
        formats = self._book.format_map
        self._percent_styles = {
            place
            for place, style in enumerate(self._book.xf_list)
            if style.format_key in formats
            and is_percent_format(formats[style.format_key].format_str or "")
        }

    def sheet(self, title: str) -> Sheet:
        found = self._book.sheet_by_name(title)
        check_shape(self._name, found.nrows, found.ncols, MAX_WORKBOOK_CELLS)
        return sheet_from_rows(
            [[self._value(cell) for cell in row] for row in found.get_rows()],
            [Merge(top, left, end - 1, past - 1) for top, end, left, past in found.merged_cells],
        )

    def _value(self, cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in self._percent_styles:
            return Percent.of(cell.value)
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment: datetime = xlrd.xldate_as_datetime(cell.value, self._book.datemode)
            return moment.time() if 0 <= cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#VALUE!")
        return cell.value
