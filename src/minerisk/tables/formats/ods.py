"""The sheets of an OpenDocument workbook.

calamine gives a percentage as a bare fraction and omits merged cells, and odfpy holds the whole
document as objects, so the cells are taken straight from the XML.
"""

import re
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element, iterparse

from minerisk.tables.formats.sheet import Merge, Sheet, columns_from_rows
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.formats.workbook import is_zip, open_zip
from minerisk.tables.parsing.cells import Percent, read_number
from minerisk.tables.size_limits import MAX_COLUMNS, MAX_WORKBOOK_CELLS, check_shape

_NUMBER, _OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}"
    for part in ("datastyle", "office", "style", "table", "text")
)
_TIME = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")


def is_ods(file: TableFile) -> bool:
    return is_zip(file) and "content.xml" in open_zip(file).namelist()


class OdsBook:
    def __init__(self, file: TableFile) -> None:
        self.visible: dict[str, bool] = {}
        self._grids: dict[str, _Grid] = {}
        hidden_styles = set()
        duration_styles: set[str] = set()
        grid = _Grid(file.name, MAX_WORKBOOK_CELLS, duration_styles)
        with open_zip(file).open("content.xml") as content:
            for _, element in iterparse(content):
                if element.tag == f"{_TABLE}table-row":
                    grid.add_row(element)
                    element.clear()
                elif element.tag == f"{_TABLE}table-column":
                    grid.add_column(element)
                elif element.tag == f"{_TABLE}table":
                    title = element.get(f"{_TABLE}name", "")
                    self.visible[title] = element.get(f"{_TABLE}style-name") not in hidden_styles
                    self._grids[title] = grid
                    cells_left = grid.max_cells - len(grid.rows) * grid.width
                    grid = _Grid(file.name, cells_left, duration_styles)
                elif style := element.get(f"{_STYLE}name"):
                    if any(part.get(f"{_TABLE}display") == "false" for part in element):
                        hidden_styles.add(style)
                    # Hours that run past 24, in a number format or in a cell style that uses one.
                    runs_on = element.get(f"{_NUMBER}truncate-on-overflow") == "false"
                    if runs_on or element.get(f"{_STYLE}data-style-name") in duration_styles:
                        duration_styles.add(style)

    def sheet(self, title: str) -> Sheet:
        grid = self._grids[title]
        return Sheet(
            columns_from_rows(grid.rows),
            grid.merges,
            hidden_rows=grid.hidden_rows,
            hidden_columns=[place for place, c in enumerate(grid.columns) if _is_hidden(c)],
        )


class _Grid:
    """A sheet's rows. Runs of empty cells, which often fill the sheet, are only counted."""

    def __init__(self, name: str, max_cells: int, duration_styles: set[str]) -> None:
        self.name, self.max_cells, self.duration_styles = name, max_cells, duration_styles
        self.rows: list[list[object]] = []
        self.columns: list[Element] = []
        self.merges: list[Merge] = []
        self.hidden_rows: list[int] = []
        self.height = self.width = 0

    def add_column(self, column: Element) -> None:
        room = MAX_COLUMNS - len(self.columns)
        self.columns += [column] * min(_count(column, "columns-repeated"), room)

    def add_row(self, row: Element) -> None:
        top, repeats = self.height, _count(row, "rows-repeated")
        self.height += repeats
        cells: list[object] = []
        past = 0
        for cell in row:
            left, past = past, past + _count(cell, "columns-repeated")
            if cell.tag != f"{_TABLE}table-cell":
                continue
            if (value := self._duration(cell, left)) is None and (value := _value(cell)) == "":
                continue
            self.width = max(self.width, past)
            check_shape(self.name, self.height, self.width, self.max_cells)
            cells += [None] * (left - len(cells)) + [value] * (past - left)
            down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if down * across > 1:
                self.merges.append(Merge(top, left, top + down - 1, left + across - 1))
        if cells:
            self.rows += [[]] * (top - len(self.rows)) + [cells] * repeats
            self.hidden_rows += range(top, self.height) if _is_hidden(row) else ()

    def _duration(self, cell: Element, place: int) -> object:
        """A duration is stored like a time of day. Only its style tells them apart."""
        if not (found := _TIME.fullmatch(cell.get(f"{_OFFICE}time-value", ""))):
            return None
        style = cell.get(f"{_TABLE}style-name")
        if style is None and place < len(self.columns):
            style = self.columns[place].get(f"{_TABLE}default-cell-style-name")
        hours, minutes, seconds = map(float, found.groups())
        is_duration = style in self.duration_styles or 24 <= hours < 1e5
        return timedelta(hours=hours, minutes=minutes, seconds=seconds) if is_duration else None


def _is_hidden(row_or_column: Element) -> bool:
    return row_or_column.get(f"{_TABLE}visibility") in ("collapse", "filter")


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))


def _value(cell: Element) -> object:
    shown = "\n".join(_text(paragraph) for paragraph in cell.iterfind(f"{_TEXT}p"))
    if shown.startswith(("#", "Err:")) and cell.get(f"{_TABLE}formula"):
        return shown
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency":
            number = float(cell.attrib[f"{_OFFICE}value"])
            # A conditional format may show it as a percentage.
            seen = read_number(shown).value if shown.endswith("%") else number
            return Percent.of(number) if abs(seen - 100 * number) < abs(seen - number) else number
        case "percentage":
            return Percent.of(float(cell.attrib[f"{_OFFICE}value"]))
        case "date":
            return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"]).replace(tzinfo=None)
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
        case None if not shown:
            return cell.get(f"{_TABLE}formula", "").removeprefix("of:")
        case _:
            return shown or cell.get(f"{_OFFICE}string-value", "")


def _text(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), 100)
    if element.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
        return "\t" if element.tag.endswith("tab") else "\n"
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
