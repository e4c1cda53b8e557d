import csv
import io
import random
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from minerisk.messages import InputError
from minerisk.tables.reader import open_table, read_table

BOOKS = ["xlsx", "xls", "ods"]
ROWS = [["Depth", "Grade"], [120, 1], [340, 2]]
WORDS = {
    "gbk": (["埋深", "跨度（m）", "暴露面积", "瓦斯浓度"], "岩性", ["花岗岩", "页岩", "砂岩"]),
    "cp1252": (["Höhe, m", "Fläche (m²)", "Länge", "Wärme (°C)"], "Gestein", ["Löß", "Grün; fest"]),
    "utf-8": (["σθ/MPa", "Depth, m", "Q'", "A|B"], "Rock", ['6" bolts', "a, b; c", "泥岩"]),
}


def random_table(draw, words):
    names, category, labels = words
    count = draw.choice([2, 3, 12, 300])
    table = {category: [draw.choice(labels) for _ in range(count)]}
    for name in draw.sample(names, draw.randint(1, 4)):
        scale, digits = 10 ** draw.randint(0, 5), draw.randint(0, 4)
        table[name] = [round(draw.uniform(-1, 9) * scale, digits) for _ in range(count)]
        for row in range(1, count):
            table[name][row] = table[name][row] if draw.random() > 0.1 else np.nan
    return pd.DataFrame(table)[draw.sample(list(table), len(table))]


def random_layout(draw, header, sites):
    above = draw.choice([[], [["Survey 2024"]], [["Survey, north; 2024"], []], [[], []]])
    below = draw.choice([[], [[], []], [[], ["Note: from the survey, as measured"]]])
    middle = draw.choice([[], [[]], [header]])
    rows = [*above, header, *sites[:1], *middle, *sites[1:], *below]
    if draw.random() < 0.5:
        return rows
    margin = [""] * draw.randint(0, 1)
    return [[*margin, *row, *[""] * (len(header) - len(row))] for row in rows]


@pytest.mark.parametrize("seed", range(400))
def test_any_table_in_any_dialect_reads_back_equal_or_names_an_ambiguity(opened, seed):
    draw = random.Random(seed)
    encoding = draw.choice(list(WORDS))
    table = random_table(draw, WORDS[encoding])
    form = draw.choice(["csv"] * 9 + BOOKS) if len(table) < 100 else "csv"
    style, marks = draw.choice(["", ","]), draw.choice([{}, str.maketrans(".,", ",.")])

    def typed(cell):
        if isinstance(cell, str) or np.isnan(cell):
            return cell if isinstance(cell, str) else ""
        return format(cell, style).translate(marks) if form == "csv" else cell

    sites = [[typed(cell) for cell in row] for row in table.itertuples(index=False)]
    how = {
        "delimiter": draw.choice(",;\t|"),
        "encoding": draw.choice([encoding, encoding, "utf-8-sig", "utf-16", "utf-16-le"]),
        "ending": draw.choice(["\n", "\r\n", "\r"]),
        "quoting": draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    rows = random_layout(draw, list(table), sites)
    found = opened(rows, form, **(how if form == "csv" else {}))
    try:
        for header in found.headers:
            found.refuse_ambiguous(header)
    except InputError:
        found = opened(rows, form, {"decimal": "," if marks else "."}, **how)
    assert found.values.astype(table.dtypes).equals(table)


@pytest.mark.parametrize("form", ["csv", *BOOKS])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(opened, saved, form):
    whole = saved([["Rock", "Depth", "Span"], ["页岩", 1.5, 2], ["a, b", 3, 4]], form)
    draw, refused = random.Random(0), 0
    for _ in range(150):
        data = bytearray(whole[: draw.choice([None, None, draw.randrange(1, len(whole))])])
        for _ in range(draw.randint(0, 3)):
            data[draw.randrange(len(data))] = draw.choice([0, 10, 34, 44, draw.randrange(256)])
        try:
            table = opened(bytes(data))
            assert len(table.values) == len(table) > 0
        except InputError as error:
            refused += "sites.xlsx" in str(error)
    assert refused > 10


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


def test_arff(opened):
    table = opened(
        "% a comment\n@RELATION mine\n@attribute 'burial depth' real\n@attribute note string\n"
        "@attribute class {高,低}\n\n@data\n1.5, 'a, b', 高\n% another\n?,\"it's\",低\n"
    )
    assert table.cells.fillna("").to_dict("list") == {
        "burial depth": ["1.5", ""],
        "note": ["a, b", "it's"],
        "class": ["高", "低"],
    }
    assert table.row_number(1) == 10


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y,z\n1,2,3\n1,5,2,3\n4,5,6\n", "Row 3 .* 4 cells, but the header has 3"),
        ('x,y,z\n1,2,"a\n3,4,b\n5,6,c\n', "Row 2 .* quotation mark"),
        ('x,y,z\n1,"a,2\n3,b,4\n5,"c",6\n', "Row 2 .* quotation mark"),
        ('x,y,z\n1,a,2\n3,",4\n5,",6\n', "Row 3 .* quotation mark"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n{1 2}\n", "Line 5 .* Sparse"),
        ("<html><table><tr><td>1</td></tr></table>", "web page"),
        (b"PK\x03\x04 cut short", "cannot be opened"),
        (b"\xd0\xcf\x11\xe0 locked", "password"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"", "is empty"),
    ],
)
def test_broken_files_are_refused_with_the_cause(opened, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(content)


def test_a_cell_may_hold_lines_and_delimiters(opened):
    table = opened('x,y,note\n1,2,"roof\nwet, loose, cracked"\n3,4,dry\n')
    assert table.cells["note"].tolist() == ["roof\nwet, loose, cracked", "dry"]


def test_a_named_encoding_is_used_and_checked(opened):
    data = "Глубина,x\n1,2\n".encode("koi8-r")
    assert opened(data, options={"encoding": "koi8-r"}).headers[0] == "Глубина"
    with pytest.raises(InputError, match=r"Line 1 .* not utf-8"):
        opened(data, options={"encoding": "utf8"})
    for unknown in ("klingon", "zip"):
        with pytest.raises(InputError, match="no encoding"):
            opened(data, options={"encoding": unknown})


def test_chinese_text_may_first_appear_far_down(opened):
    data = ("x,rock\n" + "1.5,shale\n" * 20_000 + "2,花岗岩\n2,石灰岩\n").encode("gbk")
    assert opened(data).values["rock"].iloc[-1] == "石灰岩"


@pytest.mark.parametrize("rows", [2, 3000])
@pytest.mark.parametrize(
    ("header", "encoding", "code_page"),
    [
        ("Dust (mg/m³)", "cp1252", "UTF-8"),
        ("Temperature (°C)", "cp1252", "cp936"),
        ("埋深", "gb18030", "cp1252"),
        ("Глубина", "cp1251", "cp1251"),
        ("瓦斯濃度", "big5", "cp950"),
    ],
)
def test_a_guessed_encoding_is_named(opened, monkeypatch, header, encoding, code_page, rows):
    monkeypatch.setattr("locale.getencoding", lambda: code_page)
    table = opened([[header, "x"], *([row / 7, row] for row in range(rows))], encoding=encoding)
    assert table.headers[0] == header
    assert f"read as {table.guessed_encoding}" in str(table.layout_notes[0])


@pytest.mark.parametrize("padding", [b"\x1a", bytes(500)])
def test_padding_after_the_last_line_is_dropped(opened, padding):
    assert opened(b"x,y\n1,2\n" + padding).values.to_dict("list") == {"x": [1], "y": [2]}


def test_paths_and_standard_input(tmp_path, monkeypatch):
    data = "埋深,x\n1,2\n".encode()
    (path := tmp_path / "矿 区.CSV").write_bytes(data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="ascii"))
    assert open_table("-").sha256 == open_table(path).sha256
    assert read_table(str(path)).to_dict("list") == {"埋深": [1], "x": [2]}
    for missing, cause in ((tmp_path, "folder"), (tmp_path / "none.csv", "no file")):
        with pytest.raises(InputError, match=cause):
            open_table(missing)
