"""The sheets of an xlsx workbook.

calamine reads the values. It does not tell of percent formats, hidden cells or formulas with no
saved result, and it ends the process if a sheet's extent does not fit in memory. So one pass over
a sheet's XML looks for these first.
"""

import io
import posixpath
from collections.abc import Iterator
from datetime import time, timedelta
from functools import cache
from itertools import product, starmap
from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from minerisk.messages import say
from minerisk.tables.formats.sheet import Merge, Sheet, columns_from_rows
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.formats.workbook import open_zip
from minerisk.tables.parsing.cells import Percent, cell_text, is_percent_format
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.size_limits import MAX_COLUMNS, MAX_WORKBOOK_CELLS, check_shape

_BUILT_IN_PERCENT_FORMATS = ("9", "10")
_TRUE = ("1", "true")
_ZEROS = (0, time(), timedelta())
_RULES_MET_BY_ANY_NUMBER = ("notContainsBlanks", "notContainsErrors")

Place = tuple[int, int]


class XlsxBook:
    def __init__(self, file: TableFile) -> None:
        archive = self._archive = open_zip(file)
        self._name = file.name
        self._parts = {"/" + part.replace("\\", "/").lower(): part for part in archive.namelist()}
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        self.visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        path = self._links("/").get("officeDocument", "/xl/workbook.xml")
        workbook, links = self._xml(path), self._links(path)
        self._paths = {
            sheet.attrib["name"]: links.get(link, "")
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        self._never_calculated = any(
            settings.get("fullCalcOnLoad") in _TRUE for settings in workbook.iterfind("{*}calcPr")
        )
        styles = self._xml(links.get("styles", "/xl/styles.xml"))
        percents = {
            *_BUILT_IN_PERCENT_FORMATS,
            *(
                custom.get("numFmtId")
                for custom in styles.iterfind("{*}numFmts/{*}numFmt")
                if is_percent_format(custom.get("formatCode", ""))
            ),
        }
        self._percent_styles = {
            str(place)
            for place, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if style.get("numFmtId") in percents
        }
        self._conditional_percent_styles = {
            str(place)
            for place, style in enumerate(styles.iterfind("{*}dxfs/{*}dxf"))
            if any(is_percent_format(part.get("formatCode", "")) for part in style)
        }

    def _xml(self, path: str) -> Element:
        part = self._parts.get(path.lower())
        return fromstring(self._archive.read(part)) if part else Element("missing")

    def _links(self, path: str) -> dict[str, str]:
        """The paths that a part refers to, each under its ID and under its type."""
        folder, file = posixpath.split(path)
        return {
            key: posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
            for link in self._xml(posixpath.join(folder, f"_rels/{file}.rels"))
            for key in (link.attrib["Id"], posixpath.basename(link.get("Type", "")))
        }

    def sheet(self, title: str) -> Sheet:
        scan = _SheetScan(self._name, self._percent_styles)
        with self._archive.open(self._parts[self._paths[title].lower()]) as part:
            scan.parser.ParseFile(part)
        found = self._book.get_sheet_by_name(title, load_merged_cells=True)
        rows: list[list[object]] = [
            [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for row in found.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        notes = []
        if unsaved := self._show_unsaved_formulas(rows, scan):
            notes.append(
                say(
                    "Formulas with no saved result were read as text: {cells}. To use their "
                    "results, open the workbook in Excel and save it.",
                    cells=listed(starmap(xl_rowcol_to_cell, unsaved)),
                )
            )
        if doubtful := self._show_percentages(rows, scan):
            notes.append(
                say(
                    "A conditional format may show some numbers as percentages, so they were "
                    "read as text: {cells}. Give them an ordinary number or percent format.",
                    cells=listed(starmap(xl_rowcol_to_cell, doubtful)),
                )
            )
        return Sheet(
            columns_from_rows(rows),
            [Merge(*first, *last) for first, last in found.merged_cell_ranges],
            notes,
            hidden_rows=scan.hidden_rows,
            hidden_columns=scan.hidden_columns,
        )

    def _show_unsaved_formulas(self, rows: list[list[object]], scan: "_SheetScan") -> list[Place]:
        # Programs that cannot calculate save a result as 0, and ask Excel to do it on opening.
        no_result = ("", *_ZEROS) if self._never_calculated else ("",)
        unsaved = [place for place in scan.formulas if _cell(rows, *place) in no_result]
        for row, column in unsaved:
            rows.extend([] for _ in range(row + 1 - len(rows)))
            rows[row].extend([None] * (column + 1 - len(rows[row])))
            rows[row][column] = f"={scan.formulas[row, column]}"
        return unsaved

    def _show_percentages(self, rows: list[list[object]], scan: "_SheetScan") -> list[Place]:
        """Returns the cells that are percentages only if a condition holds."""
        certain, possible = set(scan.percents), set[Place]()
        for ranges, kind, style in scan.conditional_formats:
            if style in self._conditional_percent_styles:
                places = certain if kind in _RULES_MET_BY_ANY_NUMBER else possible
                places.update(_places(ranges, scan.height, scan.width))
        doubtful = []
        for row, column in certain | possible:
            if isinstance(number := _cell(rows, row, column), bool):
                continue
            if isinstance(number, int | float) and (row, column) in certain:
                rows[row][column] = Percent.of(number)
            elif isinstance(number, int | float) and number:
                rows[row][column] = f"{cell_text(number)} or {Percent.of(number)}"
                doubtful.append((row, column))
        return sorted(doubtful)


def _cell(rows: list[list[object]], row: int, column: int) -> object:
    return rows[row][column] if row < len(rows) and column < len(rows[row]) else ""


def _places(ranges: str, height: int, width: int) -> Iterator[Place]:
    """The cells of ranges such as "A2:B9 D4", within a sheet's extent."""
    for corners in (span.upper().split(":") for span in ranges.split()):
        (top, left), (bottom, right) = map(_corner, (corners[0], corners[-1]), ("1", str(height)))
        yield from product(range(top, min(bottom + 1, height)), range(left, min(right + 1, width)))


def _corner(address: str, row: str) -> Place:
    """A corner of a range. In a range of whole columns, such as "A:B", it lies in ``row``."""
    place: Place = xl_cell_to_rowcol(address if address[-1].isdigit() else address + row)
    return place


@cache
def _column_position(letters: str) -> int:
    return _corner(letters.upper(), "1")[1]


class _SheetScan:
    """One pass over a sheet's XML, for what calamine does not tell."""

    def __init__(self, name: str, percent_styles: set[str]) -> None:
        self.height = self.width = 0
        self.percents: list[Place] = []
        self.formulas: dict[Place, str] = {}
        """The formula of each cell whose result is not text."""
        self.conditional_formats: set[tuple[str, str, str]] = set()
        """Each rule's ranges, kind and style."""
        self.hidden_rows: list[int] = []
        self.hidden_columns: list[int] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._name, self._percent_styles = name, percent_styles
        self._row = self._column = -1
        self._cell: dict[str, str] = {}
        self._ranges, self._in_cells = "", False

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.partition(":")[2]
        if tag == "c":
            self._cell, self._in_cells = attributes, True
            if address := attributes.get("r"):
                letters = address.rstrip("0123456789")
                self._row = int(address[len(letters) :]) - 1
                self._column = _column_position(letters)
            else:
                self._column += 1
        elif tag in ("v", "is", "f") and self._in_cells:
            self._filled(tag, attributes)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
            if attributes.get("hidden") in _TRUE or attributes.get("ht") == "0":
                self.hidden_rows.append(self._row)
        elif tag == "col" and (attributes.get("hidden") in _TRUE or attributes.get("width") == "0"):
            last = min(int(attributes["max"]), MAX_COLUMNS)
            self.hidden_columns += range(int(attributes["min"]) - 1, last)
        elif tag == "conditionalFormatting":
            self._ranges = attributes.get("sqref", "")
        elif tag == "cfRule":
            rule = self._ranges, attributes.get("type", ""), attributes.get("dxfId", "")
            self.conditional_formats.add(rule)
        elif tag == "extLst":  # Drop-down lists keep formulas here.
            self._in_cells = False

    def _filled(self, tag: str, attributes: dict[str, str]) -> None:
        place = self._row, self._column
        if self._row >= self.height or self._column >= self.width:
            self._extend(*place)
        if self._cell.get("t") == "str":
            self.formulas.pop(place, None)
        elif tag == "v" and self._cell.get("s", "0") in self._percent_styles:
            self.percents.append(place)
        elif tag == "f":
            # An array's formula stands in its first cell only.
            array = attributes.get("ref", "") if attributes.get("t") != "shared" else ""
            if array:
                self._extend(*_corner(array.upper().split(":")[-1], "1"))
            self._read_formula([*_places(array, self.height, self.width)] or [place])

    def _extend(self, row: int, column: int) -> None:
        self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
        check_shape(self._name, self.height, self.width, MAX_WORKBOOK_CELLS)

    def _read_formula(self, places: list[Place]) -> None:
        pieces: list[str] = []

        def end(tag: str) -> None:
            self.formulas.update(dict.fromkeys(places, "".join(pieces)))
            self.parser.CharacterDataHandler = self.parser.EndElementHandler = None

        self.parser.CharacterDataHandler, self.parser.EndElementHandler = pieces.append, end
