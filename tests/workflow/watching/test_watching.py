import json
from contextlib import closing
from io import BytesIO

import pytest
import typer
from typer.testing import CliRunner

from minerisk.cli.watch import watch as watch_command
from minerisk.messages import InputError
from minerisk.workflow.simulated import simulate_gas
from minerisk.workflow.training import train
from minerisk.workflow.watching import watch
from minerisk.workflow.watching.lines import _Splitter

HEADER = "Time,Dust,Temperature,Wind speed,Methane (%)\n"
QUIET, GASSY = "08:00,2.5,20,3,0.1\n", "08:01,2.5,20,3,1.6\n"


@pytest.fixture(scope="module")
def model():
    return train(simulate_gas(), preset="gas")


def replay(model, text, encoding="utf-8", **options):
    return [e for batch in watch(model, BytesIO(text.encode(encoding)), **options) for e in batch]


def column(events, key):
    return [event[key] for event in events]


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
        *(f"08:02,2.5,20,3,{gas}" for gas in ("", "ERR", "-1", "250", "nan", "inf", "1e999")),
        "08:02,2.5,,3,0.1",
        "08:02,2.5,20,3",
        "08:02,2.5,20,08:03,2.5,20,3,0.1",
        '08:02,2.5,20,3,"0.1',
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
        (QUIET * 2, {}, "lacks needed columns"),
        ("", {}, "without any reading"),
        (HEADER + QUIET, {"alarm_at": "0"}, "1, 2, 3, 4"),
        (HEADER + QUIET, {"clear_after": 0}, "above 0"),
        ("Dust,Temp,Wind,Gas,Gas\n1,2,3,4,5\n", {}, "two columns"),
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
    text = HEADER + QUIET + GASSY.replace("08:01", "\x1b[2J[red]")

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
    lines = ["08:00,2.5,20,3,\n", "08:01,2.5,20,3,1.2\n", "08:02,,20,3,2.5\n"]
    events = replay(model, HEADER + "".join(lines))
    assert column(events, "alarm") == ["sensor fault"] + ["hazard and sensor fault"] * 2
    assert column(events, "alarm_change")[:2] == ["raised", "raised"]
    alone = replay(model, HEADER + lines[2])
    assert (column(alone, "hazard_grade"), column(alone, "sensor_fault")) == (["4"], [True])


def test_a_rotated_log_may_come_back_as_excels_utf_8():
    splitter = _Splitter("gbk", "log")
    first = splitter.feed("瓦斯\n".encode("gbk")) + splitter.finish("cut")
    assert [line.text for line in first + splitter.feed("瓦斯\n".encode("utf-8-sig"))] == [
        "瓦斯"
    ] * 2
