import numpy as np
import pandas as pd
import pytest

from minerisk.audit.roles import find_roles, names_in
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Upload
from minerisk.workflow.inspection import inspect

MOMENTS = pd.date_range("2024-01-25 09:30", periods=40, freq="437min")


def csv(*lines):
    return open_table(Upload("sites.csv", "\n".join(lines).encode()), ReadOptions())


def frame(columns):
    return open_table(pd.DataFrame(columns), ReadOptions())


@pytest.mark.parametrize(
    ("lines", "site", "names"),
    [
        (["Mine,Date,Site,x", "A,2024-01-05,0012,1.5", "A,2024-01-05,12,2"], ["Site"], "0012|12"),
        (["Mine,Stope,x", "A,S1,1.5", "B,S1,2"], ["Mine", "Stope"], "A / S1|B / S1"),
        (["序号,矿山,采空区编号,x", "1,甲,K1,1.5", "2,甲,K2,2"], ["采空区编号"], "K1|K2"),
        (["Inspector name,Site ID,x", "QA,3.1,1.5", "HR,3.10,2"], ["Site ID"], "3.1|3.10"),
        (["Ort,x", "Nord,1.5", "Ost,2", "West,3"], ["Ort"], "Nord|Ost|West"),
        (["No,x", "1,1.5", "2,2"], ["No"], "1|2"),
        (["Status,Remarks,x", "OK,wet,1.5"], [], ""),
    ],
)
def test_the_site_is_named_by_its_own_column_as_typed(lines, site, names):
    table = csv(*lines)
    roles = find_roles(table, ["x"])
    assert (list(roles.site), roles.site_names(table)) == (site, names.split("|"))


def test_an_input_is_never_the_site_or_the_time():
    table = csv("Location,Time,x", "roof,1,1.5", "wall,2,2", "floor,3,2")
    assert find_roles(table, ["Location", "Time"]) == find_roles(csv("x,y", "1.5,2"))


def test_a_log_keeps_every_place_column_and_no_counter():
    roles = find_roles(csv("No,Sensor,Mine,Time,x", "1,T1,A,10:00,0.5"))
    later = csv("No,Sensor,Mine,Time,x", "2,T1,B,10:01,0.5")
    assert names_in(later, roles.places) == ["B / T1"]


@pytest.mark.parametrize(
    "written",
    [
        lambda t: {"When": t},
        lambda t: {"When": t.strftime("%Y-%m-%dT%H:%M:%S.000")},
        lambda t: {"When": t.strftime("%d.%m.%y %H:%M")},
        lambda t: {"When": t.strftime("%m/%d/%Y %I:%M:%S %p")},
        lambda t: {"When": t.strftime("%a, %d-%b-%Y %H:%M")},
        lambda t: {"When": t.strftime("%B %d, %Y %H:%M")},
        lambda t: {"When": t.tz_localize("UTC").tz_convert("Asia/Kolkata")},
        lambda t: {"时间": [f"{m.year}年{m.month}月{m.day}日{m.hour}时{m.minute}分" for m in t]},
        lambda t: {"Date": t.strftime("%Y/%m/%d"), "Time": t.time},
        lambda t: {"Date": t.strftime("%Y%m%d").astype(int), "Time": t.strftime("%H:%M")},
        lambda t: {"Date": t.date, "Hour": t.hour, "Minute": t.minute},
        lambda t: {"Start date": "2001-01-01", "Survey date": t},
        lambda t: {"timestamp": t.strftime("%Y%m%d%H%M%S")},
        lambda t: {"timestamp": t.as_unit("ms").astype("int64")},
        lambda t: {"Date": (t - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)},
        lambda t: {"年": t.year, "月": t.month, "日": t.day, "时": t.hour, "分": t.minute},
        lambda t: {"Day": t.day, "Month": t.month_name(), "Year": t.year, "Time": t.time},
    ],
)
def test_a_time_is_read_however_it_is_written(written):
    table = frame(written(MOMENTS))
    assert find_roles(table).times(table).tolist() == MOMENTS.to_pydatetime().tolist()


def test_a_bad_date_is_not_a_time():
    table = frame({"Date": ["2024-02-28", "2024-02-30", None, "soon", "2024-03-01", "2024-03-02"]})
    assert np.isnat(find_roles(table).times(table)).tolist() == [0, 1, 1, 1, 0, 0]


def test_day_and_month_are_reported_until_a_batch_shows_their_order():
    first, second = frame({"Date": ["03/04/2024", "04/04/2024"]}), frame({"Date": ["13/04/2024"]})
    time = find_roles(first).time
    assert "A2 '03/04/2024'" in str(time.ambiguity(first))
    assert time.read(first).astype("M8[D]").astype(str).tolist() == ["NaT", "2024-04-04"]
    time = time.with_day_order(second)
    assert time.ambiguity(first) is None
    assert time.read(first)[0] == np.datetime64("2024-04-03")


def test_a_clock_alone_has_no_date_and_a_lone_hour_is_no_time():
    table = frame({"Time": ["23:59", "00:01"]})
    time = find_roles(table).time
    assert not time.dated
    assert time.read(table)[1] == np.datetime64("1970-01-01T00:01")
    assert find_roles(frame({"Hour": [3, 1, 2], "Exposure time": [1, 2, 3]})).time is None


def test_durations_are_not_the_parts_of_a_time():
    assert find_roles(frame({"Support year": [3, 1, 2], "Exposure month": [1, 7, 3]})).time is None
    assert find_roles(frame({"Survey year": [2020, 2021], "Survey month": [1, 7]})).time.dated


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_any_untidy_sites_and_times_can_be_inspected(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([1, 2, 8, 45]))
    headers = ["Site", "Mine", "ID", "No", "Date", "Time", "year", "month", "day", "hour", "Ort"]
    kinds = [
        *([1, 2, 3], [2020, 1e300, -5], ["S1", "Ｓ１", "-", "x\x00"], [None], range(1, 13)),
        *(["2024-01-02", "0001-01-01", "9:30"], ["03/04/2024", "4/3/24 25:61"], ["9:30", "23:59"]),
        *([True, False], MOMENTS, MOMENTS.tz_localize("Asia/Shanghai"), MOMENTS - MOMENTS[0]),
    ]
    table = pd.DataFrame(rng.lognormal(size=(rows, rng.integers(3)))).add_prefix("x")
    for header in rng.choice(headers, rng.integers(1, 6), replace=False):
        cells = pd.Series(kinds[rng.integers(len(kinds))]).sample(
            rows, replace=True, random_state=rng
        )
        table[header] = cells.reset_index(drop=True).mask(rng.random(rows) < rng.choice([0, 0.4]))
    table["grade"] = rng.integers(0, 3, rows)
    assert inspect(table, "grade", time_ordered=seed % 4 == 0).rows == rows
    read = frame(table)
    roles = find_roles(read, ["grade"])
    assert len(roles.site_names(read)) == rows
    assert roles.time is None or len(roles.times(read)) == rows
