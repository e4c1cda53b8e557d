import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from minerisk.forecasting.events import Events, Record
from minerisk.forecasting.history import Sampling

SAMPLING = Sampling(30, 30, np.array([120.0]), -1, False, 0)


def events_of(readings):
    record = Record(30.0 * np.arange(len(readings)), np.float32(readings), 180, SAMPLING)
    return Events(record, 1.3, np.ones(len(readings), dtype=bool))


def test_a_shift_counted_by_hand():
    readings, alarm = np.full(960, 0.5), np.zeros(960, dtype=bool)
    readings[[100, 110, 500]] = 1.3  # Row 110 is still the first event.
    alarm[[94, 100, 110, 300, 499, 500]] = True  # Row 499 is too late, and row 300 is false.
    events = events_of(readings)
    score = events.score(events.held(alarm) > 0)
    assert (score.count, score.warned, score.median_lead_seconds) == (2, 1, 180)
    assert score.false_alarms_per_shift == 1
    assert score.quiet_time_in_alarm == pytest.approx(10 / (960 - 37 - 27))


def test_the_plain_threshold_is_the_highest_that_warns_of_as_many():
    readings = np.full(400, 0.5)
    readings[[95, 100, 295, 300]] = 1.2, 1.3, 0.9, 1.4
    found = [events_of(readings).plain_threshold(warned) for warned in range(3)]
    assert [level for level, _ in found] == pytest.approx([1.3, 1.2, 0.9])
    assert [score.warned for _, score in found] == [0, 1, 2]


def test_the_auc_is_scikit_learns():
    readings = np.random.default_rng(0).normal(0.9, 0.2, 2000).round(1)
    peaks = np.array([readings[row + 1 : row + 7].max() for row in range(1994)])
    below = readings[:1994] < 1.29
    expected = roc_auc_score(peaks[below] > 1.29, readings[:1994][below])
    assert events_of(readings).auc(readings) == pytest.approx(expected)


def test_no_peak_is_known_across_a_gap():
    times = np.append(30.0 * np.arange(10), 5000 + 30.0 * np.arange(10))
    peaks = Record(times, np.arange(20, dtype=np.float32), 180, SAMPLING).peaks
    assert list(peaks[:4]) == [6, 7, 8, 9] and np.isnan(peaks[4:10]).all()
