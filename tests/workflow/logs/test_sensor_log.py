import hashlib

import numpy as np
import pandas as pd
import pytest

from minerisk.forecasting.history import BAD, CALIBRATING, GOOD
from minerisk.messages import InputError
from minerisk.tables.table import ReadOptions
from minerisk.workflow.logs import pieces
from minerisk.workflow.logs.columns import SensorColumns
from minerisk.workflow.logs.sensor_log import read_log
from minerisk.workflow.logs.statuses import status_of

TIMES = pd.date_range("2026-03-04 23:30", periods=120, freq="30s")
WIDE = pd.DataFrame(
    {"Time": TIMES, "Wind": 2 + np.arange(120) % 7 / 10, "CH4": np.arange(120) / 100}
)
LONG = WIDE.melt("Time", var_name="Tag", value_name="Value").assign(Status="Good")


def read(logs, **options):
    return read_log(logs, SensorColumns("ch4", **options), ReadOptions())


def timed(**columns):
    return WIDE.drop(columns="Time").assign(**columns)


PARTS = ("year", "month", "day", "hour", "minute", "second")
FORMS = {
    "long by tag": LONG,
    "long by time": LONG.sort_values("Time"),
    "long in Chinese": LONG.set_axis(["时间", "测点名称", "监测值", "状态"], axis=1),
    "long with unknown headers": LONG.set_axis(["Zeit", "Messstelle", "Messung", "Q"], axis=1),
    "newest first": WIDE[::-1],
    "shuffled": WIDE.sample(frac=1, random_state=0),
    "date and clock": timed(Date=TIMES.strftime("%d.%m.%Y"), Time=TIMES.strftime("%H:%M:%S")),
    "month first": timed(Time=TIMES.strftime("%m/%d/%Y %I:%M:%S %p")),
    "Chinese dates": timed(时间=[f"2026年3月{t.day}日 {t:%H:%M:%S}" for t in TIMES]),
    "clock over midnight": timed(Time=TIMES.strftime("%H:%M:%S")),
    "parts": timed(**{part: getattr(TIMES, part) for part in PARTS}),
    "Unix time": timed(Timestamp=1_772_000_000 + 30 * np.arange(120)),
    "a grade and a counter": WIDE.assign(Grade=1, No=np.arange(120)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_log(form, tmp_path):
    FORMS[form].to_csv(tmp_path / "log.csv", index=False, sep=";", decimal=",")
    log = read(tmp_path / "log.csv")
    assert np.array_equal(log.values, np.float32(WIDE[["CH4", "Wind"]]))
    assert (np.diff(log.times) == 30).all()


@pytest.mark.parametrize("start", ["2026-03-29 00:30", "2026-10-25 00:30"])
@pytest.mark.parametrize("zone", ["", "%z"])
def test_a_change_of_the_clocks_leaves_no_gap_or_overlap(start, zone):
    utc = pd.date_range(start, periods=120, freq="30s")
    offsets = np.where((utc.hour < 1) == (utc.month == 3), 1, 2)
    local = (utc + pd.to_timedelta(offsets, "h")).astype(str)
    log = read(timed(Time=local + [f"+0{hours}:00" if zone else "" for hours in offsets]))
    assert (np.diff(log.times) == 30).all() and (np.diff(log.values[:, 0]) > 0).all()


@pytest.mark.parametrize(("day", "is_noted"), [("3/2/2026", True), ("3/20/2026", False)])
def test_a_guess_at_day_and_month_is_noted(day, is_noted):
    log = read(timed(Time=[f"{day} 06:{k // 2:02}:{k % 2 * 30:02}" for k in range(120)]))
    assert any("taken as day/month" in str(note) for note in log.notes) == is_noted


def test_files_are_joined_whatever_their_order_columns_and_units():
    first = WIDE[:50].rename(columns={"CH4": "CH4 (%)"})
    later = pd.DataFrame({"CH4 (ppm)": 100 * np.arange(50, 120), "Time": TIMES[50:]})
    log = read([WIDE[["Time", "Wind"]][50:], first[::-1], later])
    assert np.array_equal(log.values, np.float32(WIDE[["CH4", "Wind"]]))


def test_a_large_file_is_read_in_pieces(tmp_path, monkeypatch):
    path = tmp_path / "log.csv"
    path.write_text("Face 3\n" + WIDE.to_csv(index=False).replace(",1.11", ",oops"), newline="")
    whole = read(path)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 900)
    tables = list(pieces.tables_of(path, ReadOptions()))
    assert len(tables) > 2
    assert np.concatenate([t.row_numbers for t in tables]).tolist() == list(range(3, 123))
    assert np.array_equal(read(path).values, whole.values, equal_nan=True)
    assert read(path).sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_status_concerns_its_own_sensor_or_all():
    log = WIDE[:4].assign(**{"CH4 status": ["ok", "CAL", "ok", "7"], "Status": [*"   ", "Bad"]})
    assert read(log).status.tolist() == [[GOOD] * 2, [CALIBRATING, GOOD], [GOOD] * 2, [BAD] * 2]
    assert read(log.drop(columns="Status"), calibration=["7"]).status[3, 0] == CALIBRATING


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (CALIBRATING, ["CAL", "In calibration", "标校", "Kalibrierung", "bump test"]),
        (BAD, ["Bad", "BadCommFailure", "断线", "calibration failed"]),
        (BAD, ["OVER RANGE", "Overrange", "out-of-range", "超量程", "Uncertain", "stale"]),
        (
            GOOD,
            [
                "OK",
                "High alarm",
                "报警",
                "Local",
                "calibration due",
                "no fault",
                "in range",
                "超限",
                "",
            ],
        ),
    ],
)
def test_status_words(status, words):
    assert {status_of(word) for word in words} == {status}


def test_a_frame_may_have_its_times_as_its_index():
    assert np.array_equal(read(WIDE.set_index("Time")).times, read(WIDE).times)


def test_switches_in_words_are_sensors():
    log = read(WIDE[:2].assign(Shearer=["ON", "off"], Crew=["A", "B"]))
    assert log.values[:, 2:].tolist() == [[1], [0]]


def test_several_places_are_not_mixed_into_one_sensor():
    log = pd.concat([WIDE.assign(Location=name) for name in ("North", "South")])
    with pytest.raises(InputError, match="North CH4"):
        read(log)
