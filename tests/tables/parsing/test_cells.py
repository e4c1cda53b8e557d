import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minerisk.messages import InputError
from minerisk.tables.parsing.cells import read_number
from minerisk.tables.reader import open_table, read_table
from minerisk.tables.table import ReadOptions, Upload


@pytest.mark.parametrize(
    ("text", "value", "status", "unit"),
    [
        ("57,481.1", 57481.1, "exact", None),
        ("57.481,1", 57481.1, "exact", None),
        ("57\u202f481,1", 57481.1, "exact", None),
        ("1'234.5", 1234.5, "exact", None),
        ("1,234,567", 1234567, "exact", None),
        ("0,125", 0.125, "exact", None),
        ("１２．５", 12.5, "exact", None),
        ("−3.5", -3.5, "exact", None),
        (" +.5 ", 0.5, "exact", None),
        ("1.2E-3", 0.0012, "exact", None),
        ("1.2×10³", 1200, "exact", None),
        ("1.2×10⁻³", 0.0012, "exact", None),
        ("1.2x10^4", 12000, "exact", None),
        ('="012"', 12, "exact", None),
        ("94.4%", 94.4, "exact", "%"),
        ("300米", 300, "exact", "m"),
        ("12 m²", 12, "exact", "m²"),
        ("0.5a", 0.5, "footnoted", None),
        ("12*", 12, "footnoted", None),
        ("< 5", 5, "below", None),
        ("＞5%", 5, "above", "%"),
        ("≥5", 5, "above", None),
        ("5以上", 5, "above", None),
        ("～5", 5, "approximate", None),
        ("约300m", 300, "approximate", "m"),
        ("5±0.2", 5, "approximate", None),
    ],
)
def test_hand_typed_numbers(text, value, status, unit):
    assert read_number(text)[:3] == (status, value, unit)


@pytest.mark.parametrize(
    "text",
    [
        *("10²", "½", "5-10", "5~10", "1/2", "1.2.3", "1,2,3", "12 34", '12"', "5k", "(3.5)"),
        *("inf", "1e999", "0x10", "1_000", "#DIV/0!", "2024-01-05", "TRUE", "9" * 400),
    ],
)
def test_what_is_not_plainly_one_number_is_unreadable(text):
    reading = read_number(text)
    assert reading.status == "unreadable"
    assert math.isnan(reading.value)


CELLS = st.one_of(
    st.text("0123456789.,-+eE %<xinfa", max_size=7),
    st.floats().map(repr),
    st.integers(-9999, 9999).map(lambda whole: f"{whole / 1000}".replace(".", ",")),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(CELLS, min_size=1, max_size=4), st.sampled_from([None, ".", ","]))
def test_long_columns_read_as_short_ones(cells, decimal):
    short, long = (
        open_table(pd.DataFrame({"x": cells * copies}), ReadOptions(decimal=decimal)).numbers("x")
        for copies in (1, 250)
    )
    np.testing.assert_array_equal(np.tile(short.values, 250), long.values)
    assert short.statuses.keys() == long.statuses.keys()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1.5", "broken", "2"], "number"),
        (["1.5", "*", "*", "#DIV/0!", "#DIV/0!"], "number"),
        (["<5", "5-10", ">10"], "category"),
        (["1a", "1b", "2a"], "category"),
        (["None", "bolts", "None"], "category"),
        (["2008.05.12", "2024年1月5日", "5 Jan 2024"], "date"),
        ([f"stope {number}" for number in range(30)], "text"),
        (["", "-", "n/a"], "empty"),
    ],
)
def test_kinds(cells, kind):
    assert open_table(pd.DataFrame({"x": cells})).kind("x") == kind


def test_each_kind_of_odd_cell_has_one_note_with_addresses(opened):
    table = opened("Title\n\nsite,x\nA,1\nB,*\nC,<5\nD,<6\nE,oops\nF,2\n")
    np.testing.assert_array_equal(table.values["x"], [1, np.nan, 5, 6, np.nan, 2])
    _, below, unknown, unreadable = map(str, table.notes)
    assert "B6 '<5', B7 '<6'" in below
    assert "B5 '*'" in unknown
    assert "B8 'oops'" in unreadable
    assert table.values.iloc[:, 1].isna().sum() == 2


def test_notes_do_not_quote_a_hidden_column(opened):
    table = replace(opened("x,y\n1,2\n<3,>4\n"), hidden_columns=["y"])
    assert ["'<3'" in str(note) for note in table.notes] == [True]


def test_categories_take_their_commonest_spelling(opened):
    table = opened("x,y\nBACK,1\nBack ,2\nBack,3\nｂａｃｋ,4\nNone,5\nn/a,6\n")
    assert table.values["x"].tolist()[:5] == ["Back"] * 4 + ["None"]
    assert table.values.iloc[:, 0].isna().sum() == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x;y\n1,234;1\n2,5;2\n", [1.234, 2.5]),
        ("x;y\n1,234;1,5\n2;2,5\n", [1.234, 2]),
        ("x;y\n1,234;1\n57,481.1;2\n", [1234, 57481.1]),
        ("x;y\n1.234;1\n57.481,1;2\n", [1234, 57481.1]),
        ("x,y\n1.234,1\n2,2\n", [1.234, 2]),
        ("x;y\n1.234;1.5\n2;2\n", [1.234, 2]),
        ("x;y\n1.250;1\n0.125;2\n", [1.25, 0.125]),
        ("@relation r\n@attribute x real\n@attribute y real\n@data\n1.234,1\n2,2\n", [1.234, 2]),
        ("x;y\n1.234;1,5\n2.5;2,5\n", [1.234, 2.5]),
    ],
)
def test_other_cells_settle_the_decimal_mark(opened, text, expected):
    assert opened(text).values["x"].tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        'x,y\n"1,234",1.5\n"2,345",2\n',
        "x;y\n1.234;1,5\n2.345;2\n",
        "x;y\n1,234;1\n2.5;2\n",
        "x;y\n1.234;1\n900;2\n",
        "x\ty\n1.234\t1\n900\t2\n",
    ],
)
def test_an_unsettled_mark_is_refused_until_the_user_settles_it(text):
    source = Upload("sites.csv", text.encode())
    with pytest.raises(InputError, match=r"Column 'x'.*A2.*--decimal"):
        read_table(source)
    firsts = {read_table(source, decimal=mark)["x"][0] for mark in ("point", "comma")}
    assert firsts == {1.234, 1234}


def test_a_workbooks_text_with_a_point_for_thousands_is_ambiguous(saved):
    with pytest.raises(InputError, match=r"A2 '16\.000'"):
        read_table(Upload("sites.xlsx", saved([["x", "y"], ["16.000", 1.5], [900, 2]], "xlsx")))


def test_read_table_empties_placeholders_and_keeps_them_for_grading():
    text = "x;y\n-999;1\n1,5-2,5;2\n3;3\n4;4\n"
    frame = read_table(Upload("sites.csv", text.encode()))
    np.testing.assert_array_equal(frame["x"], [np.nan, 2, 3, 4])
    assert any("not measured" in note and "A2 '-999'" in note for note in frame.attrs["notes"])
    assert open_table(frame).cells["x"].tolist() == ["-999", "1.5~2.5", 3, 4]


def test_units_in_cells_are_converted_to_the_headers(opened):
    table = opened("Depth (m),y\n12 m,1\n100 ft,2\n7,3\n5 kg,4\n")
    np.testing.assert_array_equal(table.values["Depth (m)"], [12, 30.48, 7, np.nan])
    assert any("A5 '5 kg'" in str(note) and "not convert" in str(note) for note in table.notes)


def test_a_dataframe_keeps_every_row_and_is_left_unchanged():
    frame = pd.DataFrame(
        {" x ": [1.5, None, np.inf], 7: pd.Categorical(["a", "A", None]), "n": [1, 2, 3]},
        index=[5, 5, 9],
    ).astype({"n": "Int64"})
    before = frame.copy()
    table = open_table(frame)
    assert [(h, table.kind(h), table.values[h].isna().sum()) for h in table.headers] == [
        ("x", "number", 2),
        ("7", "category", 1),
        ("n", "number", 0),
    ]
    pd.testing.assert_frame_equal(frame, before)
    assert table.sha256 == open_table(before).sha256 != open_table(before.head(2)).sha256


def test_a_word_processors_dashes_and_apostrophes_make_no_new_label(opened):
    table = opened("Q’,x\ndeep-hole,1\ndeep–hole,2\n")
    assert table.values[table.find("Q'")].tolist() == ["deep-hole"] * 2
