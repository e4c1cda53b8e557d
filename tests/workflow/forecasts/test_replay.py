import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk.report.pages import render_report
from minerisk.tables.table import Upload
from minerisk.workflow.persistence.load import load_site_model

CH4, STATUS = "CH4 return (%)", "CH4 return status"
ANSWER = ["action_grade", "likely_grade", "p_0", "p_1", "p_2", "flags"]


@pytest.fixture
def model(longwall):
    return longwall[0]


@pytest.fixture
def later(longwall):
    return longwall[1].copy()


@pytest.fixture
def calm():
    """The maintenance shift, without its calibration."""
    log = minerisk.simulate_longwall(24, seed=1, start="2026-03-05 06:00")[-460:]
    return log.reset_index(drop=True)


def long_form(log):
    log = log.drop(columns=["Data", STATUS]).melt("Time", var_name="Tag", value_name="Value")
    return log.sort_values("Time", kind="stable")


def watched(model, log):
    feed = io.BytesIO(log.to_csv(index=False).encode())
    events = [event for batch in minerisk.watch(model, feed, once=True) for event in batch]
    return pd.DataFrame([event for event in events if event["event"] == "reading"])


def test_a_forecast_that_misses_too_many_events_says_so_in_every_row(model, calm):
    poor = replace(model, training=model.training.model_copy(update={"skill": "misses"}))
    assert poor.grade(calm)["cautions"].str.contains("misses too many events").all()
    assert watched(poor, calm[:30])["cautions"].str.contains("misses too many events").all()


def test_it_beats_the_plain_threshold_where_other_sensors_lead(model):
    events = model.summary["events"]
    assert events["model"]["warned"] == events["model"]["count"] > 4
    assert events["model"]["quiet_time_in_alarm"] < events["threshold"]["quiet_time_in_alarm"]


def test_live_and_replay_agree(model, later):
    later = later.drop(index=range(300, 330))[:500]
    later.loc[100:105, STATUS], later.loc[200, CH4] = "CAL", np.nan
    replay, stream = model.grade(later), model.stream()
    live = [
        stream.read(
            row["Time"].timestamp(),
            {n: row[n] for n in model.training.features},
            {CH4: row[STATUS]},
        )
        for row in later.to_dict("records")
    ]
    assert [str(each.action) for each in live] == list(replay["action_grade"])
    assert np.allclose([each.probabilities for each in live], replay[ANSWER[2:5]], atol=2e-6)
    assert {each.state for each in live} >= {"starting", "normal", "calibrating", "fault"}
    assert watched(model, later)[ANSWER].to_numpy().tolist() == replay[ANSWER].to_numpy().tolist()


@pytest.mark.parametrize("form", [long_form, lambda log: log[::-1]])
def test_watch_reads_long_and_reversed_logs(model, later, form):
    expected = model.grade(later[:200])[ANSWER].to_numpy().tolist()
    assert watched(model, form(later[:200]))[ANSWER].to_numpy().tolist() == expected


def test_later_rows_change_no_earlier_answer(model, later):
    changed = later.copy()
    changed.loc[500:, [CH4, "Airflow (m/s)"]] *= 3
    assert model.grade(changed)[ANSWER][:500].equals(model.grade(later)[ANSWER][:500])
    assert model.grade(later[:500])[ANSWER].equals(model.grade(later)[ANSWER][:500])


def test_a_replay_keeps_the_logs_own_order_and_a_long_log_gives_the_sensors_rows(model, later):
    replay, shuffled = model.grade(later)[ANSWER], later.sample(frac=1, random_state=0)
    assert model.grade(shuffled)[ANSWER].equals(replay.loc[shuffled.index])
    assert model.grade(long_form(later))[ANSWER].equals(replay)


def test_a_calm_log_is_safe_only_once_there_is_history(model, calm):
    action = model.grade(calm.drop(index=range(200, 230)))["action_grade"]
    assert list(action.index[action != "0"]) == [*range(10), *range(230, 240)]


def test_a_reading_at_a_limit_always_alarms(model, calm):
    calm.loc[[0, 100, 200, 300], CH4], calm.loc[300, STATUS] = [1.5, 1.0, 1.5, 1.6], "fault"
    replay = model.grade(calm).loc[[0, 100, 200, 300]]
    assert replay["flags"].str.contains("limit reached").all() and (replay["p_0"] == 0).all()
    assert (replay["action_grade"].astype(int) >= [2, 1, 2, 2]).all()


@pytest.mark.parametrize("cell", [None, "ERR", -999, 9999, -5])
def test_a_bad_reading_is_a_fault_and_is_not_remembered(model, calm, cell):
    calm[CH4] = calm[CH4].astype(object)
    calm.loc[100, CH4] = cell
    assert list(model.grade(calm)["action_grade"][99:103]) == ["0", "2", "0", "0"]


def test_a_stuck_sensor_is_a_fault(model, calm):
    calm.loc[100:, CH4] = 0.3
    last = model.grade(calm).iloc[-1]
    assert last["action_grade"] == "2" and "stuck" in last["flags"]


def test_calibration_is_shown_is_no_hazard_and_becomes_a_fault(model, calm):
    calm.loc[[*range(100, 120), *range(200, 300)], [CH4, STATUS]] = 2.0, "calibration"
    replay = model.grade(calm)
    assert (replay["action_grade"][10:260] == "0").all()
    assert (replay["action_grade"][260:300] == "2").all()
    assert replay["flags"][100:120].str.contains("calibration").all()
    assert minerisk.check(model, calm).events.model.count == 0


@pytest.mark.parametrize("cell", [np.nan, 2.0])
def test_a_row_is_not_safe_while_another_sensor_is_silent_or_stuck(model, calm, cell):
    calm.loc[100:400, "Airflow (m/s)"] = cell
    replay = model.grade(calm)
    assert list(replay["action_grade"][[99, 400, 410]]) == ["0", "1", "0"]
    assert "Airflow" in replay["flags"][400] and watched(model, calm)["alarm"][400]


def test_without_another_sensor_the_threshold_warns_too(model, calm):
    calm.loc[200:, CH4] = model.forecaster.levels[0] + 0.01 * (np.arange(260) % 2)
    replay = model.grade(calm[["Time", CH4]])
    assert replay["reasons"][200:].str.contains("1%").all()
    assert "Airflow" in replay["flags"][50] and "Airflow" in replay["cautions"][0]


def test_a_saved_model_gives_the_same_and_grades_no_sites(model, later):
    file = Upload("face.model", model.to_bytes())
    loaded = minerisk.load(file)
    assert loaded.summary == model.summary and loaded.grade(later).equals(model.grade(later))
    with pytest.raises(minerisk.InputError, match="does not grade sites"):
        load_site_model(file)


def test_the_report_has_a_trace_of_each_event(model, later):
    summary = minerisk.check(model, later)
    events = sum(own.model.count for own in summary.by_limit)
    assert render_report(model.grade(later)).count("<figure") == events > 0
