import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk.forecasting import validation


def log_of(readings):
    times = pd.date_range("2026-01-05", periods=len(readings), freq="30s")
    return pd.DataFrame({"Time": times, "CH4": np.round(readings, 2)})


def test_no_training_rows_horizon_reaches_the_rows_that_test_it(monkeypatch):
    fit, forecast, last, gaps = validation.fit_rise, validation.chances_of, [], []

    def fitted(past, rows, *others):
        last.append(rows.max())
        return fit(past, rows, *others)

    def forecasted(rise, past, rows, limits):
        gaps.append(rows.min() - last[-1])
        return forecast(rise, past, rows, limits)

    monkeypatch.setattr(validation, "fit_rise", fitted)
    monkeypatch.setattr(validation, "chances_of", forecasted)
    minerisk.forecast(log_of(np.random.default_rng(0).random(700)), "CH4", 2, "10min")
    assert len(gaps) == 5 and min(gaps) > 20


@pytest.mark.slow
def test_the_threshold_is_used_where_the_model_does_not_beat_it():
    """Every event is announced by one reading of 0.9, so the threshold is never wrong."""
    rng = np.random.default_rng(0)
    readings = rng.uniform(0.3, 0.5, 1500)
    starts = np.cumsum(rng.integers(40, 90, 16))
    readings[starts], readings[starts + 3] = 0.9, 1.1
    model = minerisk.forecast(log_of(readings), "CH4", 1.0)
    assert (model.training.events.rule, model.training.events.warns_at) == ("threshold", 0.9)
    assert "the threshold is used" in " ".join(model.summary["verdict"])
    replay = model.grade(log_of(readings))[10:]
    assert ((replay["action_grade"] == "1") == (replay["CH4"] >= 0.9)).all()


@pytest.mark.slow
def test_a_limit_never_reached_is_warned_of_and_called_untested():
    log = minerisk.simulate_longwall(12)
    model = minerisk.forecast(log, "CH4 return", 3.0)
    assert model.training.skill == "unknown" and "untested" in model.summary["verdict"][0]
    log = log[:200].assign(**{"CH4 return (%)": np.linspace(0.4, 2.98, 200).round(2)})
    assert model.grade(log)["action_grade"].iloc[-1] == "1"


@pytest.mark.slow
def test_the_real_log(real_data):
    parts = (pd.read_csv(real_data / f"tables/methane_{part}.csv") for part in ("train", "test"))
    log = pd.concat(parts, ignore_index=True).drop(columns="DMM116")
    log["Time"] = pd.date_range("2024-03-04", periods=len(log), freq="30s")
    summary = minerisk.forecast(log, "MM116", [1.0, 1.3]).training
    assert "grade" not in summary.features
    assert [own.model.count for own in summary.by_limit] == [39, 29]
    assert [round(own.reading_auc, 3) for own in summary.by_limit] == [0.895, 0.933]
    assert summary.by_limit[0].auc >= 0.94 and summary.by_limit[1].auc >= 0.95
