"""Sensors whose reading has stopped changing.

A working sensor with coarse steps can be flat for half a day. So a flat run is compared with the
sensor's own earlier runs or, while it has few, with how finely it read in training.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, nan
from typing import Literal, NamedTuple, Self

import numpy as np

from minerisk.utils.array_types import Floats
from minerisk.workflow.watching.clock import HOUR

_LEAST_ROWS = 45


class Sensor(NamedTuple):
    name: str
    kind: Literal["switch", "coarse", "fine"]
    high: float = inf
    """From above this, a working sensor does not drop to exactly 0 in one step and stay there."""

    @classmethod
    def of(cls, name: str, past: Floats) -> Self:
        """The kind follows from the number of different values in training."""
        known = past[~np.isnan(past)]
        distinct = len(np.unique(known))
        is_fine = distinct >= min(100, len(past) / 4)
        if distinct < 5:
            return cls(name, "switch")
        high = float(np.quantile(known, 0.75)) if np.mean(known <= 0) < 0.25 else inf
        return cls(name, "fine" if is_fine else "coarse", high)


@dataclass(slots=True)
class _Run:
    value: float = nan
    first_row: int = 0
    start: float = 0.0
    hazard: int = 0
    """The hazard that the place held when this run began."""
    is_dead: bool = False
    """Whether it began with a drop to 0 during that hazard, as when a sensor loses power."""
    changes: int = 0
    longest: int = 0
    """The most rows in an earlier run, unless the sensor was stuck in it."""


class StuckSensors:
    """One place's sensors."""

    def __init__(self, sensors: Sequence[Sensor]) -> None:
        self._sensors = sensors
        self._runs = {j: _Run() for j, sensor in enumerate(sensors) if sensor.kind != "switch"}
        # It is no chance if all of several sensors stand still at once.
        self._are_several = sum(1 + (sensors[j].kind == "fine") for j in self._runs) >= 4
        self._row, self._changed_row, self._changed_at = 0, 0, 0.0

    def read(self, values: Sequence[float], time: float, hazard: int = 0) -> dict[str, int]:
        """The stuck sensors, each with the ``hazard`` that was held when it stopped.

        If the time is -inf, rows are taken to be 30 s apart.
        """
        row = self._row = self._row + 1
        time, stuck = 30.0 * row if time == -inf else time, []
        for j, run in self._runs.items():
            value, rows = values[j], row - run.first_row
            is_stuck = rows >= _LEAST_ROWS and self._is_stuck(j, rows, time - run.start)
            is_stuck |= run.is_dead
            if value == run.value:
                stuck += [j] * is_stuck
            elif value == value:  # An empty reading is NaN, which differs from itself.
                if rows > run.longest and not is_stuck:
                    run.longest = rows
                run.is_dead = hazard > 0 and value == 0 and run.value > self._sensors[j].high
                run.value, run.first_row, run.start, run.hazard = value, row, time, hazard
                run.changes += 1
                self._changed_row, self._changed_at = row, time
        all_flat = row - self._changed_row >= _LEAST_ROWS and time - self._changed_at >= HOUR
        chosen = self._runs if all_flat and self._are_several else stuck
        return {self._sensors[j].name: self._runs[j].hazard for j in chosen}

    def _is_stuck(self, sensor: int, rows: int, seconds: float) -> bool:
        run = self._runs[sensor]
        if rows < 10 * run.longest:
            return False
        if run.changes > 30:
            return seconds >= HOUR
        least_rows, hours = (200, 2) if self._sensors[sensor].kind == "fine" else (2880, 24)
        return rows >= least_rows and seconds >= hours * HOUR
