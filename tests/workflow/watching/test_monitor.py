from datetime import UTC, datetime
from math import nan

import numpy as np
import pytest

from minerisk.workflow.watching.alarm import Alarm, Level
from minerisk.workflow.watching.clock import DAY, HOUR
from minerisk.workflow.watching.monitor import Monitor, Reading
from minerisk.workflow.watching.stuck import Sensor, StuckSensors

MONDAY = datetime(2024, 3, 4, 10, tzinfo=UTC).timestamp()
QUIET = Level()


def at(seconds, hazard=0, place=None, fault=False):
    return Reading(place, MONDAY + seconds, hazard, fault, [])


def run(readings, clear_after=3, one_by_one=False):
    monitor = Monitor([], clear_after, None, 0)
    batches = [[reading] for reading in readings] if one_by_one else [readings]
    return [status for batch in batches for found in monitor.read(batch, 0) for status in found]


def worst(statuses):
    return [status.worst for status in statuses]


@pytest.mark.parametrize("spell", [1, 4])
def test_the_alarm_holds_the_worst_of_the_last_readings(spell):
    hazards = np.random.default_rng(spell).choice(4, 400, p=[0.7, 0.1, 0.1, 0.1]).tolist()
    alarm = Alarm(spell)
    for now, hazard in enumerate(hazards):
        alarm.update(hazard, False, True)
        assert alarm.level == Level(max(hazards[max(0, now - spell + 1) : now + 1]))


@pytest.mark.parametrize("seed", range(20))
def test_no_fault_silence_old_row_or_other_place_lowers_a_hazard(seed):
    rng, monitor = np.random.default_rng(seed), Monitor([], 1 + seed % 3, None, 0)
    list(monitor.read([at(-60, 0, "face"), at(-30, 0, "face"), at(0, 3, "face")], 0))
    for now in range(300):
        later, earlier = rng.choice([30, HOUR, 400 * DAY]) * now, -rng.choice([1, HOUR, 9 * DAY])
        choices = [
            at(later, 0, "face", fault=True),
            at(earlier, 0, "face"),
            at(nan, 0, "face"),
            at(0, 0, "face"),
            *(at(later, int(rng.integers(5)), name, rng.random() < 0.1) for name in ("a", None)),
        ]
        (found,) = monitor.read([choices[rng.integers(len(choices))]], 10.0 * now)
        for status in [*found, *monitor.silences(10.0 * now)]:
            assert status.worst.hazard >= 3
            assert status.change != "cleared"
            assert "face" in status.places_in_alarm


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_is_the_worst_of_all_places(seed):
    rng, held, before = np.random.default_rng(seed), {}, QUIET
    hazards = rng.choice(3, 600, p=[0.94, 0.03, 0.03]).tolist()
    readings = [at(t, h, f"s{rng.integers(4)}", rng.random() < 0.02) for t, h in enumerate(hazards)]
    for status in run(readings):
        held[status.place] = status.own
        assert status.worst == tuple(map(max, zip(*held.values(), strict=True)))
        assert set(status.places_in_alarm) == {name for name in held if any(held[name])}
        assert (status.change == "cleared") == (any(before) and not any(status.worst))
        before = status.worst


def test_a_fault_restarts_the_count_of_better_readings():
    readings = [at(0, 2), at(1), at(2), at(3, fault=True), at(4), at(5), at(6)]
    assert worst(run(readings)) == [Level(2)] * 3 + [Level(2, True)] * 3 + [QUIET]


@pytest.mark.parametrize("step", [0.1, 30, 600, DAY])
def test_a_regular_log_is_silent_only_in_a_gap(step):
    rows = [at(step * row) for row in range(50)]
    assert set(worst(run(rows))) == {QUIET}
    silence, _ = run([*rows, at(step * 52 + 120)])[50:]
    assert "no reading" in str(silence.fault)


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_clock_of_minutes_is_frozen_only_when_it_stays(one_by_one):
    rows = [at(second // 60 * 60) for second in range(55, 600)]
    found = run(rows + rows[-1:] * 200, one_by_one=one_by_one)
    assert set(worst(found[: len(rows)])) == {QUIET}
    assert "clock has stopped" in str(found[-1].fault)


def test_rows_under_a_frozen_clock_lower_no_hazard():
    found = run([at(0), at(30), at(60), at(90, 4), *[at(120)] * 30])
    assert {level.hazard for level in worst(found[3:])} == {4}
    assert found[-1].worst.fault


@pytest.mark.parametrize("hazard", [0, 3])
def test_one_row_dated_far_ahead_does_not_hold_the_alarm_for_ever(hazard):
    rows = [at(30 * row, 0, place) for row in range(30) for place in "ab"]
    rows.insert(20, at(36_500 * DAY, hazard, "a"))
    found = run([*rows, *(at(30 * row, 0, "a") for row in range(30, 36))])
    assert found[len(rows) - 1].worst == QUIET
    assert found[-1].places_in_alarm == ["b"]


@pytest.mark.parametrize("shift", [HOUR, -HOUR])
def test_a_change_of_summer_time_is_no_fault(shift):
    sunday = 6 * DAY - 8 * HOUR
    rows = [at(sunday + 60 * row + shift * (row >= 0), int(row == -1)) for row in range(-5, 90)]
    assert worst(run(rows)) == [QUIET] * 4 + [Level(1)] * 3 + [QUIET] * 88


def test_each_place_has_its_own_silence_by_the_computers_clock():
    monitor = Monitor([], 3, 5, 0)
    list(monitor.read([at(nan, 0, name) for name in "abab"], 0))
    list(monitor.read([at(nan, 0, "b")], 4))
    silent = [[status.place for status in monitor.silences(now)] for now in (4, 6, 7, 11)]
    assert silent == [[], ["a"], [], ["a", "b"]]


def test_a_fault_of_no_known_place_ends_with_good_readings():
    rows = [at(0, 0, "a"), at(nan, fault=True), *(at(t, 0, "a") for t in (1, 2, 3))]
    assert [status.change for status in run(rows)] == [None, "raised", None, None, "cleared"]


def stuck(columns, kinds, step=30):
    """The first row at which a sensor is called stuck, and the sensors."""
    sensors = StuckSensors([Sensor(str(j), kind) for j, kind in enumerate(kinds)])
    found = (sensors.read(row, step * n) for n, row in enumerate(zip(*columns, strict=True)))
    return next(((row, list(names)) for row, names in enumerate(found) if names), None)


def test_stuck_sensors_are_found_and_flat_runs_are_not():
    lively = np.random.default_rng(0).normal(size=2000).round(1).tolist()
    flat, fine = [0.3] * 2000, ["fine"] * 2
    assert stuck([flat, flat], fine) == (120, ["0", "1"])
    assert stuck([lively, flat], fine) == (240, ["1"])
    assert stuck([lively, lively[:100] + flat[100:]], ["fine", "coarse"]) == (220, ["1"])
    assert stuck([flat, flat], fine, step=1) is None
    assert stuck([lively, flat], ["fine", "coarse"]) is None
    assert stuck([lively, flat], ["fine", "switch"], step=HOUR) is None
    slow = np.repeat(lively[:40], [*[20] * 38, 150, 1090]).tolist()
    assert stuck([lively, slow], fine) is None


def test_a_hazard_comes_back_if_a_stuck_sensor_lowered_it():
    monitor = Monitor([Sensor("gas", "fine"), Sensor("wind", "fine")], 3, None, 0)
    rows = [at(0, 4)._replace(values=[1.9, 2.0])]
    rows += [at(60 * row)._replace(values=[0.0, 0.0]) for row in range(1, 70)]
    assert list(monitor.read(rows, 0))[-1][-1].worst == Level(4, True)
