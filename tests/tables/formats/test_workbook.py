import io
import struct
from datetime import date, timedelta
from zipfile import ZipFile

import numpy as np
import pytest
import xlsxwriter

from minerisk.messages import InputError

BOOKS = ["xlsx", "xls", "ods"]
ROWS = [["Depth", "Grade"], [120, 1], [340, 2]]


def written(fill, *column):
    """A workbook from a program that does not calculate formulas."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", *column])
        fill(book, sheet)
    return file.getvalue()


def test_one_saved_result_says_nothing_of_other_formulas(opened):
    def fill(book, sheet):
        sheet.write_formula("A4", "=A2*2", None, 6)
        sheet.write_formula("A5", "=A2*2", book.add_format({"num_format": "0%"}))
        sheet.write_array_formula("A6:A7", "{=A2:A3*2}")
        sheet.write_array_formula("A8:A9", "{=A2:A3*2}", None, 6)

    table = opened(written(fill, 3, 0))
    np.testing.assert_array_equal(table.numbers("x").values, [3, 0, 6, *[np.nan] * 3, 6, np.nan])
    assert "A5, A6, A7, A9" in str(table.layout_notes[0])


@pytest.mark.parametrize(
    ("rule", "code", "expected"),
    [
        ({"type": "no_blanks"}, "0.0%", [1.6, 0]),
        ({"type": "cell", "criteria": "<", "value": 1}, "0.0%", [np.nan, 0]),
        ({"type": "no_blanks"}, "0.00", [0.016, 0]),
    ],
)
def test_a_conditional_percentage_is_never_read_as_a_fraction(opened, rule, code, expected):
    def fill(book, sheet):
        style = book.add_format({"num_format": code})
        sheet.conditional_format("A1:XFD1048576", rule | {"format": style})

    table = opened(written(fill, 0.016, 0))
    np.testing.assert_array_equal(table.numbers("x").values, expected)
    assert any("conditional" in str(n) for n in table.layout_notes) == np.isnan(expected[0])


@pytest.mark.parametrize("form", BOOKS)
def test_durations_are_hours(opened, form):
    table = opened([["Stand-up time"], [(0.0625, "[h]:mm")], [(2.5, "[h]:mm")]], form)
    assert table.cells["Stand-up time"].tolist() == [timedelta(hours=1.5), timedelta(hours=60)]
    assert (table.values["Stand-up time"].tolist(), table.unit(table.headers[0])) == (
        [1.5, 60],
        "h",
    )


@pytest.mark.parametrize("form", ["xlsx", "xls"])
def test_a_number_too_large_for_its_date_cell_stays_a_number(opened, form):
    table = opened([["Day", "x"], [date(2024, 1, 4), 1], [(20240105, "yyyy-mm-dd"), 2]], form)
    assert [table.text(row, "Day") for row in range(2)] == ["2024-01-04", "20240105"]


@pytest.mark.parametrize("count", [0, 1, 5, 2**30])
def test_an_xls_may_miscount_its_strings(opened, saved, count):
    counts = struct.pack("<ii", 2, 2) + b"\5\0\0Depth"
    data = saved(ROWS, "xls")
    assert counts in data
    table = opened(data.replace(counts, struct.pack("<ii", 2, count) + counts[8:]))
    assert table.headers == ROWS[0]


def test_an_xls_with_many_strings(opened):
    names = [f"采空区 {number}" * 9 for number in range(400)]
    assert (
        opened([["Site", "x"], *([name, 1] for name in names)], "xls").cells["Site"].tolist()
        == names
    )


def test_an_xlsx_may_keep_its_parts_in_any_folder(opened, saved):
    source = ZipFile(io.BytesIO(saved([["CH4"], [(0.016, "0.0%")]], "xlsx")))
    with ZipFile(file := io.BytesIO(), "w") as moved:
        for part in source.namelist():
            moved.writestr(part.removeprefix("xl/"), source.read(part).replace(b"xl/", b""))
    assert opened(file.getvalue()).values["CH4"].tolist() == [1.6]


@pytest.mark.parametrize("form", ["xlsx", "csv"])
@pytest.mark.parametrize("delimiter", " ,;\t")
def test_rows_that_sit_in_one_cell_are_refused_with_the_remedy(opened, delimiter, form):
    rows = [["Depth", "Span", "Grade"], ["120", "5.5", "Low"], ["340", "7", "High"]]
    lines = [delimiter.join(row) for row in rows]
    content = [[line] for line in lines] if form == "xlsx" else "\n".join(f'"{x}"' for x in lines)
    with pytest.raises(InputError, match=r"sits in one cell.*Text to Columns"):
        opened(content, form)


@pytest.mark.parametrize("form", BOOKS)
def test_hidden_rows_and_columns_are_read_and_counted(opened, form):
    rows = [["Survey"], ["Depth", "Cost", "Grade"], [120, 9, 1], [340, 8, 2], [200, 7, 1]]
    table = opened(rows, form, hidden_rows=[0, 3], hidden_columns=[1, 7])
    assert (len(table), table.hidden_rows, table.hidden_columns) == (3, [1], ["Cost"])
    assert "rows (1) were read like the others: 4." in str(table.layout_notes[1])
    assert "columns were read like the others: B." in str(table.layout_notes[2])


@pytest.mark.parametrize("form", BOOKS)
def test_percentages_read_as_shown(opened, form):
    cells = [(0.016, "0.0%"), "1.6%", (0.07, "0%"), (0.944, "0.00%"), (1.6, '0.0"%"')]
    table = opened([["CH4"], *([cell] for cell in cells)], form)
    assert table.values["CH4"].tolist() == [1.6, 1.6, 7, 94.4, 1.6]
    assert table.unit(table.headers[0]) == "%"


def test_a_fraction_among_percentages_is_not_taken_for_a_safe_reading(opened):
    table = opened([["CH4"], [(0.005, "0.0%")], [(0.007, "0.0%")], [0.016]], "xlsx")
    np.testing.assert_array_equal(table.values["CH4"], [0.5, 0.7, np.nan])
    assert any("A4 '0.016'" in str(note) for note in table.notes)


@pytest.mark.parametrize("form", BOOKS)
def test_dates_are_not_numbers(opened, form):
    table = opened([["Day", "x"], [date(2024, 1, 5), 1], [date(2024, 1, 6), 2]], form)
    assert table.kind(table.headers[0]) == "date"
    assert table.values["Day"].tolist() == ["2024-01-05", "2024-01-06"]


def test_error_cells_and_formulas_without_results_are_reported(opened):
    table = opened([["x", "y"], [1, 1], ["#DIV/0!", 2], [3, "=A4*2"], [4, 5]], "xlsx")
    assert table.values.isna().sum().tolist() == [1, 1]
    notes = " ".join(map(str, table.notes))
    assert "A3 '#DIV/0!'" in notes
    assert "no saved result were read as text: B4" in notes


@pytest.mark.parametrize(("result", "expected"), [(0, np.nan), (6, 6)])
def test_a_formulas_placeholder_is_not_taken_for_zero(opened, result, expected):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 3])
        sheet.write_formula(2, 0, "=A2*2", None, result)
    np.testing.assert_array_equal(opened(file.getvalue()).values["x"], [3, expected])


@pytest.mark.parametrize("form", BOOKS)
def test_choosing_a_sheet(opened, form):
    sheets = {"North": ROWS, "South 区": ROWS[:2]}
    with pytest.raises(InputError, match=r"'North', 'South 区'.*--sheet"):
        opened(sheets, form)
    assert [len(opened(sheets, form, {"sheet": s})) for s in ("north", "2", 1)] == [2, 1, 2]
    with pytest.raises(InputError, match="no sheet 'East'"):
        opened(sheets, form, {"sheet": "East"})


@pytest.mark.parametrize("form", BOOKS)
def test_empty_hidden_and_explanatory_sheets_do_not_count(opened, form):
    sheets = {"Read me": [["Goafs"], ["See the next sheet"]], "Old": ROWS[:2], "Empty": []}
    table = opened(sheets | {"Sites": ROWS, "About": ROWS[:2]}, form, hidden=["Old"])
    assert len(table) == 2
    assert "'Read me', 'Old'" in str(table.notes[0])
