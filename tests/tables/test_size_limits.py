import io
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from minerisk.messages import InputError
from minerisk.tables import size_limits
from minerisk.tables.reader import open_table
from minerisk.tables.schema.factors import factors_of


def test_file_size(tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(size_limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 400 MB"):
        open_table(path)


def test_rows(opened):
    with pytest.raises(InputError, match="limit of 5,000,000 rows"):
        opened(b"x\n" + b"1\n" * (size_limits.MAX_ROWS + 1))


@pytest.mark.parametrize("form", ["csv", "xlsx", "ods"])
def test_columns(opened, form):
    with pytest.raises(InputError, match="limit of 1,000 columns"):
        opened([[f"x{place}" for place in range(1001)], [1] * 1001], form)


def test_one_long_row_does_not_widen_a_million_others(opened):
    with pytest.raises(InputError, match="limit of 60,000,000 cells"):
        opened(b"x,y\n" + b"1,2\n" * 100_000 + b"1," * 900 + b"\n")


def test_a_far_cell_does_not_make_a_vast_sheet(opened):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write(1_000_000, 900, 1)
    with pytest.raises(InputError, match="limit of 15,000,000 cells"):
        opened(file.getvalue())


def test_formatting_far_from_the_table_does_not_count(opened):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1])
        sheet.write_blank(1_000_000, 9000, None, book.add_format({"bold": True}))
    assert len(opened(file.getvalue())) == 1


def test_unpacked_size(opened):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/sharedStrings.xml", b"")
        archive.infolist()[0].file_size = size_limits.MAX_UNPACKED_BYTES + 1
    with pytest.raises(InputError, match="unpacks to more than"):
        opened(file.getvalue())


def test_categories():
    table = open_table(pd.DataFrame({"Site": [f"S{number}" for number in range(1001)]}))
    with pytest.raises(InputError, match="limit of 1,000 categories"):
        factors_of(table, ["Site"])
