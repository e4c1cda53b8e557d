import numpy as np
import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.tables.reader import open_table
from minerisk.tables.schema.grades import read_grades


def grades_of(cells, grades=None, aliases=None):
    return read_grades(open_table(pd.DataFrame({"Grade": cells})), "grade", grades, aliases)


def test_plain_numbers_ascend_and_2_is_2_point_0():
    found = grades_of(["10", "2", "2.0", 2.0, "", "-1", "２", "?"])
    assert found.labels == ["-1", "2", "10"]
    assert found.codes.tolist() == [2, 1, 1, 1, -1, 0, 1, -1]


@pytest.mark.parametrize("cells", [["I", "II", "V"], ["一级", "四级"], ["1", "2", "3+"]])
def test_other_labels_are_sorted_as_text(cells):
    assert grades_of(cells[::-1]).labels == cells


def test_named_grades_keep_the_users_spelling_and_order():
    found = grades_of(["HIGH ", "none", "NA", "n/a", "Ⅱ"], ["None", "NA", "II", "Medium", "High"])
    assert found.labels == ["None", "NA", "II", "Medium", "High"]
    assert found.codes.tolist() == [4, 0, 1, -1, 2]


@pytest.mark.parametrize("grades", [None, ["0", "1"]])
@pytest.mark.parametrize("cell", [np.inf, "inf", "-Infinity"])
def test_infinity_is_no_grade(cell, grades):
    found = grades_of([0, 1, cell], grades)
    assert (found.labels, found.codes.tolist()) == (["0", "1"], [0, 1, -1])
    assert "A4" in str(found.notes[0])


def test_inf_among_words_is_a_word():
    assert grades_of(["Ind", "Inf"]).labels == ["Ind", "Inf"]


def test_aliases():
    assert grades_of(
        ["安全", "1", "Safe"], ["0", "1"], {"安全": "0", "safe": "0"}
    ).codes.tolist() == [0, 1, 0]


def test_a_label_that_is_not_named_is_refused_with_its_cell():
    with pytest.raises(InputError, match="A3 'Hihg'"):
        grades_of(["Low", "Hihg"], ["Low", "High"])


@pytest.mark.parametrize("grades", [["a", "A"], ["2", "2.0"], ["a", ""]])
def test_each_grade_is_named_once(grades):
    with pytest.raises(InputError, match="each grade once"):
        grades_of(["a"], grades)


@pytest.mark.parametrize("count", [21, 5000])
def test_a_measurement_is_not_a_grade(count):
    with pytest.raises(InputError, match="limit of 20 grades"):
        grades_of(np.arange(count) / 7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "grades", "counts"),
    [
        ("goaf.xlsx", "Hazard level", None, [108, 59]),
        ("stope.xlsx", "State", ["Stable", "Unstable", "Failure"], [184, 69, 63]),
        ("rockburst.csv", "Burst_Ranking", list("NLMH"), [43, 78, 81, 44]),
        ("outburst.csv", "Y", list("无小中大"), [6, 8, 3, 5]),
        ("seismic-bumps.arff", "class", None, [2414, 170]),
        ("gravel.xlsx", "Liqefied ？", ["No", "Yes"], [98, 136]),
    ],
)
def test_real_files(real_data, name, target, grades, counts):
    table = open_table(real_data / "as-saved" / name)
    assert len(table) == sum(counts)
    assert np.bincount(read_grades(table, target, grades).codes).tolist() == counts


@pytest.mark.slow
@pytest.mark.parametrize("name", ["squeezing.csv", "rockburst-merged.csv", "goaf.xlsx"])
def test_real_files_of_plain_numbers_read_as_pandas_reads_them(real_data, name):
    path = real_data / "as-saved" / name
    expected = (
        pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="openpyxl")
    )
    np.testing.assert_allclose(open_table(path).values, expected.astype(float), rtol=1e-14)


def test_hand_typed_columns_of_a_real_file_stay_numeric(real_data):
    table = open_table(real_data / "as-saved" / "gravel.xlsx")
    assert list(map(table.kind, table.headers[4:22])) == ["number"] * 18
    np.testing.assert_array_equal(table.values["FC (%)"][:3], [np.nan, 5, 5])
    assert table.values["D50 (mm)"][0] == 0.5
