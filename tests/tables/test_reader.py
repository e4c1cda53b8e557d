import csv
import io
import random
import sys

import numpy as np
import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.tables.reader import open_table, read_table
from minerisk.tables.table import Upload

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


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_paths_and_standard_input(tmp_path, monkeypatch):
    data = "埋深,x\n1,2\n".encode()
    (path := tmp_path / "矿 区.CSV").write_bytes(data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="ascii"))
    assert open_table("-").sha256 == open_table(path).sha256
    assert read_table(str(path)).to_dict("list") == {"埋深": [1], "x": [2]}
    for missing, cause in ((tmp_path, "folder"), (tmp_path / "none.csv", "no file")):
        with pytest.raises(InputError, match=cause):
            open_table(missing)


def test_read_table_empties_placeholders_and_keeps_them_for_grading():
    text = "x;y\n-999;1\n1,5-2,5;2\n3;3\n4;4\n"
    frame = read_table(Upload("sites.csv", text.encode()))
    np.testing.assert_array_equal(frame["x"], [np.nan, 2, 3, 4])
    assert any("not measured" in note and "A2 '-999'" in note for note in frame.attrs["notes"])
    assert open_table(frame).cells["x"].tolist() == ["-999", "1.5~2.5", 3, 4]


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
