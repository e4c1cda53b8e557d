import json
from contextlib import closing
from datetime import datetime, timedelta
from io import BytesIO
from threading import Semaphore

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from minerisk.cli.commands.watch import watch as watch_command
from minerisk.messages import InputError
from minerisk.workflow.simulated import simulate_gas
from minerisk.workflow.training import train
from minerisk.workflow.watching import watch

HEADER = "Power,Dust,Temperature,Wind speed,Methane (%)\n"
QUIET, GASSY = "ok,2.5,20,3,0.1\n", "ok,2.5,20,3,1.6\n"
TIMED = HEADER.replace("Power", "Time")


@pytest.fixture(scope="module")
def model():
    return train(simulate_gas(), preset="gas")


def replay(model, text, encoding="utf-8", **options):
    return [e for batch in watch(model, BytesIO(text.encode(encoding)), **options) for e in batch]


def column(events, key):
    return [event[key] for event in events]


@pytest.mark.slow
def test_a_replay_gives_the_same_grades_as_grading(model, tmp_path):
    simulate_gas(300, 5).to_csv(tmp_path / "log.csv", index=False)
    events = [e for batch in watch(model, tmp_path / "log.csv", once=True) for e in batch]
    graded = model.grade(tmp_path / "log.csv")
    assert column(events, "action_grade") == graded.action_grade.tolist()
    assert column(events, "p_4") == pytest.approx(graded.p_4.tolist(), abs=1e-4)
    assert column(events, "line") == list(range(2, 302))


def test_an_alarm_rises_at_once_and_clears_after_the_quiet_spell(model):
    events = replay(model, HEADER + QUIET + GASSY + QUIET * 2 + GASSY + QUIET * 4, clear_after=3)
    assert column(events, "alarm") == [None] + ["hazard"] * 6 + [None] * 2
    assert column(events, "alarm_change") == [None, "raised", *[None] * 5, "cleared", None]
    assert "30 CFR 75.323" in events[1]["flags"]


@pytest.mark.parametrize(
    "line",
    [
        *(f"ok,2.5,20,3,{gas}" for gas in ("", "ERR", "-1", "250", "nan", "inf", "1e999")),
        "ok,2.5,,3,0.1",
        "ok,2.5,20,3",
        "ok,2.5,20,ok,2.5,20,3,0.1",
        'ok,2.5,20,3,"0.1',
        ",,,,",
        "sensor restarted",
        "ERR,ERR,ERR,ERR,ERR",
    ],
)
def test_a_bad_reading_is_a_sensor_fault_and_the_next_is_graded(model, line):
    for before in ("", QUIET):
        events = replay(model, HEADER + before + line + "\n" + QUIET)[bool(before) :]
        assert column(events, "sensor_fault") == [True, False]
        assert column(events, "action_grade") == ["4", "0"]
        assert column(events, "alarm") == ["sensor fault"] * 2
        assert events[0]["flags"]


@pytest.mark.slow
def test_a_missing_reading_is_a_fault_without_a_preset_too():
    plain = train(simulate_gas(), "Safety level", grades="ascending")
    header = "Dust,Temperature,Wind speed,Gas concentration\n"
    assert column(replay(plain, header + "2,20,3,\n2,20,3,0.1\n"), "sensor_fault") == [True, False]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Dust;Temperature;Wind speed;CH4\r\n2,5;20;3;0,1\r\n\r\n2,5;20;3;1,6\r\n", "utf-8-sig"),
        ("瓦斯浓度(ppm)\t粉尘\t温度\t风速\n1000\t2.5\t20\t3\n16000\t2.5\t20\t3\n", "gbk"),
        ("Face 3\nDust,Temp,Wind,CH4\nmg/m3,°F,m/s,ppm\n2.5,68,3,1000\n2.5,68,3,16000", "utf-16"),
        (HEADER + QUIET + "Gas,Wind,Temp,Dust\n1.6,3,20,2.5\n", "utf-8"),
        (HEADER + QUIET + HEADER + GASSY, "utf-8"),
    ],
)
def test_a_log_as_loggers_write_it_gives_the_same_grades(model, text, encoding):
    clean, events = replay(model, HEADER + QUIET + GASSY), replay(model, text, encoding)
    assert column(events, "action_grade") == ["0", "4"]
    assert column(events, "p_0") == pytest.approx(column(clean, "p_0"))


def test_only_the_first_header_can_end_the_watch(model):
    other = HEADER.replace("%", "%LEL")
    with pytest.raises(InputError, match="%LEL"):
        replay(model, other + QUIET)
    events = replay(model, HEADER + QUIET + other + QUIET + HEADER + QUIET)
    assert column(events, "sensor_fault") == [False, True, False]
    assert "%LEL" in events[1]["flags"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (QUIET * 2, {}, "no header row"),
        ("Dust,Temp\n1,2\n", {}, "lacks needed columns"),
        ("", {}, "without any reading"),
        (HEADER + QUIET, {"alarm_at": "0"}, "1, 2, 3, 4"),
        (HEADER + QUIET, {"clear_after": 0}, "above 0"),
        ("Dust,Temp,Wind,Gas,Gas\n1,2,3,4,5\n", {}, "same header"),
    ],
)
def test_what_cannot_be_watched_is_refused(model, text, options, cause):
    with pytest.raises(InputError, match=cause):
        replay(model, text, **options)


def test_a_live_log_through_half_lines_silence_and_rotation(model, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(HEADER + QUIET + GASSY[:-3], encoding="utf-8")
    with closing(watch(model, log, silence=0.2)) as live:
        events = (event for batch in live for event in batch)
        readings = (event for event in events if event["event"] == "reading")
        assert next(readings)["action_grade"] == "0"
        silence = next(events)
        assert (silence["event"], silence["alarm"]) == ("silence", "sensor fault")
        with log.open("a", encoding="utf-8") as file:
            file.write(GASSY[-3:] + QUIET + GASSY[:-3])
        log.rename(tmp_path / "old.csv")
        log.write_text(QUIET, encoding="utf-8")
        found = [next(readings) for _ in range(4)]
    assert column(found, "text") == [GASSY[:-1], QUIET[:-1], GASSY[:-3], QUIET[:-1]]
    assert column(found, "action_grade") == ["4", "0", "4", "0"]
    assert column(found, "sensor_fault") == [False, False, True, False]


def test_the_command_prints_lines_for_people_or_json(model, tmp_path):
    model.save(tmp_path / "gas.model")
    app = typer.Typer()
    app.command()(watch_command)
    text = HEADER + QUIET + GASSY.replace("ok", "\x1b[2J[red]")

    def run(*options):
        result = CliRunner().invoke(app, [str(tmp_path / "gas.model"), "-", *options], input=text)
        assert result.exit_code == 0
        return result.stdout.splitlines()

    assert [json.loads(line)["action_grade"] for line in run("--json")] == ["0", "4"]
    quiet, gassy = run()
    assert "ALARM" in gassy
    assert "ALARM" not in quiet
    assert "\x1b" not in gassy
    assert "[red]" in gassy


def test_a_sensor_fault_hides_no_hazard(model):
    lines = ["ok,2.5,20,3,\n", "ok,2.5,20,3,1.2\n", "ok,,20,3,2.5\n"]
    events = replay(model, HEADER + "".join(lines))
    assert column(events, "alarm") == ["sensor fault"] + ["hazard and sensor fault"] * 2
    assert column(events, "alarm_change")[:2] == ["raised", "raised"]
    alone = replay(model, HEADER + lines[2])
    assert (column(alone, "hazard_grade"), column(alone, "sensor_fault")) == (["4"], [True])


def timed(gases, form="%Y-%m-%d %H:%M:%S", start=datetime(2024, 3, 4, 23, 55), step=60):
    times = (start + timedelta(seconds=step * row) for row in range(len(gases)))
    return [f"{at:{form}},2.5,20,3,{gas}\n" for at, gas in zip(times, gases, strict=True)]


class LineByLine(BytesIO):
    """A stream that gives its next line only when the last has been graded."""

    def __init__(self, lines):
        super().__init__()
        self.lines, self.turn = iter(lines), Semaphore()

    def read(self, size):
        self.turn.acquire()
        return next(self.lines, "").encode()


def live(model, header, lines, **options):
    stream, events = LineByLine([header + lines[0], *lines[1:]]), []
    for batch in watch(model, stream, **options):
        events += batch
        stream.turn.release()
    return events


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_midnight_is_no_gap_and_no_step_back(model, form):
    lines = timed([0.1] * 4 + [1.6] + [0.1] * 3, form)
    for events in (
        replay(model, TIMED + "".join(lines), clear_after=2),
        live(model, TIMED, lines, clear_after=2),
    ):
        assert column(events, "alarm") == [None] * 4 + ["hazard"] * 2 + [None] * 2


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y-%m-%d"])
def test_yesterdays_rows_lower_no_alarm(model, form):
    today, yesterday = datetime(2024, 3, 4, 10), datetime(2024, 3, 3, 9)
    lines = timed([1.8], form, today) + timed([0.1] * 12, form, yesterday)
    lines += timed([0.1] * 10, form, today + timedelta(minutes=1))
    events = replay(model, TIMED + "".join(lines))
    assert column(events, "alarm") == ["hazard"] * 22 + [None]


def test_a_file_that_runs_newest_first_is_replayed_from_its_end(model):
    lines = timed([1.6] + [0.1] * 100 + [1.1], step=10)[::-1]
    events = replay(model, TIMED + "".join(lines), once=True)
    assert column(events, "alarm") == ["hazard"] * 10 + [None] * 91 + ["hazard"]


def test_each_place_holds_its_own_alarm(model):
    lines = ["Face," + QUIET, "FACE ," + GASSY, *["Return," + QUIET] * 12, *["Face," + QUIET] * 10]
    for events in (
        replay(model, "Sensor," + HEADER + "".join(lines)),
        live(model, "Sensor," + HEADER, lines),
        replay(model, "Where," + HEADER + "".join(lines), place="where"),
    ):
        assert column(events, "alarm") == [None] + ["hazard"] * 22 + [None]
        assert (events[5]["place_alarm"], events[5]["places_in_alarm"]) == (None, ["Face"])


@pytest.mark.parametrize(
    "line",
    [
        *("ok,2.5,20,3,1.2", "ok,ERR,,-999,1.2", "ok,2.5,20,3,1.2,spare", 'ok,2.5,"20,3,1.2'),
        *("ok,,,,1.2", "ok,2.5,20,3,>1"),
    ],
)
def test_a_legal_limit_alarms_whatever_else_is_wrong(model, line):
    event = replay(model, HEADER + QUIET + line + "\n", alarm_at="4")[-1]
    assert event["hazard_grade"] in ("3", "4")


def test_a_missing_reading_hides_no_hazard_below_the_limits(model):
    (event,) = replay(model, HEADER + "ok,21,,0.3,0.95\n")
    assert (event["alarm"], event["hazard_grade"]) == ("hazard and sensor fault", "3")


def test_a_stopped_fan_alarms_and_clean_air_does_not(model):
    lines = ["ok,2.5,20,3,0\n", "ok,2.5,20,0,0.1\n", QUIET, "ok,2.5,20,0.05,0.1\n"]
    events = replay(model, HEADER + "".join(lines), alarm_at="4", clear_after=1)
    assert column(events, "alarm") == [None, "hazard", None, "hazard"]


def test_a_log_that_is_absent_at_the_start_is_waited_for(model, tmp_path):
    log, told = tmp_path / "later" / "log.csv", []
    with closing(watch(model, log, silence=0.1, tell=told.append)) as batches:
        assert next(batches)[0]["alarm"] == "sensor fault"
        log.parent.mkdir()
        log.write_text(HEADER + GASSY, encoding="utf-8")
        reading = next(e for batch in batches for e in batch if e["event"] == "reading")
    assert reading["alarm"] == "hazard and sensor fault"
    assert "Waiting for" in str(told[1])


def test_notes_and_decimal_commas_are_read_as_in_a_file(model, tmp_path):
    header, lines = "Dust;Temp;Wind;CH4\n", ["2,5;20;3;0,4\n", "2;20;3;1,125\n", "2;20;3;0,05\n"]
    (log := tmp_path / "log.csv").write_text(header + "".join(lines) + "End of report\n")
    for events in (replay(model, log.read_text()), live(model, header, lines)):
        assert column(events, "action_grade") == model.grade(log).action_grade.tolist()
        assert not any(column(events, "sensor_fault"))


@pytest.mark.parametrize(
    ("header", "names"),
    [("Tag", "ABB"), ("Channel", "122"), ("区域", "ABB"), ("ID", "122"), ("Messstelle", "ABC")],
)
def test_places_are_found_under_a_loggers_headers(model, header, names):
    lines = [f"{names[0]},{GASSY}", *(f"{name},{QUIET}" for name in names[1:] * 10)]
    assert replay(model, f"{header},{HEADER}" + "".join(lines))[-1]["places_in_alarm"] == [names[0]]


@pytest.fixture
def few_ids(monkeypatch):
    monkeypatch.setattr("minerisk.workflow.watching.log_roles._FEWEST_IDS", 10)


@pytest.mark.parametrize("header", ["ID", "Kennung"])
@pytest.mark.parametrize(("at_start", "held_from"), [(1, 2), (25, 32), (45, 2)])
def test_a_round_of_many_sensors_is_not_taken_for_row_ids(model, header, at_start, held_from):
    # The readings vary, or they would pass for stuck sensors.
    lines = [
        f"T{row % 30},ok,2.5{row % 7},20.{row % 5},3.0{row % 3},{1.6 if row % 30 == 2 else 0.1}\n"
        for row in range(50)
    ]
    events = live(model, f"{header},{HEADER}", ["".join(lines[:at_start]), *lines[at_start:]])
    assert set(column(events, "alarm")[held_from:]) == {"hazard"}
    assert events[-1]["places_in_alarm"] == ["T2"]


@pytest.mark.parametrize("header", ["ID", "Entry ID", "Kennung"])
@pytest.mark.parametrize("gassy", [0, 4, 14])
@pytest.mark.parametrize("by_limits", [False, True])
def test_an_id_of_each_row_is_no_place(model, few_ids, header, gassy, by_limits):
    lines = [f"R{row:03},{GASSY if row == gassy else QUIET}" for row in range(19)]
    options = {"clear_after": 3} | ({"preset": "gas"} if by_limits else {})
    grader, header = None if by_limits else model, f"{header},{HEADER}"
    events = replay(grader, header + "".join(lines), **options)
    assert column(events, "alarm") == [None] * gassy + ["hazard"] * 3 + [None] * (16 - gassy)
    assert not any(column(events, "place"))
    events = live(grader, header, lines, **options)
    assert set(column(events, "alarm")[gassy : gassy + 3]) == {"hazard"}
    assert (events[-1]["alarm"], events[-1]["place"]) == (None, None)


@pytest.mark.parametrize("header", ["Sensor", "Messstelle"])
def test_beside_row_ids_each_place_holds_its_own_alarm(model, few_ids, header):
    rows = [*["Streb," + QUIET, "Strecke," + QUIET] * 6, "Streb," + GASSY]
    lines = [f"R{k:03},{row}" for k, row in enumerate([*rows, *["Strecke," + QUIET] * 5])]
    events = live(model, f"ID,{header},{HEADER}", lines, clear_after=3)
    assert events[-1]["places_in_alarm"] == ["Streb"]


def test_many_names_that_come_round_again_are_places(model, few_ids):
    lines = [f"S{row % 14},{GASSY if row in (0, 28) else QUIET}" for row in range(40)]
    events = live(model, "Name," + HEADER, lines)
    assert set(column(events, "alarm")) == {"hazard"}
    assert events[-1]["places_in_alarm"] == ["S0"]


def test_a_status_or_a_row_number_is_no_place(model):
    lines = [f"1,A1,{GASSY}", *(f"{row},A0,{QUIET}" for row in range(2, 6))]
    events = live(model, "No,Status," + HEADER, lines, clear_after=3)
    assert column(events, "alarm") == ["hazard"] * 3 + [None] * 2


@pytest.mark.parametrize("line", ["8:00,,,,1.9\n", "8:00,ERR,ERR,ERR,1.9\n", "8:00,?,?,?,>5\n"])
def test_a_limit_in_a_damaged_first_row_alarms_at_once(model, line):
    stream = LineByLine([TIMED + line])
    with closing(watch(model, stream, silence=1)) as batches:
        assert next(batches)[0]["hazard_grade"] == "4"
    stream.turn.release()


@pytest.mark.slow
def test_the_real_methane_log_raises_no_sensor_fault(real_data):
    past, later = (pd.read_csv(real_data / f"tables/methane_{k}.csv") for k in ("train", "test"))
    model, log = train(past, "grade", grades="ascending"), pd.concat([past, later])
    times = pd.date_range("2024-03-01", periods=len(log), freq="30s")
    for table in (log, log.assign(Time=times)):
        events = replay(model, table.to_csv(index=False))
        assert column(events, "sensor_fault") == [False] * len(log)


@pytest.mark.parametrize(
    ("readings", "alarm"),
    [
        ([1.9] + [0] * 15, "hazard and sensor fault"),
        ([1.9, ""] + [0] * 15, "hazard and sensor fault"),
        ([1.9, 0, 0] + [0.1] * 15, None),
        ([1.9, 0.7, 0.1] + [0] * 15, None),
    ],
)
def test_a_sensor_that_dies_at_zero_lowers_no_hazard(model, readings, alarm):
    text = "".join(f"ok,2.5,20,3,{gas}\n" for gas in readings)
    assert replay(model, HEADER + text)[-1]["alarm"] == alarm


@pytest.mark.parametrize(
    ("header", "first", "later", "held"),
    [
        ("Messstelle", "Streb", "Strecke", ["Streb"]),
        ("Lugar", "Frente", "Retorno", ["Frente"]),
        ("Zustand", "Voralarm", "Gut", []),
    ],
)
def test_another_name_under_an_unknown_header_lowers_no_hazard(model, header, first, later, held):
    lines = [f"{first},{GASSY}", *[f"{later},{QUIET}"] * 4]
    for events in (
        replay(model, f"{header},{HEADER}" + "".join(lines), clear_after=3),
        live(model, f"{header},{HEADER}", lines, clear_after=3),
    ):
        assert events[-1]["places_in_alarm"] == held
        assert events[-1]["alarm"] == ("hazard" if held else None)


def test_a_state_that_first_shows_late_is_no_place(model):
    lines = ["Gut," + QUIET] * 21 + ["Voralarm," + GASSY, "Gut," + QUIET]
    events = live(model, "Zustand," + HEADER, lines, clear_after=1)
    assert column(events, "alarm")[-2:] == ["hazard", None]


def test_a_change_of_shift_is_no_silence_and_ends_a_fault(model):
    readings = timed([0.1] * 14 + [""] + [0.1] * 30)
    lines = [("Früh," if k < 15 else "Spät,") + line for k, line in enumerate(readings)]
    events = replay(model, "Schicht," + TIMED + "".join(lines))
    assert column(events, "alarm") == [None] * 14 + ["sensor fault"] * 10 + [None] * 21
