from dataclasses import replace

import numpy as np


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
