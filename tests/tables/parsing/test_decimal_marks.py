import pytest

from minerisk.messages import InputError
from minerisk.tables.reader import read_table
from minerisk.tables.table import Upload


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
def test_other_cells_show_the_decimal_mark(opened, text, expected):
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
def test_an_ambiguous_mark_is_refused_until_the_user_states_it(text):
    source = Upload("sites.csv", text.encode())
    with pytest.raises(InputError, match=r"Column 'x'.*A2.*--decimal"):
        read_table(source)
    firsts = {read_table(source, decimal=mark)["x"][0] for mark in ("point", "comma")}
    assert firsts == {1.234, 1234}


def test_a_workbooks_text_with_a_point_for_thousands_is_ambiguous(saved):
    with pytest.raises(InputError, match=r"A2 '16\.000'"):
        read_table(Upload("sites.xlsx", saved([["x", "y"], ["16.000", 1.5], [900, 2]], "xlsx")))
