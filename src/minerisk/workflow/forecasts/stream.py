"""Readings in, forecasts out: for a live feed, and for the replay of a whole log."""

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite, nan
from typing import Any, Literal, NamedTuple

import numpy as np

from minerisk.forecasting.durations import duration
from minerisk.forecasting.events import hold_seconds
from minerisk.forecasting.forecaster import Forecaster, Forecasts
from minerisk.forecasting.history import (
    ABSENT,
    BAD,
    GOOD,
    LONGEST_CALIBRATION,
    Condition,
    History,
    Sampling,
)
from minerisk.grading.safety.placeholders import is_code
from minerisk.messages import Message, say
from minerisk.tables.parsing.units import bare_key
from minerisk.tables.schema.factors import Factor
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.forecasts.summaries import amount
from minerisk.workflow.logs.sensor_log import SensorLog
from minerisk.workflow.logs.statuses import status_of
from minerisk.workflow.watching.clock import SILENCE, Clock
from minerisk.workflow.watching.monitor import Reading
from minerisk.workflow.watching.stuck import Sensor, StuckSensors

_BATCH_ROWS = 16_384
State = Literal["normal", "calibrating", "starting", "degraded", "warning", "fault", "limit"]


class Forecast(NamedTuple):
    """The forecast at one reading. A grade is a number of limits."""

    time: float
    """As it was given."""
    reading: float
    """The last good reading; NaN before the first. Calibration does not change it."""
    peak: float
    """The level that the sensor has one chance in ten of passing within the horizon."""
    probabilities: list[float]
    """Of each grade."""
    likely: int
    action: int
    """The grade to act on: the highest in a fault, and at least 1 while history is too short or
    another sensor is silent or stuck."""
    hazard: int
    """The same, without the rise that a fault causes."""
    reached: int
    """How many limits the reading itself has reached."""
    fault: bool
    state: State
    """The most urgent of the above, in one word."""
    flags: list[Message]

    def for_monitor(self, place: str | None = None) -> Reading:
        """For a ``Monitor`` made without sensors, since stuck ones are found here."""
        return Reading(place, self.time, self.hazard, self.fault, ())


def new_history(sampling: Sampling, kinds: Sequence[Any], highs: Floats) -> History:
    places = map(str, range(len(kinds)))
    stuck = StuckSensors(list(map(Sensor, places, kinds, highs.tolist())))
    return History(sampling, lambda values, time: list(map(int, stuck.read(values, time))))


def batches_of(log: SensorLog) -> Iterator[tuple[Floats, Floats, Ints, Bools]]:
    for start in range(0, len(log), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        yield log.times[rows], log.values[rows], log.status[rows], log.untimed[rows]


class ForecastStream:
    """One model's view of one feed. Its memory does not grow, and it starts no thread."""

    def __init__(self, forecaster: Forecaster, factors: Sequence[Factor]) -> None:
        self._forecaster, self._factors = forecaster, factors
        self._history = new_history(
            forecaster.sampling, forecaster.sensor_kinds, forecaster.sensor_highs
        )
        self._clock = Clock(SILENCE)
        self._places = {bare_key(f.name): j for j, f in reversed(list(enumerate(factors)))}
        self._places |= {factor.name: j for j, factor in enumerate(factors)}
        self.clear_after = round(hold_seconds(forecaster.sampling) / forecaster.sampling.interval)
        """The ``clear_after`` at which a ``Monitor`` holds alarms as long as the test did."""
        self.silence = float(forecaster.sampling.longest_gaps[0])
        """Its ``silence``: the seconds without a reading that are a gap."""

    def read(
        self,
        time: float,
        values: Mapping[str, float],
        statuses: Mapping[str, str] | None = None,
    ) -> Forecast | None:
        """Take the readings of one moment, of any of the sensors, in the model's units.

        ``time`` is in seconds, and NaN if unknown. A NaN value is an unusable reading. ``statuses``
        holds the logger's words, such as "CAL". Unknown sensors are passed over. There is a
        forecast if the forecast sensor is among the values.
        """
        row = np.full((1, len(self._factors)), np.nan, dtype=np.float32)
        status = np.full(row.shape, ABSENT, dtype=np.int8)
        for name, value in values.items():
            if (
                j := self._places.get(name if name in self._places else bare_key(name))
            ) is not None:
                usable = abs(value) < 1e30 and not self._is_code(value, j)
                word = statuses.get(name) if statuses else None
                stated = status_of(word, self._forecaster.calibration) if word else GOOD
                row[0, j] = value if usable else nan
                status[0, j] = BAD if stated == GOOD and not usable else stated
        if status[0, 0] != ABSENT:
            return self._forecast(self.read_rows([time], row, status), time)
        if status.any():
            self._history.read(self._times([time], status)[0], row, status)
        return None

    def read_rows(self, stamps: Sequence[float], values: Floats, status: Ints) -> Forecasts:
        """The same for arrays of rows x sensors, with a forecast for every row."""
        times, untimed = self._times(stamps, status)
        return self._forecasts(times, values, status, untimed)

    def _times(self, stamps: Sequence[float], status: Ints) -> tuple[Floats, Bools]:
        times, untimed = np.empty(len(stamps)), np.empty(len(stamps), dtype=bool)
        clock = self._clock
        for row, stamp in enumerate(stamps):
            if status[row, 0] != ABSENT or stamp > clock.newest:
                clock.read(stamp, False)
            # A late reading counts as of now, since the history cannot be rewritten.
            times[row] = clock.newest if isfinite(clock.newest) else 0
            untimed[row] = not isfinite(stamp) or (clock.stale > 0 and clock.is_stopped)
        return times, untimed

    def replay(self, log: SensorLog) -> Forecasts:
        """The forecast at each row of a whole log."""
        parts = [self._forecasts(*batch) for batch in batches_of(log)]
        return Forecasts._make(map(np.concatenate, zip(*parts, strict=True)))

    def _is_code(self, value: float, sensor: int) -> bool:
        usual = self._forecaster.usual_values[sensor]
        return not usual[0] <= value <= usual[-1] and is_code(np.array([value]), usual)[0]

    def _forecasts(self, times: Floats, values: Floats, status: Ints, untimed: Bools) -> Forecasts:
        past = self._history.read(times, values, status)
        return self._forecaster.predict(past, values[:, 0], status[:, 0], untimed)

    def _forecast(self, found: Forecasts, time: float) -> Forecast:
        reading, peak, chances, *grades, lacking = (field[0] for field in found)
        likely, action, warned, reached, condition = map(int, grades)
        fault = condition >= Condition.MISSING
        states: list[tuple[State, object]] = [
            ("limit", reached),
            ("fault", fault),
            ("warning", warned),
            ("degraded", lacking.any()),
            ("starting", action),
            ("calibrating", condition),
        ]
        return Forecast(
            time,
            float(str(reading)),  # 1.3, and not the 1.29999995 of single precision.
            float(peak),
            chances.tolist(),
            likely,
            action,
            int(found.hazard[0]),
            reached,
            fault,
            next((state for state, holds in states if holds), "normal"),
            flags_of(self._forecaster, self._factors, condition, reached, lacking),
        )


def flags_of(
    forecaster: Forecaster, factors: Sequence[Factor], condition: int, reached: int, lacking: Bools
) -> list[Message]:
    """Why a row needs review."""
    name, flags = factors[0].name, []
    if reached:
        limit = amount(forecaster.limits[reached - 1], factors[0])
        flags.append(say("limit reached: {column} ≥ {limit}", column=name, limit=limit))
    if condition:
        flags.append(_condition_flag(Condition(condition), name))
    if lacking.any():
        flags.append(
            say(
                "{columns} may be silent or stuck, so not graded as safe",
                columns=", ".join(factors[j].name for j in np.flatnonzero(lacking).tolist()),
            )
        )
    return flags


def _condition_flag(condition: Condition, column: str) -> Message:
    if condition == Condition.CALIBRATING:
        return say("{column} is in calibration, so its last reading is used", column=column)
    if condition == Condition.STARTING:
        return say("too little history since the start or a gap, so not graded as safe")
    if condition == Condition.NO_TIME:
        return say("the time is unreadable or has stopped, so not graded as safe")
    if condition == Condition.STUCK:
        cause = say("no change in {columns}, so a sensor may be stuck", columns=column)
    elif condition == Condition.LONG_CALIBRATION:
        longest = duration(LONGEST_CALIBRATION)
        cause = say("{column} has been in calibration for over {time}", column=column, time=longest)
    else:
        return say("sensor fault: no usable reading of {column}", column=column)
    return say("sensor fault: {cause}", cause=cause)
