import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions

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


def test_categories_take_their_commonest_spelling(opened):
    table = opened("x,y\nBACK,1\nBack ,2\nBack,3\nｂａｃｋ,4\nNone,5\nn/a,6\n")
    assert table.values["x"].tolist()[:5] == ["Back"] * 4 + ["None"]
    assert table.values.iloc[:, 0].isna().sum() == 1


def test_units_in_cells_are_converted_to_the_headers(opened):
    table = opened("Depth (m),y\n12 m,1\n100 ft,2\n7,3\n5 kg,4\n")
    np.testing.assert_array_equal(table.values["Depth (m)"], [12, 30.48, 7, np.nan])
    assert any("A5 '5 kg'" in str(note) and "not convert" in str(note) for note in table.notes)


def test_a_word_processors_dashes_and_apostrophes_make_no_new_label(opened):
    table = opened("Q’,x\ndeep-hole,1\ndeep–hole,2\n")
    assert table.values[table.find("Q'")].tolist() == ["deep-hole"] * 2
