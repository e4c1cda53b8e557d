"""The inputs of a forecast and the health of its sensors, from earlier readings only.

Training, replay and live use all call ``History.read``, and get the same answer however the rows
are cut into batches. Time is divided into ticks of equal length. The history moves on when a tick
ends, with each sensor's last good value, so uneven rates, repeats and empty cells need no rule of
their own. A row's inputs compare each sensor's newest value with the finished ticks.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from minerisk.utils.array_types import Bools, Floats, Ints

ABSENT, GOOD, CALIBRATING, BAD = range(4)
"""The status of one sensor in one row."""

WARM_UP_TICKS = 10
LONGEST_CALIBRATION = 1800.0
_MEAN_RATES = 1 - np.exp(-1 / 2.0 ** np.arange(8))[:, None]
"""Exponential means over 1 to 128 ticks. The other sensors use every second one."""
_ACTIVITY_RATES = 1 - np.exp(-1 / np.array([4, 16, 64, 8, 8, 32]))
"""For the columns of ``_activity``."""
_PEAK_TICKS, _TROUGH_TICKS = np.array([3, 11, 39, 119]), np.array([3, 11, 39])
OWN_INPUTS = 25
"""The forecast sensor's inputs come first, then the others' levels, then their changes."""

FindStuck = Callable[[Sequence[float], float], Collection[int]]
"""Given each tick's values and time in turn, it returns the positions of the stuck sensors."""


class Condition(IntEnum):
    """What a row's forecast is worth. From ``MISSING`` on, it is a sensor fault."""

    WORKING = 0
    CALIBRATING = 1
    STARTING = 2
    NO_TIME = 3
    MISSING = 4
    UNUSABLE = 5
    STUCK = 6
    LONG_CALIBRATION = 7


@dataclass
class Sampling:
    """How a log's sensors report. Times are in seconds, and the forecast sensor is first."""

    interval: float
    """The usual time between two readings of the forecast sensor."""
    tick: float
    longest_gaps: Floats
    """For each sensor, how long a reading stays current."""
    lowest: float
    """A reading of the forecast sensor below this is impossible."""
    is_sparse: bool
    """Whether it is usual for a row to hold no reading of the forecast sensor."""
    most_flat_ticks: int
    """The forecast sensor is stuck if it stays the same for longer. 0 if this is not known."""


def _activity(steps: Floats) -> Floats:
    """A column of the forecast sensor's steps, as roughness, as rises and as changes."""
    squares, changes = steps * steps, steps != 0
    return np.concatenate([squares, squares, squares, np.maximum(steps, 0), changes, changes], -1)


class Past(NamedTuple):
    """What was known at each row of a batch."""

    held: Floats
    """Rows x sensors: the last good reading; NaN before the first."""
    condition: Ints
    tick: Ints
    """Each row's place in ``recent`` and ``lacking``."""
    recent: Floats
    lacking: Bools
    """Ticks x sensors: the other sensors that are silent or stuck."""

    @property
    def reading(self) -> Floats:
        return self.held[:, 0]

    def inputs(self, rows: Ints) -> Floats:
        held, recent = self.held[rows], self.recent[self.tick[rows]]
        reading, others = held[:, :1], held[:, 1:]
        levels, activity, means = recent[:, :16], recent[:, 16:22], recent[:, 24:]
        flat_ticks, last_step = recent[:, 22:23], recent[:, 23:24]
        steps, changes = reading - levels[:, :1], levels - reading
        changes[:, 9:13] = np.maximum(changes[:, 9:13], 0)
        changes[:, 13:] = np.minimum(changes[:, 13:], 0)
        activity = np.sqrt(activity + _ACTIVITY_RATES * (_activity(steps) - activity))
        is_flat = steps == 0
        own = [
            reading,
            changes,
            activity,
            np.log1p(flat_ticks * is_flat),
            steps + last_step * is_flat,
        ]
        inputs = np.hstack([*own, others, np.tile(others, 4) - means], dtype=np.float32)
        inputs[np.isnan(inputs)] = 0
        return inputs

    def take(self, rows: Ints) -> "Past":
        return self._replace(
            held=self.held[rows], condition=self.condition[rows], tick=self.tick[rows]
        )

    @classmethod
    def joined(cls, parts: Sequence["Past"]) -> "Past":
        starts = np.cumsum([0, *(len(part.recent) for part in parts[:-1])])
        moved = (p._replace(tick=p.tick + start) for p, start in zip(parts, starts, strict=True))
        return cls._make(map(np.concatenate, zip(*moved, strict=True)))


class _Latest:
    """For each row, a value from the last marked row, in this batch or an earlier one."""

    def __init__(self, start: Any) -> None:
        self._last = np.array([start])

    def __call__(self, marked: Bools, values: Floats) -> Floats:
        """The result has one more row than ``marked``. Its first row is from before the batch."""
        places = np.arange(1, len(marked) + 1).reshape(-1, *[1] * (marked.ndim - 1))
        values = np.concatenate([self._last, np.where(marked, values, np.nan)])
        values[1:] = np.take_along_axis(values, np.maximum.accumulate(marked * places), axis=0)
        self._last = values[-1:].copy()
        return values


class History:
    """The recent past of a log's sensors. Its size does not grow with the log."""

    def __init__(self, sampling: Sampling, find_stuck: FindStuck) -> None:
        self._sampling, self._find_stuck = sampling, find_stuck
        count = len(sampling.longest_gaps)
        self._held = _Latest(np.full(count, np.nan))
        self._seen = _Latest(np.full(count, -np.inf))
        self._reported, self._trusted, self._started = (_Latest(-np.inf) for _ in range(3))
        self._time, self._tick = -np.inf, 0
        self._seen_at_tick, self._stuck = np.full(count, -np.inf), np.zeros(count, dtype=bool)
        self._flat_ticks, self._flat_value = 0, np.nan
        self.longest_flat_ticks = 0
        """The longest time that the forecast sensor stayed the same without being stuck."""
        self._restart(np.nan)

    def read(self, times: Floats, values: Floats, status: Ints) -> Past:
        """Take the next rows. ``values`` and ``status`` are rows x sensors.

        A gap, or a step back in time, starts the history anew.
        """
        sampling, good = self._sampling, status == GOOD
        good[:, 0] &= values[:, 0] >= sampling.lowest
        is_good, calibrating = good[:, 0], status[:, 0] == CALIBRATING
        held, seen = self._held(good, values), self._seen(good, times[:, None])
        reporting, gap = is_good | calibrating, sampling.longest_gaps[0]
        before = np.append(self._time, times[:-1])
        silent = (times - self._reported(reporting, times)[:-1] > gap) | (times < before)
        restarts = reporting & (silent | (times - seen[:-1, 0] > LONGEST_CALIBRATION + gap))
        ticks = (times // sampling.tick).astype(np.int64)
        moves = restarts | (~silent & (ticks != np.append(self._tick, ticks[:-1])))
        states = [self._state]
        for row in np.flatnonzero(moves).tolist():
            if restarts[row]:
                self._restart(held[row + 1, 0])
            else:
                for tick in range(int(before[row] // sampling.tick), ticks[row]):
                    self._finish_tick(held[row], seen[row], (tick + 1) * sampling.tick)
            states.append(self._state)
        self._time, self._tick = times[-1], ticks[-1]
        recent, lacking = map(np.array, zip(*states, strict=True))
        reading, tick = held[1:, 0].astype(np.float32), moves.cumsum()

        age = times - self._started(restarts, times)[1:]
        untrusted = times - self._trusted(is_good | (reporting & silent), times)[1:]
        absent = status[:, 0] == ABSENT
        condition = np.zeros(len(times), dtype=np.int8)
        condition[calibrating] = Condition.CALIBRATING
        condition[age < WARM_UP_TICKS * sampling.tick] = Condition.STARTING
        condition[lacking[tick, 0] & (reading == recent[tick, 0]) & ~calibrating] = Condition.STUCK
        condition[absent & (silent | (not sampling.is_sparse))] = Condition.MISSING
        condition[~absent & ~reporting] = Condition.UNUSABLE
        condition[calibrating & (untrusted > LONGEST_CALIBRATION)] = Condition.LONG_CALIBRATION
        lacking[:, 0] = False
        return Past(held[1:].astype(np.float32), condition, tick, recent, lacking)

    def _restart(self, reading: float) -> None:
        self._means = np.full((len(_MEAN_RATES), len(self._stuck)), np.nan)
        self._means[:, 0] = reading
        self._window = np.full(_PEAK_TICKS[-1], reading)
        """The forecast sensor at the last ticks, newest first."""
        self._activity = np.zeros(len(_ACTIVITY_RATES))
        self._since_step, self._last_step = 1, 0.0
        self._remember(self._stuck.copy())

    def _finish_tick(self, held: Floats, seen: Floats, end: float) -> None:
        reading, window = held[0], self._window
        step = held[:1] - window[:1]
        self._activity += _ACTIVITY_RATES * (_activity(step) - self._activity)
        self._since_step = 1 if step[0] else self._since_step + 1
        self._last_step = step[0] or self._last_step
        window[1:], window[0] = window[:-1], reading
        means = self._means + _MEAN_RATES * (held - self._means)
        self._means = np.where(np.isnan(means), held, means)

        fresh, self._seen_at_tick = seen != self._seen_at_tick, seen.copy()
        stuck = self._find_stuck(np.where(fresh, held, np.nan).tolist(), end)
        self._stuck[fresh] = False
        if stuck:
            self._stuck[list(stuck)] = True
        if fresh[0]:
            if reading != self._flat_value:
                if self._flat_ticks > self.longest_flat_ticks and not self._state[1][0]:
                    self.longest_flat_ticks = self._flat_ticks
                self._flat_ticks, self._flat_value = 0, reading
            self._flat_ticks += 1
            self._stuck[0] |= self._flat_ticks > self._sampling.most_flat_ticks > 0
        lacking = self._stuck | (end - seen > self._sampling.longest_gaps + self._sampling.tick)
        lacking[0] = self._stuck[0]
        self._remember(lacking)

    def _remember(self, lacking: Bools) -> None:
        window, means = self._window, self._means
        peaks = np.maximum.accumulate(window)[_PEAK_TICKS - 1]
        troughs = np.minimum.accumulate(window)[_TROUGH_TICKS - 1]
        own = [window[:1], means[:, 0], peaks, troughs, self._activity]
        parts = [*own, [self._since_step, self._last_step], means[1::2, 1:].ravel()]
        self._state = np.concatenate(parts, dtype=np.float32), lacking
