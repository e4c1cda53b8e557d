import csv
import io
from datetime import date

import pytest

from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Upload


def delimited(rows, delimiter=",", encoding="utf-8", ending="\r\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(rows)
    return text.getvalue().encode(encoding)


def filled_cells(rows):
    """Each cell's place, value and number format. A pair is a value with its format."""
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell not in (None, ""):
                usual = "yyyy-mm-dd" if isinstance(cell, date) else "General"
                yield row, column, *(cell if isinstance(cell, tuple) else (cell, usual))


def xlsx(sheets, merges=(), hidden=(), hidden_rows=(), hidden_columns=()):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row, column, value, number_format in filled_cells(rows):
            sheet.cell(row + 1, column + 1, value).number_format = number_format
        for top, left, bottom, right in merges:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
        for row in hidden_rows:
            sheet.row_dimensions[row + 1].hidden = True
        for column in hidden_columns:
            sheet.column_dimensions[chr(ord("A") + column)].hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(sheets, merges=(), hidden=(), hidden_rows=(), hidden_columns=()):
    import xlwt

    book = xlwt.Workbook()
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        sheet.visibility = int(title in hidden)
        for row, column, value, number_format in filled_cells(rows):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=number_format))
        for top, left, bottom, right in merges:
            sheet.merge(top, bottom, left, right)
        for line in (*map(sheet.row, hidden_rows), *map(sheet.col, hidden_columns)):
            line.hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods_cell(cell):
    from odf.table import TableCell
    from odf.text import P

    if cell in (None, ""):
        return TableCell()
    if isinstance(cell, tuple) and cell[1] == "[h]:mm":
        hours, minutes = divmod(round(cell[0] * 1440), 60)
        return TableCell(valuetype="time", timevalue=f"PT{hours}H{minutes}M0S", stylename="hours")
    if isinstance(cell, tuple):
        return TableCell(valuetype="percentage" if cell[1][-1] == "%" else "float", value=cell[0])
    if isinstance(cell, date):
        return TableCell(valuetype="date", datevalue=cell.isoformat())
    if not isinstance(cell, str):
        return TableCell(valuetype="float", value=cell)
    element = TableCell(valuetype="string")
    element.addElement(P(text=cell))
    return element


def ods(sheets, merges=(), hidden=(), hidden_rows=(), hidden_columns=()):
    from odf.number import TimeStyle
    from odf.opendocument import OpenDocumentSpreadsheet
    from odf.style import Style, TableProperties
    from odf.table import Table, TableCell, TableColumn, TableRow

    book = OpenDocumentSpreadsheet()
    unseen = Style(name="unseen", family="table")
    unseen.addElement(TableProperties(display="false"))
    book.automaticstyles.addElement(unseen)
    book.automaticstyles.addElement(TimeStyle(name="elapsed", truncateonoverflow="false"))
    book.automaticstyles.addElement(
        Style(name="hours", family="table-cell", datastylename="elapsed")
    )
    for title, rows in sheets.items():
        sheet = Table(name=title, **({"stylename": unseen} if title in hidden else {}))
        elements = [[ods_cell(cell) for cell in row] for row in rows]
        for top, left, bottom, right in merges:
            elements[top][left].setAttribute("numberrowsspanned", bottom - top + 1)
            elements[top][left].setAttribute("numbercolumnsspanned", right - left + 1)
        for column in range(9):
            sheet.addElement(
                TableColumn(visibility="collapse" if column in hidden_columns else "visible")
            )
        # Like LibreOffice, fill the rest of the sheet with repeated empty cells.
        for place, cells in enumerate([*elements, None]):
            row = TableRow() if cells is not None else TableRow(numberrowsrepeated=1_048_000)
            row.setAttribute("visibility", "filter" if place in hidden_rows else "visible")
            for cell in [*(cells or []), TableCell(numbercolumnsrepeated=16_000)]:
                row.addElement(cell)
            sheet.addElement(row)
        book.spreadsheet.addElement(sheet)
    book.write(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="session")
def saved():
    """The bytes of rows, or of named sheets, as another program saves them in some format."""

    def save(rows, form="csv", **how):
        if form == "csv":
            return delimited(rows, **how)
        sheets = rows if isinstance(rows, dict) else {"Sites": rows}
        return {"xlsx": xlsx, "xls": xls, "ods": ods}[form](sheets, **how)

    return save


@pytest.fixture(scope="session")
def opened(saved):
    """The table in some text, bytes or rows. The file's name never tells its format."""

    def open_(content, form="csv", options=None, **how):
        if isinstance(content, str):
            content = content.encode()
        data = content if isinstance(content, bytes) else saved(content, form, **how)
        return open_table(Upload("sites.xlsx", data), ReadOptions(**(options or {})))

    return open_
