"""The sheets of an Excel 97-2003 workbook, through xlrd, which tells of percent formats."""

import io
import re
from contextlib import suppress
from datetime import datetime, timedelta

import xlrd

from minerisk.tables.formats.sheet import Merge, Sheet, columns_from_rows
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.parsing.cells import Percent, is_percent_format
from minerisk.tables.size_limits import MAX_WORKBOOK_CELLS, check_shape

_DURATION_FORMAT = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_EMPTY_STRING = bytes(3)


def is_xls(file: TableFile) -> bool:
    return file.data.startswith(b"\xd0\xcf\x11\xe0")


class _Book(xlrd.book.Book):  # type: ignore[misc]
    def handle_sst(self, data: bytes) -> None:
        """Read all shared strings, whatever their stated count. Some programs state it wrong."""
        records = [data]
        while (more := self.get_record_parts_conditional(xlrd.biffh.XL_CONTINUE))[0]:
            records.append(more[2])
        most = sum(map(len, records)) // len(_EMPTY_STRING)
        records[-1] += _EMPTY_STRING * most
        self._sharedstrings, self._rich_text_runlist_map = xlrd.book.unpack_SST_table(records, most)


class XlsBook:
    def __init__(self, file: TableFile) -> None:
        self._name, self._book = file.name, _Book()
        # These are the steps of xlrd.open_workbook, which takes no subclass.
        self._book.biff2_8_load(
            file_contents=file.data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        self._book.biff_version = self._book.getbof(xlrd.biffh.XL_WORKBOOK_GLOBALS)
        self._book.parse_globals()
        self._book._sheet_list = [None] * len(self._book.sheet_names())
        self._book.get_sheets()
        self.visible = {sheet.name: not sheet.visibility for sheet in self._book._sheet_list}
        codes = {key: found.format_str or "" for key, found in self._book.format_map.items()}
        formats = dict(enumerate(codes.get(style.format_key, "") for style in self._book.xf_list))
        self._percents = {style for style, code in formats.items() if is_percent_format(code)}
        self._durations = {s for s, code in formats.items() if _DURATION_FORMAT.search(code)}

    def sheet(self, title: str) -> Sheet:
        found = self._book.sheet_by_name(title)
        check_shape(self._name, found.nrows, found.ncols, MAX_WORKBOOK_CELLS)
        return Sheet(
            columns_from_rows([[self._value(cell) for cell in row] for row in found.get_rows()]),
            [Merge(top, left, end - 1, past - 1) for top, end, left, past in found.merged_cells],
            hidden_rows=[row for row, info in found.rowinfo_map.items() if info.hidden],
            hidden_columns=[c for c, info in found.colinfo_map.items() if info.hidden],
        )

    def _value(self, cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#VALUE!")
        if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in self._percents:
            return Percent.of(cell.value)
        # A number that no date can be, such as 20240105, stays a number.
        with suppress(OverflowError):
            if isinstance(cell.value, float) and cell.xf_index in self._durations:
                return timedelta(milliseconds=round(cell.value * 86_400_000))
            if cell.ctype == xlrd.XL_CELL_DATE:
                moment: datetime = xlrd.xldate_as_datetime(cell.value, self._book.datemode)
                return moment.time() if 0 <= cell.value < 1 else moment
        return cell.value
