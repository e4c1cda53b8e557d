import pandas as pd
import pytest

from minerisk.messages import InputError
from minerisk.tables.log_reader import Line, LogReader
from minerisk.tables.table import ReadOptions

HEADER, QUIET, GASSY = "Time,Dust,Wind,CH4", "08:00,2.5,3,0.1", "08:01,2.5,3,1.6"
SIZES = [1, 2, 1000]


def batches(size, *files):
    reader = LogReader("log", ReadOptions(), ["Gas", "Air"])
    found = []
    for texts in files:
        lines = [Line(number, text) for number, text in enumerate(texts, start=1)]
        for start in range(0, len(lines), size):
            found += reader.read(lines[start : start + size])
        found += reader.read([], final=True)
    return found


def methane(found):
    """Each line's last number with its unit, or "fault"."""
    values = []
    for lines, faults, table, _ in found:
        header = table.headers[-1]
        numbers = iter(table.numbers(header).values)
        unit = table.header_unit(header) or ""
        values += [
            "fault" if line.number in faults else f"{next(numbers):g}{unit}" for line in lines
        ]
    return values


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, QUIET, GASSY, "", "Note: logger stopped, as planned"],
        ["Face 3", "Date:,2024-01-05", "", HEADER, ",mg/m3,m/s,ppm", QUIET, HEADER, GASSY],
        ["Face 3", HEADER, QUIET, "Face 3", HEADER, GASSY, "合计,5,6,1.7"],
        ["Dust;Wind;CH4", "2,5;3;0,1", "2;3;0", "2;3;1,125"],
        [HEADER, "时间,粉尘,风速,瓦斯", QUIET, GASSY],
    ],
)
def test_a_log_reads_as_the_same_file_does(opened, lines, size):
    whole = opened("\n".join(lines))
    tables = [batch.table for batch in batches(size, lines) if len(batch.table)]
    pd.testing.assert_frame_equal(
        pd.concat([t.values for t in tables], ignore_index=True), whole.values
    )
    assert [n for table in tables for n in table.row_numbers] == whole.row_numbers.tolist()
    assert all(table.stated_units == whole.stated_units for table in tables)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "bad", ["08:02,2.5,3", "08:02,2.5,08:03,2.5,3,0.1", '08:02,2,3,"0', "sensor restarted"]
)
def test_a_bad_line_spoils_only_itself(bad, size):
    assert methane(batches(size, [HEADER, bad, QUIET, bad, GASSY])) == [
        "fault",
        "0.1",
        "fault",
        "1.6",
    ]


@pytest.mark.parametrize("size", SIZES)
def test_a_new_file_may_have_any_header_or_none(size):
    files = (
        [HEADER, QUIET],
        ["ERR,ERR,ERR,ERR", GASSY, HEADER, QUIET],
        ["Air;Gas", "m/s;ppm", "3;900"],
    )
    assert methane(batches(size, *files)) == ["0.1", "nan", "1.6", "0.1", "900ppm"]


@pytest.mark.parametrize("size", SIZES)
def test_only_the_first_header_can_be_refused(size):
    twice = "Time,Dust,CH4,CH4"
    for first, cause in ((twice, "same header"), (QUIET, "no header")):
        with pytest.raises(InputError, match=cause):
            batches(size, [first, QUIET])
    lines = [HEADER, QUIET, twice, QUIET, HEADER, GASSY]
    assert methane(batches(size, lines))[-2:] == ["fault", "1.6"]


def test_a_reading_is_never_taken_for_a_total():
    assert methane(batches(1, ["Air,Gas", *["1,0.25"] * 8, "8,2"]))[-1] == "2"


def test_a_column_without_a_name_is_no_fault():
    assert methane(batches(1, [HEADER + ",", QUIET + ",ok", GASSY])) == ["0.1", "1.6"]


def test_a_first_row_with_a_single_number_does_not_wait_for_another():
    reader = LogReader("log", ReadOptions(), ["Dust", "Gas"])
    lines = [Line(1, "State,Dust,Wind,Gas"), Line(2, "ok,,,1.9")]
    assert [batch.table.cells["Gas"].tolist() for batch in reader.read(lines)] == [["1.9"]]
