import pytest

import minerisk
from minerisk.forecasting.events import EventScore

LOG = minerisk.simulate_longwall(4)


@pytest.mark.parametrize(
    ("log", "options", "cause"),
    [
        (LOG.drop(columns="Time"), {}, "no usable time"),
        (LOG.assign(Time="2026-01-05"), {}, "no usable time"),
        (LOG[:100], {}, "too short"),
        (LOG[:2], {}, "too short"),
        (LOG, {"horizon": "2h"}, "too short"),
        (LOG, {"horizon": "5s"}, "shorter than the 30 s"),
        (LOG, {"horizon": "3"}, "with its unit"),
        (LOG, {"limits": "1,0,1,5"}, "--limits"),
        (LOG, {"limits": [float("nan")]}, "--limits"),
        (LOG, {"sensor": "CH4 retrun"}, "nearest to 'CH4 retrun' is 'CH4 return"),
        (LOG, {"ignore": ["Dust"]}, "no column 'Dust'"),
        (LOG.assign(**{"CH4 return (%)": 0.4}), {}, "nothing to learn"),
        (LOG.assign(**{"CH4 return (%)": None}), {}, "nothing to learn"),
    ],
)
def test_refusals_name_their_cause(log, options, cause):
    with pytest.raises(minerisk.InputError, match=cause):
        minerisk.forecast(log, **{"sensor": "CH4 return", "limits": [1.0]} | options)


@pytest.mark.slow
def test_calibration_is_not_learned_from():
    def trained(span_gas):
        log = LOG.copy()
        log.loc[200:210, ["CH4 return (%)", "CH4 return status"]] = span_gas, "CAL"
        return minerisk.forecast(log, "CH4 return", [1.0]).grade(LOG)["p_0"]

    assert trained(2.0).equals(trained(0.0))


def test_traces_show_the_plain_thresholds_alarms_where_that_is_used(monkeypatch):
    monkeypatch.setattr(EventScore, "beats", lambda own, other: False)
    model = minerisk.forecast(LOG, "CH4 return", [float(LOG["CH4 return (%)"].quantile(0.98))])
    level, traces = model.training.events.warns_at, model.training.traces
    assert model.training.events.rule == "threshold" and traces
    for trace in traces:
        readings = dict(zip(trace.seconds, trace.readings, strict=True))
        assert all(readings[on] >= level for on, _ in trace.alarms if on > trace.seconds[0])
        high = [second for second, reading in readings.items() if reading >= level]
        assert all(any(on <= second <= off for on, off in trace.alarms) for second in high)
