import io
import os
import time
from datetime import datetime

import numpy as np
import pytest

import minerisk
from minerisk import InputError, load_preset
from minerisk.monitoring import backlog, room, screen
from minerisk.monitoring.room import Feed, Room

WIDE = "Time,CH4 return (%),CH4 face (%),Fan current"
CALM = ["0.3,0.2,80", "0.31,0.21,81"] * 6


def test_an_alarm_stays_until_it_is_both_acknowledged_and_over(mine):
    mine.begin(WIDE, *CALM)
    assert (mine.screen()["state"], mine.screen()["sound"]) == ("quiet", None)
    assert mine.tiles()["Fan current"] == ("unlimited", "81")
    mine.add("1.0,0.2,80")
    assert (mine.screen()["state"], mine.screen()["sound"]) == ("limit", "limit")
    with pytest.raises(InputError, match="name of the person"):
        mine.control.journal.acknowledge(mine.screen()["alarms"][0]["waiting"], " ")
    mine.acknowledge()
    mine.add(*CALM[:9])
    assert (mine.alarms(), mine.screen()["sound"]) == ([("CH4 return", "limit 1", True)], None)
    mine.add(CALM[0])
    assert mine.alarms() == []
    mine.add("0.3,1.2,80", *CALM)
    assert mine.alarms() == [("CH4 face", "limit 1", False)]
    assert mine.screen()["state"] != "quiet"
    mine.acknowledge()
    assert mine.journal() == [("CH4 return", "limit 1"), ("CH4 face", "limit 1")]
    first = mine.register.alarms.journal()[-1]
    assert first.acknowledged_by == "Li Wei"
    assert first.raised == datetime(2026, 3, 2, 6, 0, 13).astimezone()


def test_a_higher_limit_sounds_again_and_comes_first(mine):
    mine.begin(WIDE, *CALM, "1.1,0.2,err")
    mine.acknowledge()
    mine.add("1.1,1.5,err", "1.6,0.2,err")
    assert [(sensor, kind) for sensor, kind, _ in mine.alarms()] == [
        ("CH4 return", "limit 2"),
        ("CH4 face", "limit 2"),
        ("CH4 return", "limit 1"),
        ("Fan current", "fault"),
    ]
    assert mine.screen()["sound"] == "limit"


def test_a_restart_loses_no_alarm_and_repeats_none(mine):
    mine.begin(WIDE, *CALM, "1.2,0.2,80", *CALM)
    mine.acknowledge()
    mine.add("0.3,0.2,-999", *CALM, "0.3,1.6,80")
    before = mine.screen()["alarms"]
    mine.restart()
    assert mine.screen()["alarms"] == before
    assert len(mine.journal()) == 3
    mine.restart("1.1,1.6,80", *["0.3,1.6,80"] * 10)
    assert mine.journal()[3:] == [("CH4 return", "limit 1")]
    assert ("CH4 face", "limit 2", True) in mine.alarms()


def test_a_new_file_ends_an_earlier_alarm_only_by_good_readings(mine):
    mine.begin(WIDE, *CALM, "1.2,0.2,80")
    mine.control.close()
    mine.log.write_text(f"{WIDE}\n", encoding="utf-8")
    mine.restart(*CALM[:3])
    assert mine.alarms() == [("CH4 return", "limit 1", True)]
    mine.add(*CALM)
    assert mine.alarms() == [("CH4 return", "limit 1", False)]


def test_a_sensor_that_dies_during_a_restart_is_missed(mine, monkeypatch):
    monkeypatch.setattr(room, "SILENCE", 0.01)
    mine.begin("Time,Tag,Value", ["CH4 T1,0.3", "CH4 T2,0.2"])
    mine.control.close()
    mine.log.write_text("Time,Tag,Value\n", encoding="utf-8")
    mine.restart("CH4 T1,0.3")
    mine.add("CH4 T1,0.3")
    assert mine.alarms() == [("CH4 T2", "fault", True)]
    mine.control.stop()
    mine.acknowledge()
    mine.control.start(str(mine.log), (), load_preset("gas"))
    mine.add("CH4 T1,0.3")
    mine.add("CH4 T1,0.3")
    assert mine.alarms() == []


def test_calibration_is_shown_and_is_a_fault_only_if_it_lasts(mine):
    mine.begin("Time,Tag,Value,Unit,Status", *[["CH4 T1,3000,ppm,ok", "CH4 T2,0.2,%,ok"]] * 3)
    calibrating = ["CH4 T1,20000,ppm,CAL", "CH4 T2,0.2,%,ok"]
    mine.add(*[calibrating] * 20, step=60)
    assert (mine.tiles()["CH4 T1"], mine.alarms()) == (("calibrating", "2"), [])
    mine.add(*[calibrating] * 15, step=60)
    assert mine.alarms() == [("CH4 T1", "fault", True)]


def test_one_silent_sensor_is_its_own_fault_and_a_gap_is_the_feeds(mine, until):
    mine.begin("时间,安装地点,传感器类型,监测值", *[["回风巷,甲烷,0.3", "上隅角,甲烷,0.4"]] * 5)
    mine.add(["回风巷,甲烷,0.3", "上隅角,甲烷,0.4"], step=600)
    assert mine.alarms() == [("", "fault", True)]
    mine.add(*[["回风巷,甲烷,0.3", "上隅角,甲烷,0.4"]] * 11)
    mine.acknowledge()
    mine.control.room.channels["上隅角 甲烷"].heard -= 200
    mine.control.room.channels["上隅角 甲烷"].check_silence(time.monotonic() + 200, 10**6)
    until(lambda: mine.alarms() == [("上隅角 甲烷", "fault", True)])


def test_a_log_that_stopped_long_ago_is_not_quiet(mine, until):
    mine.log.write_text(f"{WIDE}\n", encoding="utf-8")
    mine.write(*CALM)
    os.utime(mine.log, (time.time() - 86_400,) * 2)
    mine.control.start(str(mine.log), (), load_preset("gas"))
    until(lambda: mine.alarms() == [("", "fault", True)])
    assert set(mine.tiles().values()) == {("fault", "—")}
    mine.restart()
    assert (mine.journal(), mine.alarms()) == ([("", "fault")], [("", "fault", True)])


def test_no_failure_looks_like_a_quiet_mine(mine, until, monkeypatch):
    mine.control.start(str(mine.log), (), load_preset("gas"))
    until(lambda: "is not there" in mine.screen()["headline"])
    mine.begin("Time,MM263,MM264", "0.3,0.4")
    assert ("", "fault limits", True) in mine.alarms()
    mine.begin(WIDE, *CALM)
    mine.acknowledge()
    assert mine.screen()["state"] == "quiet"
    with monkeypatch.context() as patch:
        patch.setattr(screen, "STALL_SECONDS", 0)
        assert (mine.screen()["state"], mine.screen()["sound"]) == ("lost", "fault")
    monkeypatch.setattr(room, "_point", lambda sample: 1 / 0)
    mine.add(CALM[0])
    assert "ZeroDivisionError" in mine.screen()["headline"]
    assert (mine.screen()["state"], mine.screen()["is_current"]) == ("lost", False)


def test_the_end_of_standard_input_is_a_fault(mine, until):
    stream = io.BytesIO(b"CH4 (%),Temp\n0.3,20\n1.7,20\n")
    mine.control.room = Room(Feed.of(stream), (), load_preset("gas"), mine.control.journal)
    mine.control.room.start()
    until(lambda: mine.alarms() == [("CH4", "limit 2", True), ("", "fault feed", True)])


def test_alarms_are_shown_while_the_register_cannot_be_written(mine, until):
    mine.begin(WIDE, *CALM)
    mine.control.journal.flush()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mine.register.alarms, "add", lambda *_: load_preset("disk is full"))
        mine.add("1.2,0.2,80")
        mine.acknowledge()
        assert mine.screen()["state"] == "limit"
        assert "not being saved" in until(lambda: mine.screen()["problems"])[0]
    assert mine.journal() == [("CH4 return", "limit 1")]
    assert mine.register.alarms.active()[0].acknowledged_by == "Li Wei"


def test_a_long_log_is_read_from_near_its_end_or_from_where_it_was_left(mine, monkeypatch):
    monkeypatch.setattr(backlog, "HISTORY_CHARACTERS", 1_000)
    mine.begin(WIDE, "1.6,0.2,80", *CALM * 30, "0.3,1.1,80", *CALM)
    assert mine.journal() == [("CH4 face", "limit 1")]
    mine.restart("1.6,0.2,80", *CALM * 30)
    assert mine.journal() == [("CH4 face", "limit 1"), ("CH4 return", "limit 2")]


def test_a_screen_is_sent_only_what_changed(mine):
    mine.begin(WIDE, *CALM * 5)
    first = mine.screen()
    assert [value for _, value, _ in first["sensors"][0]["trend"]] == [0.31] * 7
    assert mine.screen(first["run"], first["version"])["sensors"] == []
    mine.add("0.9,0.2,80", "0.3,0.2,80")
    [(_, peak, _)] = mine.screen(first["run"], first["version"])["sensors"][0]["trend"]
    assert peak == 0.9


@pytest.mark.slow
def test_the_rooms_forecast_is_the_replays(mine, longwall):
    models = [longwall[0]]
    later = minerisk.simulate_longwall(6, seed=1, start="2026-03-02 06:00:30")
    replay = models[0].assess(later)
    warned = (models[0].grade(later)["action_grade"] != "0").to_numpy()
    first = 20 + int(np.argmax(warned[20:]))
    header, *rows = later.drop(columns="Time").to_csv(index=False).splitlines()
    mine.log.write_text(f"Time,{header}\n", encoding="utf-8")
    mine.write(*rows[:3], step=30)
    mine.control.start(str(mine.log), models)
    mine.add(rows[3], step=30)
    assert (mine.tiles()["CH4 return"][0], mine.screen()["state"]) == ("starting", "unsure")
    mine.add(*rows[4:first], step=30)
    assert mine.alarms() == []
    mine.add(rows[first], step=30)
    assert mine.alarms() == [("CH4 return", "warning 1", True)]
    [(horizon, peak)] = mine.screen()["sensors"][0]["forecasts"]
    expected = models[0].stream().replay(replay.log).peak[first]
    assert (horizon, peak) == (180, pytest.approx(expected, abs=1e-3))
    mine.restart()
    assert mine.journal() == [("CH4 return", "warning 1")]
    mine.begin("Time,CH4 (%),Temp", "0.3,20", models=models)
    assert (models[0].name, "fault model", True) in mine.alarms()


@pytest.mark.slow
@pytest.mark.parametrize("is_long", [False, True])
def test_a_grading_model_grades_each_place(mine, grading_model, is_long):
    sites, model = minerisk.simulate_gas(150, 0), grading_model
    grades = model.grade(sites)["action_grade"]
    values = sites[[h for h in sites if any(h.startswith(f.name) for f in model.factors)]]
    safe, bad = (values[grades == grade].iloc[1] for grade in "02")

    def moment(**places):
        if is_long:
            return [f"{p},{h},{v}" for p, row in places.items() for h, v in row.items()]
        return [f"{p},{','.join(map(str, row))}" for p, row in places.items()]

    header = "Tag,Value" if is_long else ",".join(values)
    mine.begin(f"Time,Location,{header}", *[moment(A=safe, B=safe)] * 3, models=[model])
    mine.add(moment(A=safe, B=bad))
    name = model.name
    assert (mine.tiles()[f"{name} A"], mine.tiles()[f"{name} B"]) == (
        ("normal", "0"),
        ("warning", "2"),
    )
    assert (f"{name} B", "warning 2", True) in mine.alarms()
    mine.restart()
    assert list(mine.control.models.values()) == [name]
    mine.control.start(str(mine.log), (), load_preset("gas"))
    mine.add(moment(A=safe, B=bad))
    assert (f"{name} B", "warning 2", False) in mine.alarms()
