import io

import pytest

import minerisk
from minerisk import InputError, load_preset
from minerisk.workflow.feeds.rows import preset_quantities
from minerisk.workflow.feeds.sensors import FeedSensor


def events(text, **options):
    batches = minerisk.watch(None, io.BytesIO(text.encode()), preset="gas", **options)
    return [event for batch in batches for event in batch]


@pytest.mark.parametrize(
    ("name", "unit", "has_limits"),
    [
        ("CH4 return", "%", True),
        ("T1_CH4", None, True),
        ("Methane 3", "ppm", True),
        ("回风巷甲烷", None, True),
        ("Gas temperature", None, False),
        ("Gas pressure", None, False),
        ("CO gas", "ppm", False),
        ("Gasket", None, False),
        ("CH4 make", "m³/min", False),
    ],
)
def test_a_sensor_has_the_limits_of_the_quantity_that_it_names(name, unit, has_limits):
    sensor = FeedSensor("", name, unit, preset_quantities(load_preset("gas")))
    assert bool(sensor.limits) == has_limits


@pytest.mark.parametrize(
    ("cell", "alarm", "grade"),
    [
        ("0.99", None, None),
        ("1.0", "hazard", "3"),
        ("15000 ppm", "hazard", "4"),
        (">4", "hazard", "4"),
        ("0.8~1.1", "hazard", "3"),
        ("", "sensor fault", None),
        ("ERR", "sensor fault", None),
        ("-999", "sensor fault", None),
        ("99.99", "sensor fault", None),
        ("CAL", None, None),
    ],
)
def test_each_line_of_a_wide_log_is_checked(cell, alarm, grade):
    found = events(
        f"Time,CH4 return (%),Temp\n08:00:00,0.3,20\n08:00:10,0.4,20\n08:00:20,{cell},20\n"
    )
    assert [(e["alarm"], e["hazard_grade"]) for e in found] == [(None, None)] * 2 + [(alarm, grade)]


def test_a_decimal_comma_and_a_line_that_is_cut_short():
    found = events("Zeit;CH4 (%);Temp\n08:00:00;0,312;20,5\n08:00:10;1,125;20,5\n08:00:20;1,6\n")
    assert [e["hazard_grade"] for e in found] == [None, "3", "4"]
    assert found[-1]["sensor_fault"]


def test_each_tag_of_a_long_log_holds_its_own_alarm():
    lines = [
        f"2026-03-02 08:00:{s:02},CH4 T{t},{1.2 if (s, t) == (1, 1) else 0.3},ok"
        for s in range(6)
        for t in (1, 2)
    ]
    found = events("\n".join(["Time,Tag,Value,Status", *lines, ""]), clear_after=3)
    assert [e["places_in_alarm"] for e in found] == [[]] * 2 + [["CH4 T1"]] * 6 + [[]] * 4


def test_sensors_that_take_turns_are_no_fault():
    lines = [f"08:00:{s:02},{'0.3,' if s % 2 else ',0.4'}" for s in range(30)]
    assert not any(e["alarm"] for e in events("\n".join(["Time,CH4 A (%),CH4 B (%)", *lines, ""])))


def test_methane_can_be_stuck_and_a_machine_can_rest():
    def last_alarm(methane):
        lines = [f"{m // 60:02}:{m % 60:02}:00,{methane(m)},{m % 7 * (m < 50)}" for m in range(200)]
        return events("\n".join(["Time,CH4 (%),Shearer (A)", *lines, ""]))[-1]["alarm"]

    assert last_alarm(lambda minute: 0.3 + minute % 7 / 100) is None
    assert last_alarm(lambda minute: 0.3 + min(minute, 50) % 7 / 100) == "sensor fault"


def test_what_cannot_be_checked_is_never_quiet():
    assert events("CH4 return (%LEL),CH4 face (%)\n30,0.2\n")[0]["alarm"] == "sensor fault"
    with pytest.raises(InputError, match="no sensor has a limit"):
        events("MM263,MM264\n0.3,0.4\n")
    with pytest.raises(InputError, match="has no limits"):
        next(minerisk.watch(None, io.BytesIO(), preset="goaf"))
    with pytest.raises(InputError, match="Give a model"):
        next(minerisk.watch(None, io.BytesIO()))
