"""The sheets of an xlsx workbook.

calamine reads the values. It tells of neither percent formats nor formulas that have no saved
value, and it ends the process if a sheet's extent does not fit in memory, so a sheet's XML is
surveyed for these first.
"""

import io
import posixpath
from functools import cache
from xml.etree.ElementTree import fromstring
from xml.parsers import expat
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from minerisk.messages import say
from minerisk.tables.formats.sheet import Merge, Sheet, sheet_from_rows
from minerisk.tables.parsing.cells import Percent, is_percent_format
from minerisk.tables.parsing.normalisation import column_letters, listed
from minerisk.tables.size_limits import MAX_WORKBOOK_CELLS, check_shape

_BUILT_IN_PERCENT_FORMATS = ("9", "10")


class XlsxBook:
    def __init__(self, data: bytes, archive: ZipFile, name: str) -> None:
        self._archive, self._name = archive, name
        self._parts = {part.replace("\\", "/").lower(): part for part in archive.namelist()}
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        links = self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link["Id"]: posixpath.join("/xl", link["Target"]) for link in links}
        self._paths = {
            sheet["name"]: posixpath.normpath(targets.get(sheet["id"], "")).lstrip("/")
            for sheet in self._elements("xl/workbook.xml", "sheet")
        }
        self._percent_styles = self._find_percent_styles()
        self._never_calculated = any(
            settings.get("fullCalcOnLoad") in ("1", "true")
            for settings in self._elements("xl/workbook.xml", "calcPr")
        )

    def _elements(self, path: str, *tags: str) -> list[dict[str, str]]:
        """The attributes of some elements of a part, without their namespaces."""
        if path not in self._parts:
            return []
        root = fromstring(self._archive.read(self._parts[path]))
        found = root.iterfind("./" + "".join(f"/{{*}}{tag}" for tag in tags))
        return [{key.rpartition("}")[2]: text for key, text in e.attrib.items()} for e in found]

    def _find_percent_styles(self) -> set[str]:
        formats = dict.fromkeys(_BUILT_IN_PERCENT_FORMATS, "0%")
        for custom in self._elements("xl/styles.xml", "numFmts", "numFmt"):
            formats[custom["numFmtId"]] = custom.get("formatCode", "")
        return {
            str(place)
            for place, style in enumerate(self._elements("xl/styles.xml", "cellXfs", "xf"))
            if is_percent_format(formats.get(style.get("numFmtId", ""), ""))
        }

    def sheet(self, title: str) -> Sheet:
        survey = _Survey(self._name, self._percent_styles)
        with self._archive.open(self._parts[self._paths[title].lower()]) as part:
            survey.parser.ParseFile(part)
        found = self._book.get_sheet_by_name(title, load_merged_cells=True)
        rows: list[list[object]] = [
            [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for row in found.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        for row, column in survey.percents:
            if type(cell := _cell(rows, row, column)) in (int, float):
                rows[row][column] = Percent.of(float(str(cell)))
        unsaved = self._unsaved_formulas(rows, survey)
        for (row, column), formula in unsaved.items():
            rows.extend([] for _ in range(row + 1 - len(rows)))
            rows[row].extend([None] * (column + 1 - len(rows[row])))
            rows[row][column] = f"={formula}"
        merges = [Merge(*first, *last) for first, last in found.merged_cell_ranges]
        sheet = sheet_from_rows(rows, merges)
        if unsaved:
            cells = (f"{column_letters(column)}{row + 1}" for row, column in unsaved)
            sheet.notes.append(
                say(
                    "Formulas with no saved result were read as text: {cells}. To use their "
                    "results, open the workbook in Excel and save it.",
                    cells=listed(cells, len(unsaved)),
                )
            )
        return sheet

    def _unsaved_formulas(
        self, rows: list[list[object]], survey: "_Survey"
    ) -> dict[tuple[int, int], str]:
        results = {place: _cell(rows, *place) for place in survey.formulas}
        # Programs that cannot calculate save every result as 0, and ask Excel to do it on opening.
        if self._never_calculated and all(cell in (0, "", "0%") for cell in results.values()):
            return survey.formulas
        return {place: survey.formulas[place] for place, cell in results.items() if cell == ""}


def _cell(rows: list[list[object]], row: int, column: int) -> object:
    return rows[row][column] if row < len(rows) and column < len(rows[row]) else ""


@cache
def _column_position(letters: str) -> int:
    before = _column_position(letters[:-1]) + 1 if len(letters) > 1 else 0
    return 26 * before + ord(letters[-1].upper()) - ord("A")


class _Survey:
    """One pass over a sheet's XML for its extent, percentages and numeric formulas."""

    def __init__(self, name: str, percent_styles: set[str]) -> None:
        self.percents: list[tuple[int, int]] = []
        self.formulas: dict[tuple[int, int], str] = {}
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._name, self._percent_styles = name, percent_styles
        self._row = self._column = -1
        self._height = self._width = 0
        self._cell: dict[str, str] = {}
        self._in_cells = False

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
            self._filled(tag)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif tag == "extLst":  # Drop-down lists keep formulas here.
            self._in_cells = False

    def _filled(self, tag: str) -> None:
        if self._row >= self._height or self._column >= self._width:
            self._height = max(self._height, self._row + 1)
            self._width = max(self._width, self._column + 1)
            check_shape(self._name, self._height, self._width, MAX_WORKBOOK_CELLS)
        if tag == "v" and self._cell.get("s", "0") in self._percent_styles:
            self.percents.append((self._row, self._column))
        elif tag == "f" and self._cell.get("t") != "str":
            self.formulas[self._row, self._column] = ""
            self.parser.CharacterDataHandler = self._formula_text
            self.parser.EndElementHandler = self._formula_end

    def _formula_text(self, text: str) -> None:
        self.formulas[self._row, self._column] += text

    def _formula_end(self, tag: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
