import codecs
import csv
import io
import re
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minerisk.messages import InputError
from minerisk.tables.export.grade_colours import grade_colours, text_colour
from minerisk.tables.export.writer import (
    Style,
    check_table_output,
    graded_frame,
    table_bytes,
    write_table,
)

SUFFIXES = [".csv", ".tsv", ".xlsx"]
ABOUT = [("Model", "=1+1"), ("Trained", "2024")]
TRICKS = ["=1+1", "+A1", "-A1", "@SUM(1)", "\t=1", "{=1+1}", "<script>", "$x_1$", "<r>&</r>", "'=1"]


def added(count):
    return pd.DataFrame({"likely_grade": "low", "action_grade": "high", "p_low": [0.25] * count})


def workbook(table):
    data = table_bytes(
        graded_frame(table, added(len(table))), ".xlsx", Style(["low", "high"], ABOUT)
    )
    return openpyxl.load_workbook(io.BytesIO(data))


def test_a_csv_opens_in_excel_and_runs_nothing():
    frame = pd.DataFrame({"=岩性": [*TRICKS, "-3.5", "-", "a;=1"], "x": -3.5})
    data = table_bytes(frame, ".csv")
    assert data.startswith(codecs.BOM_UTF8)
    header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert header == ["'=岩性", "x"]
    assert not any(text.lstrip().startswith(tuple("=+-@")) for text, _ in rows[: len(TRICKS)])
    assert rows[-3:] == [["-3.5", "-3.5"], ["-", "-3.5"], ["a;'=1", "-3.5"]]


def test_a_csv_runs_nothing_where_excel_splits_at_semicolons():
    texts = [
        f"a{mark}{trick};b" for trick in [*TRICKS, '"=1"'] for mark in (";", "; ", "\n", ";\r\n")
    ]
    data = table_bytes(pd.DataFrame({"x": 1, "a;=1": texts}), ".csv").decode()
    cells = re.split("[;\r\n]", data)
    assert not any(cell.lstrip('" \t').startswith(tuple("=+-@")) for cell in cells)
    ours = pd.DataFrame({"x": [1], "flags": "Depth is 'a;b' | far", "cautions": "few | no skill"})
    assert table_bytes(ours, ".csv").decode().splitlines()[1] == (
        """1,"Depth is 'a,b' | far","few | no skill\""""
    )


def test_what_is_hidden_stays_so_unless_it_calls_for_action(opened):
    rows = [["Site", "Cost", "x"], ["A", 91, 1], ["B", 92, 2], ["C", 93, 3]]
    table = opened(rows, "xlsx", hidden_rows=[1, 2], hidden_columns=[1])
    frame = graded_frame(table, added(3).assign(action_grade=["low", "high", "low"]))
    book, text = (
        opened(table_bytes(frame, s, Style(["low", "high"], source=table)))
        for s in (".xlsx", ".csv")
    )
    assert (book.hidden_columns, book.hidden_rows, len(book)) == (["Cost"], [0], 3)
    assert (text.headers[:3], len(text)) == (["Site", "x", "likely_grade"], 3)


def test_text_stays_text_in_a_workbook(opened):
    texts = [*TRICKS, "http://example.com", "007", "12345678901234567890"]
    book = workbook(opened([["=x", "y"], *([text, "-3.5"] for text in texts)]))
    cells = [row[0] for row in book.active.iter_rows()]
    # The reader takes the apostrophe before a formula for a guard.
    assert [cell.value for cell in cells] == ["=x", *(text.lstrip("'") for text in texts)]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert book.active["B2"].value == -3.5
    assert (book["About"]["B1"].value, book["About"]["B1"].data_type) == ("=1+1", "s")


def test_a_workbook_is_coloured_frozen_and_sized(opened):
    sheet = workbook(opened("采空区的最大暴露面积,x\n1,2\n")).active
    fills = [sheet[cell].fill.fgColor.rgb[2:].lower() for cell in ("C2", "D2")]
    assert fills == [colour[1:] for colour in grade_colours(2)]
    assert sheet.freeze_panes == "A2"
    assert sheet.column_dimensions["A"].width > 20 > sheet.column_dimensions["B"].width


@pytest.mark.parametrize("form", ["xlsx", "xls", "ods"])
def test_cells_come_back_as_they_were(opened, form):
    header = ["Rate ", "Day", "Odd", "Code", "x"]
    table = opened([header, [(0.016, "0.0%"), date(2024, 1, 5), "< 5", "12", 1.25]], form)
    names, cells = workbook(table).active.iter_rows(max_col=5)
    assert [cell.value for cell in names] == header
    assert [cell.value for cell in cells] == [0.016, datetime(2024, 1, 5), "< 5", "12", 1.25]
    assert cells[0].number_format == "0.0%"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "text",
    [
        "Depth,Rate,Rock\nft,%,\n100,1.6%,页岩\n< 5,,-\n",
        "x;y;z\n1.350;1,234;-0,5\n57.481,1;2;1\n",
        "x,y\n16.014958827608645,1.50\n1e-7,-0.30000000000000004\n",
    ],
)
def test_a_graded_table_reads_back_the_same(opened, text, suffix):
    table = opened(text)
    again = opened(
        table_bytes(graded_frame(table, added(2)), suffix, Style(["low", "high"], ABOUT))
    )
    width = len(table.headers)
    assert again.values.iloc[:, :width].set_axis(table.headers, axis=1).equals(table.values)
    assert list(map(again.unit, again.headers[:width])) == list(map(table.unit, table.headers))


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    st.lists(st.text("ab=+-@'\"\n\t ,;|<>&_x0岩", min_size=1, max_size=8), min_size=1, max_size=4),
    st.sampled_from(SUFFIXES),
)
def test_any_text_reads_back_the_same(opened, texts, suffix):
    frame = pd.DataFrame({"n": np.arange(len(texts)) + 0.5, "text": texts, "x": 2, "y": 3})
    frame = frame.astype({"text": object})
    assert opened(table_bytes(frame, suffix)).cells["text"].tolist() == texts


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_delimiters_and_quotes_in_cells_and_headers_read_back(opened, suffix):
    rng, pieces = np.random.default_rng(0), ["=;=", *"a=-'\"\n\t,;|~\\岩"]
    for _ in range(100):
        cells = ["".join(rng.choice(pieces, rng.integers(1, 6))) for _ in range(rng.integers(4))]
        texts, header = [*cells, "=;="], rng.choice(["text", "a;b,c|d"])
        frame = pd.DataFrame({"n": np.arange(len(texts)) + 0.5, header: texts, "x": 2})
        assert opened(table_bytes(frame, suffix)).cells[header].tolist() == texts


def test_grading_a_graded_table_loses_nothing(opened):
    table = opened("x,Likely_Grade,p_low\n1,mine,0.9\n")
    for _ in range(2):
        table = opened(table_bytes(graded_frame(table, added(1)), ".csv"))
    row = table.cells.iloc[0].to_dict()
    assert (row["Likely_Grade (earlier)"], row["p_low (earlier)"]) == ("mine", "0.9")
    assert table.headers[-3:] == list(added(1))
    assert len(table.headers) == 9


def test_outputs_that_cannot_hold_the_table_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv or \.xlsx"):
        check_table_output("graded.xls")
    with pytest.raises(InputError, match="at most 1,048,575 rows"):
        check_table_output("graded.XLSX", 1_048_576)
    (path := tmp_path / "graded.xlsx").write_bytes(b"earlier")
    with pytest.raises(InputError, match="Cell A2"):
        write_table(path, pd.DataFrame({"x": ["a" * 40_000]}))
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_a_long_table_is_written_whole(tmp_path):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=120_001), "rock": "页岩"})
    write_table(path := tmp_path / "graded.csv", frame)
    pd.testing.assert_frame_equal(pd.read_csv(path), frame)


def test_grades_have_distinct_colours_and_legible_text():
    assert all(len(set(grade_colours(count))) == count for count in range(21))
    assert [text_colour(colour) for colour in grade_colours(2)] == ["#000000", "#ffffff"]
