import io
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from minerisk.messages import InputError
from minerisk.tables.export.writer import table_bytes

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def read_back(frame):
    data = io.BytesIO(table_bytes(frame, ".xlsx"))
    return CalamineWorkbook.from_filelike(data).get_sheet_by_index(0).to_python()[1:]


@pytest.mark.parametrize("dtype", ["str", object])
def test_text_that_xml_cannot_hold_comes_back_the_same(dtype):
    texts = ["a\x01b", "_x0041_", "_x0041_x0042_", " a ", "a\r\nb", "</t>&amp;", "007", "采空区"]
    assert read_back(pd.DataFrame({"a": pd.Series(texts, dtype=dtype)})) == [[t] for t in texts]


def test_numbers_keep_every_digit():
    floats, whole = [0.1 + 0.2, 1e-300, 1e300, np.inf, np.nan], [1, None, -3, 2**53 + 1, 0]
    rows = read_back(pd.DataFrame({"a": floats, "b": pd.array(whole, dtype="Int64")}))
    assert rows == [[0.1 + 0.2, 1], [1e-300, ""], [1e300, -3], ["inf", str(2**53 + 1)], ["", 0]]


def test_dates_and_times_keep_their_clock_time():
    moments = [datetime(1900, 2, 28), datetime(1900, 3, 1), time(6, 30), timedelta(hours=30)]
    cells = [*moments, date(2024, 2, 29), datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)]
    data = io.BytesIO(table_bytes(pd.DataFrame({"a": pd.Series(cells, dtype=object)}), ".xlsx"))
    found = [row[0] for row in openpyxl.load_workbook(data, read_only=True).active.values]
    assert found[1:] == [*moments, datetime(2024, 2, 29), datetime(2024, 5, 6, 7, 8, 9)]


def test_too_long_a_text_is_refused_by_its_cell():
    with pytest.raises(InputError, match="B3"):
        table_bytes(pd.DataFrame({"a": [1, 2], "b": ["x", "x" * 40_000]}), ".xlsx")


def test_chunks_keep_their_order_and_their_styles(monkeypatch):
    monkeypatch.setattr("minerisk.tables.export.chunks._CHUNK_ROWS", 3)
    texts = [f"{number}.{'0' * (1 + number % 7)}" for number in range(40)]
    data = io.BytesIO(table_bytes(pd.DataFrame({"a": texts}), ".xlsx"))
    cells = openpyxl.load_workbook(data).active["A"][1:]
    assert [f"{cell.value}{cell.number_format[1:]}" for cell in cells] == texts
