"""Scoring warnings by events: how many were warned of, how early, and at what cost."""

from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import BaseModel

from minerisk.forecasting.forecaster import at_limit
from minerisk.forecasting.history import Sampling
from minerisk.utils.array_types import Bools, Floats, Ints

SHIFT = 8 * 3600
FEW_EVENTS = 5
MOST_QUIET_TIME = 0.25
"""No rule is set so low that it is in alarm for more of the quiet time. It would be ignored."""


class EventScore(BaseModel):
    """How one rule did on the events at one limit."""

    count: int
    warned: int
    median_lead_seconds: float | None
    """From the start of the alarm to the event, among the events that were warned of."""
    false_alarms_per_shift: float
    """Alarms in 8 hours that no reading at the limit followed."""
    quiet_time_in_alarm: float

    def beats(self, other: "EventScore") -> bool:
        """Whether this rule is clearly less in alarm than another that warns of as many."""
        return self.warned > 0 and self.quiet_time_in_alarm < 0.95 * other.quiet_time_in_alarm


def hold_seconds(sampling: Sampling) -> float:
    """How long an alarm stays on after the last reading that raised it."""
    return max(300.0, 10 * sampling.interval)


def _window_max(times: Floats, values: Floats, seconds: float, closed: str = "right") -> Floats:
    """The largest value from so many seconds before each row, up to the row."""
    index = np.round((times - times[:1]) * 1000).astype(np.int64).astype("m8[ms]")
    window = pd.Timedelta(milliseconds=round(seconds * 1000))
    largest: Floats = (
        pd.Series(values, pd.TimedeltaIndex(index)).rolling(window, closed=closed).max().to_numpy()
    )
    return largest


class Record:
    """The good readings of the forecast sensor, in time order, with what followed each."""

    def __init__(self, times: Floats, readings: Floats, horizon: float, sampling: Sampling) -> None:
        self.times, self.readings, self.horizon = times, readings, horizon
        self.hold, self.gap = hold_seconds(sampling), float(sampling.longest_gaps[0])
        self.notice = min(60.0, horizon / 3)
        """An event is warned of if the alarm is on this long before it."""
        steps = np.diff(times, append=np.inf)
        self.seconds = np.where(steps > self.gap, sampling.interval, steps)
        """How long each reading stood."""
        reach = horizon + 0.2 * sampling.interval  # Loggers run a little late.
        peaks = _window_max(-times[::-1], readings[::-1], reach, "left")[::-1]
        ends = np.minimum.accumulate(np.where(steps > self.gap, times, np.inf)[::-1])[::-1]
        self.peaks = np.where(times + horizon <= ends, peaks, np.nan).astype(np.float32)
        """The highest reading within the horizon; NaN if the log has a gap or ends before then."""


class Events:
    """The events at one limit, among the ``scored`` rows of a record.

    An event is a reading at the limit after twice the hold time below it. Quiet time is later than
    that after, and more than the horizon before, every reading at the limit.
    """

    def __init__(self, record: Record, limit: float, scored: Bools) -> None:
        self.record, self.limit, self.scored = record, limit, scored
        times, self._reached = record.times, at_limit(record.readings, limit)
        last = np.maximum.accumulate(np.where(self._reached, times, -np.inf))
        self._next = np.minimum.accumulate(np.where(self._reached, times, np.inf)[::-1])[::-1]
        apart = times - np.append(-np.inf, last)[:-1] > 2 * record.hold
        self._quiet = scored & apart & (self._next - times > record.horizon)
        starts = np.flatnonzero(self._reached & apart)
        due = np.searchsorted(times, times[starts] - record.notice, side="right") - 1
        # An event just after a gap gave no rule a chance.
        fair = (due >= 0) & scored[due] & (times[starts] - times[due] <= record.notice + record.gap)
        self.starts: Ints = starts[fair]
        self.due: Ints = due[fair]
        """For each event, the row at which the alarm must be on."""

    def __len__(self) -> int:
        return len(self.starts)

    def held(self, scores: Floats | Bools) -> Floats:
        """Each row's highest score within the hold time. The alarm is on if that reaches a cut."""
        return _window_max(self.record.times, np.asarray(scores, dtype=float), self.record.hold)

    def cut_for(self, held: Floats, miss_rate: float, end: int | None = None) -> float:
        """The cut that misses this share of new events, from the rows before ``end``.

        A new event is equally likely to fall in any of the n + 1 gaps between n earlier ones.
        It is infinite if there was no event.
        """
        scores = np.sort(held[self.due[self.starts < (len(held) if end is None else end)]])
        if not len(scores):
            return np.inf
        return float(scores[max(0, int(miss_rate * (len(scores) + 1)) - 1)])

    def lowest_cut(self, held: Floats, end: int | None = None) -> float:
        """The lowest cut that keeps to ``MOST_QUIET_TIME``, on the rows before ``end``."""
        quiet = held[:end][self._quiet[:end]]
        if not len(quiet):
            return -np.inf
        too_low = np.float32(np.quantile(quiet, 1 - MOST_QUIET_TIME, method="higher"))
        return float(np.nextafter(too_low, np.float32(np.inf)))

    def plain_threshold(self, warned: int) -> tuple[float, EventScore]:
        """The highest plain threshold that warns of so many events, and its score."""
        scores = np.sort(self.held_readings[self.due])[::-1]
        level = float(scores[warned - 1] if warned else np.float32(self.limit))
        return level, self.score(self.held_readings >= level)

    @cached_property
    def held_readings(self) -> Floats:
        return self.held(self.record.readings)

    def leads(self, on: Bools) -> Floats:
        """For each event, how long the held alarm had been on; NaN if it came too late.

        An alarm that stayed on from the event before counts only from that event's end.
        """
        times, begins = self.record.times, self._begins(on) | self._reached
        begun = np.maximum.accumulate(np.where(begins, times, -np.inf))
        return np.where(on[self.due], times[self.starts] - begun[self.due], np.nan)

    def score(self, on: Bools) -> EventScore:
        """``on`` says where the held alarm is on."""
        record, leads, begins = self.record, self.leads(on), self._begins(on)
        alarms, near = begins.cumsum(), self._next - record.times <= record.horizon
        false = np.setdiff1d(alarms[on & self.scored], alarms[on & near])
        quiet, shifts = record.seconds[self._quiet], record.seconds[self.scored].sum() / SHIFT
        warned = leads[~np.isnan(leads)]
        return EventScore(
            count=len(self),
            warned=len(warned),
            median_lead_seconds=float(np.median(warned)) if len(warned) else None,
            false_alarms_per_shift=len(false) / shifts if shifts else 0,
            quiet_time_in_alarm=quiet[on[self._quiet]].sum() / quiet.sum() if quiet.any() else 0,
        )

    def auc(self, scores: Floats) -> float | None:
        """How well scores rank the rows below the limit by whether it is then reached."""
        rows = self.scored & ~self._reached & ~np.isnan(self.record.peaks)
        reaches = at_limit(self.record.peaks[rows], self.limit)
        hits, others = scores[rows][reaches], np.sort(scores[rows][~reaches])
        if not len(hits) or not len(others):
            return None
        below = np.searchsorted(others, hits) + np.searchsorted(others, hits, side="right")
        return float(below.mean() / 2 / len(others))

    def _begins(self, on: Bools) -> Bools:
        goes_on = np.roll(on, 1) & (np.diff(self.record.times, prepend=-np.inf) <= self.record.hold)
        begins: Bools = on & ~goes_on
        return begins
