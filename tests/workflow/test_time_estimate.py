import itertools

import pytest

import minerisk
from minerisk.workflow import time_estimate


class Stop(Exception):
    pass


@pytest.fixture
def slow_clock(monkeypatch):
    """Every timed fit takes ten minutes or more."""
    monkeypatch.setattr("time.thread_time", itertools.count(0, 600).__next__)


def table(simulate, rows):
    X, y = simulate(rows)
    return X.assign(risk=y)


def warned(caplog):
    return [message.split()[0] for message in caplog.messages if " is slow " in message]


def test_a_slow_first_fit_is_reported_once_and_before_the_end(
    simulate, slow_clock, caplog, monkeypatch
):
    monkeypatch.setattr(time_estimate, "TIMED_ROWS", 60)
    seen = []
    minerisk.compare(
        table(simulate, 60),
        "risk",
        grades="ascending",
        methods="lssvm,pca-naive-bayes",
        progress=lambda _, share: seen.append((share, len(warned(caplog)))),
    )
    assert sorted(warned(caplog)) == ["lssvm", "pca-naive-bayes"]
    assert all(count for share, count in seen if share > 0)


def test_compiling_on_a_small_table_is_not_called_slow(simulate, slow_clock, caplog):
    minerisk.train(table(simulate, 60), "risk", grades="ascending", method="lssvm")
    assert not warned(caplog)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "expected"),
    [("de-svm", ["de-svm"]), ("ga-lssvm", ["ga-lssvm"]), ("lssvm", []), ("auto", [])],
)
def test_hours_of_work_are_announced_before_any_fold(
    simulate, caplog, monkeypatch, method, expected
):
    def stop(*_):
        raise Stop

    monkeypatch.setattr(time_estimate, "run_fits", stop)
    with pytest.raises(Stop):
        minerisk.train(table(simulate, 60_000), "risk", grades="ascending", method=method)
    assert warned(caplog) == expected
