"""The readings and alarms around each event of a forecast, for its figures."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from minerisk.forecasting.events import Events
from minerisk.utils.array_types import Bools, Ints
from minerisk.workflow.forecasts.summaries import Trace
from minerisk.workflow.logs.sensor_log import SensorLog

MOST_TRACES = 150
_TRACE_POINTS = 120


def traces(log: SensorLog, rows: Ints, alarms: Sequence[tuple[Events, Bools]]) -> list[Trace]:
    """Every event in time order. Of too many, the missed ones and the higher limits are kept."""
    found = []
    for k, (events, on) in enumerate(alarms):
        leads = events.leads(on)
        found += [(lead, k, start, on) for lead, start in zip(leads, events.starts, strict=True)]
    kept = sorted(found, key=lambda each: (not np.isnan(each[0]), -each[1]))[:MOST_TRACES]
    return [
        _trace(alarms[k][0], start, lead, on, _clock_time(log, rows[start]))
        for lead, k, start, on in sorted(kept, key=lambda each: (each[2], each[1]))
    ]


def _trace(events: Events, start: int, lead: float, on: Bools, time: str) -> Trace:
    record = events.record
    span, moment = max(4 * record.hold, 3 * record.horizon), record.times[start]
    first, end = np.searchsorted(record.times, [moment - span, moment + span / 2])
    seconds, readings = record.times[first:end] - moment, record.readings[first:end]
    # Each point is the highest of those that it stands for, so that no peak is lost.
    parts = np.array_split(np.arange(len(seconds)), min(_TRACE_POINTS, len(seconds)))
    points = [part[readings[part].argmax()] for part in parts]
    edges = np.flatnonzero(np.diff(on[first:end], prepend=False, append=False))
    return Trace(
        limit=events.limit,
        time=time,
        lead_seconds=None if np.isnan(lead) else lead,
        seconds=seconds[points].round(3).tolist(),
        readings=[float(f"{reading:.6g}") for reading in readings[points]],
        alarms=seconds[edges.clip(max=len(seconds) - 1)].round(3).reshape(-1, 2).tolist(),
    )


def _clock_time(log: SensorLog, row: int) -> str:
    seconds = round(log.stamps[row])
    if "elapsed" in log.time.parts:
        return str(timedelta(seconds=seconds))
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return str(moment if log.time.dated else moment.time())
