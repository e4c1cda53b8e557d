import openpyxl
import pandas as pd
import pytest

from minerisk.tables.export.blank_workbook import blank_workbook
from minerisk.tables.export.own_output import is_blank_template, is_graded_table
from minerisk.tables.export.writer import Style, write_table
from minerisk.tables.schema.factors import Factor

SITES = pd.DataFrame({"Site": ["=1", "a;-b\n页岩"], "Depth": [1e-7, None]})
GRADED = SITES.assign(likely_grade="0", action_grade="1", p_0=0.5, flags=["a | b", ""], cautions="")


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".xlsx"])
def test_only_a_graded_table_is_ours(tmp_path, suffix):
    path = tmp_path / f"sites{suffix}"
    assert not is_graded_table(path)
    for frame, is_ours in ((GRADED, True), (SITES, False), (GRADED.assign(Seen="yes"), False)):
        write_table(path, frame, Style(["0", "1"], [("Model", "gas")]))
        assert (is_graded_table(path), is_blank_template(path)) == (is_ours, False)
    for content in (b"", b"PK\x03\x04", bytes(range(256))):
        path.write_bytes(content)
        assert not is_graded_table(path)


def test_a_workbook_saved_again_is_the_users(tmp_path):
    graded, blank = tmp_path / "graded.xlsx", tmp_path / "blank.xlsx"
    write_table(graded, GRADED)
    blank.write_bytes(
        blank_workbook([Factor(name="Depth", kind="number")], "Grade", ["0", "1"], [])
    )
    assert (is_blank_template(blank), is_graded_table(blank)) == (True, False)
    for path in (graded, blank):
        openpyxl.load_workbook(path).save(path)
        assert not is_graded_table(path)
        assert not is_blank_template(path)


def test_a_csv_saved_again_or_added_to_is_the_users(tmp_path):
    write_table(path := tmp_path / "graded.csv", GRADED)
    ours = path.read_bytes()
    path.write_bytes(ours.replace(b"a | b", b"a; b"))  # As earlier versions wrote flags.
    assert is_graded_table(path)
    for changed in (ours[3:], ours + b"C,5,,,,,\r\n", ours.replace(b'"a | b"', b"a | b")):
        path.write_bytes(changed)
        assert not is_graded_table(path)
