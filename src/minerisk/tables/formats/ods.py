"""The sheets of an OpenDocument workbook.

calamine gives a percentage as a bare fraction and omits merged cells, and odfpy holds the whole
document as objects, so the cells are taken straight from the XML.
"""

from datetime import datetime
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from minerisk.tables.formats.sheet import Merge, Sheet, sheet_from_rows
from minerisk.tables.parsing.cells import Percent
from minerisk.tables.size_limits import MAX_WORKBOOK_CELLS, check_shape

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}"
    for part in ("office", "style", "table", "text")
)


class OdsBook:
    def __init__(self, archive: ZipFile, name: str) -> None:
        self.visible: dict[str, bool] = {}
        self._grids: dict[str, _Grid] = {}
        hidden_styles = set()
        grid = _Grid(name, MAX_WORKBOOK_CELLS)
        with archive.open("content.xml") as content:
            for _, element in iterparse(content):
                if element.tag == f"{_TABLE}table-row":
                    grid.add_row(element)
                    element.clear()
                elif element.tag == f"{_TABLE}table":
                    title = element.get(f"{_TABLE}name", "")
                    self.visible[title] = element.get(f"{_TABLE}style-name") not in hidden_styles
                    self._grids[title] = grid
                    grid = _Grid(name, grid.max_cells - len(grid.rows) * grid.width)
                elif element.tag == f"{_STYLE}style" and any(
                    part.get(f"{_TABLE}display") == "false" for part in element
                ):
                    hidden_styles.add(element.get(f"{_STYLE}name"))

    def sheet(self, title: str) -> Sheet:
        return sheet_from_rows(self._grids[title].rows, self._grids[title].merges)


class _Grid:
    """A sheet's rows. Runs of empty cells, which often fill the sheet, are only counted."""

    def __init__(self, name: str, max_cells: int) -> None:
        self.name, self.max_cells = name, max_cells
        self.rows: list[list[object]] = []
        self.merges: list[Merge] = []
        self.height = self.width = 0

    def add_row(self, row: Element) -> None:
        top, repeats = self.height, _count(row, "rows-repeated")
        self.height += repeats
        cells: list[object] = []
        past = 0
        for cell in row:
            left, past = past, past + _count(cell, "columns-repeated")
            if cell.tag != f"{_TABLE}table-cell" or (value := _value(cell)) == "":
                continue
            self.width = max(self.width, past)
            check_shape(self.name, self.height, self.width, self.max_cells)
            cells += [None] * (left - len(cells)) + [value] * (past - left)
            down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if down * across > 1:
                self.merges.append(Merge(top, left, top + down - 1, left + across - 1))
        if cells:
            self.rows += [[]] * (top - len(self.rows)) + [cells] * repeats


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))


def _value(cell: Element) -> object:
    shown = "\n".join(_text(paragraph) for paragraph in cell.iterfind(f"{_TEXT}p"))
    if shown.startswith(("#", "Err:")) and cell.get(f"{_TABLE}formula"):
        return shown
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency":
            return float(cell.attrib[f"{_OFFICE}value"])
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
