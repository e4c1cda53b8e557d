"""A fitted forecast, which is plain data, and the grades that it gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minerisk.forecasting.history import BAD, Condition, Past, Sampling
from minerisk.forecasting.rise import RiseModel
from minerisk.grading.conformal import likeliest
from minerisk.utils.array_types import Bools, Floats, Ints


def at_limit(readings: Floats, limits: Floats | float) -> Bools:
    """Readings are kept in single precision, so the limits are rounded in the same way."""
    return readings >= np.asarray(limits, dtype=np.float32)


def chances_of(rise: RiseModel, past: Past, rows: Ints, limits: Floats) -> tuple[Floats, Floats]:
    """The chance of reaching each limit (rows x limits), and the 90% quantile of the peak."""
    reading = past.reading[rows, None]
    chances, high = rise(past.inputs(rows), limits - np.nan_to_num(reading))
    return np.where(at_limit(reading, limits), 1.0, chances), reading[:, 0] + high


class Forecasts(NamedTuple):
    """One forecast for each row. A grade is a number of limits."""

    reading: Floats
    """The last good reading of the forecast sensor."""
    peak: Floats
    """The level that the sensor has one chance in ten of passing within the horizon."""
    probabilities: Floats
    likely: Ints
    action: Ints
    """The grade to act on. A sensor fault gives the highest."""
    warned: Ints
    """The limits that are reached or warned of, whatever the sensor's condition."""
    reached: Ints
    condition: Ints
    lacking: Bools
    """Rows x sensors: the other sensors that are silent or stuck."""

    @property
    def hazard(self) -> Ints:
        """The action grade, without the rise that a sensor fault causes."""
        return np.where(self.condition >= Condition.MISSING, self.warned, self.action)

    def flagged(self) -> Bools:
        marked: Bools = (self.condition > 0) | (self.reached > 0) | self.lacking.any(axis=1)
        return marked


@dataclass
class Forecaster:
    limits: Floats
    horizon: float
    sampling: Sampling
    rise: RiseModel
    cuts: Floats
    """For each limit, the chance at which the model warns."""
    levels: Floats
    """For each limit, the reading at which the plain threshold warns."""
    uses_model: Bools
    """For each limit, whether the model beat the plain threshold."""
    sensor_kinds: list[Any]
    sensor_highs: Floats
    """With the kinds, what finding a stuck sensor needs to know of its past."""
    usual_values: Floats
    """Sensors x quantiles of the values in training, by which codes such as -999 are known."""
    calibration: list[str]
    ignore: list[str]
    tag: str | None
    """These three say how the log was read, so that later ones are read in the same way."""

    def predict(self, past: Past, values: Floats, status: Ints, untimed: Bools) -> Forecasts:
        """``values`` and ``status`` are the forecast sensor's own, for the rows of ``past``."""
        rows, limits = np.arange(len(past.reading)), self.limits
        chances, peak = chances_of(self.rise, past, rows, limits)
        # A reading at a limit counts even if its status calls it bad.
        shown = np.fmax(past.reading, np.where(status == BAD, values, np.nan))[:, None]
        reached = at_limit(shown, limits)
        tails = np.hstack([np.ones((len(rows), 1)), chances, np.zeros((len(rows), 1))])
        tails[:, 1:-1][reached] = 1
        probabilities = np.abs(np.diff(np.minimum.accumulate(tails, axis=1)))
        lacking, likely = past.lacking[past.tick], likeliest(probabilities)
        is_partial = np.any(lacking, axis=1, keepdims=True)
        by_level = at_limit(shown, self.levels) & (~self.uses_model | is_partial)
        warned = likely.copy()
        for k, cut in enumerate(self.cuts):
            by_model = self.uses_model[k] & (chances[:, k] >= cut) & (warned >= k)
            warned[(by_model | by_level[:, k] | reached[:, k]) & (warned <= k)] = k + 1
        condition = np.maximum(past.condition, untimed * np.int8(Condition.NO_TIME))
        is_unsure = (condition >= Condition.STARTING) | is_partial[:, 0]
        least = np.where(condition >= Condition.MISSING, len(limits), is_unsure)
        action, count = np.maximum(warned, least), reached.sum(axis=1)
        return Forecasts(
            past.reading, peak, probabilities, likely, action, warned, count, condition, lacking
        )
