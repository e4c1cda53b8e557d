"""Running forecasts and grading models on a feed's readings."""

from collections import defaultdict
from collections.abc import Sequence
from math import nan

import numpy as np

from minerisk.forecasting.durations import duration
from minerisk.forecasting.history import ABSENT, BAD, GOOD, Condition
from minerisk.grading.output_columns import ACTION
from minerisk.grading.safety.legal_limits import Limit
from minerisk.messages import Message, say
from minerisk.monitoring.channel import Outlook, Point, limit_text
from minerisk.tables.log_reader import LogBatch
from minerisk.tables.parsing.units import bare_key, convert, convertible
from minerisk.utils.array_types import Floats
from minerisk.workflow.feeds.rows import JoinedGrader
from minerisk.workflow.feeds.samples import Sample
from minerisk.workflow.feeds.sensors import FeedSensor, Quantity
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.model import Model


def forecast_quantities(models: Sequence[ForecastModel]) -> list[Quantity]:
    """A sensor that several models forecast has the limits of them all."""
    levels: dict[str, set[float]] = defaultdict(set)
    first = {bare_key(model.factors[0].name): model.factors[0] for model in reversed(models)}
    for model in models:
        key = bare_key(model.factors[0].name)
        own = _converted(model.forecaster.limits, model.factors[0].unit, first[key].unit)
        levels[key].update(round(value, 9) for value in own.tolist() if value == value)
    found = [
        Quantity(
            f, [Limit(column=f.name, grade="1", at_least=v) for v in sorted(levels[key])], True
        )
        for key, f in first.items()
    ]
    return found + [Quantity(f, [], True) for model in models for f in model.factors[1:]]


def _converted(values: Floats, unit: str | None, needed: str | None) -> Floats:
    if not (unit and needed):
        return values
    return convert(values, unit, needed) if convertible(unit, needed) else values * nan


class Forecasting:
    """One forecast model on the feed."""

    def __init__(self, model: ForecastModel, name: str) -> None:
        self.model, self.name, self.stream = model, name, model.stream()
        self._keys = [bare_key(factor.name) for factor in model.factors]
        self._positions: dict[FeedSensor, int | None] = {}
        self.sensor: FeedSensor | None = None
        self._rival: FeedSensor | None = None
        self._has_time = False

    @property
    def lack(self) -> Message | None:
        """Why no forecast can be made."""
        name = self.model.factors[0].name
        if self._rival and self.sensor:
            names = f"{self.sensor.name}, {self._rival.name}"
            return say("several sensors could be {column}: {names}", column=name, names=names)
        if not self.sensor:
            return say("the feed has no sensor {column}", column=name)
        return None if self._has_time else say("a forecast needs the time of each reading")

    def add_to(self, samples: Sequence[Sample], points: list[Point]) -> None:
        """Put the forecast into the points of the forecast sensor's samples."""
        moments = self._moments(samples)
        if not moments:
            return
        factors = self.model.factors
        values = np.full((len(moments), len(factors)), np.nan)
        status = np.full(values.shape, ABSENT, dtype=np.int8)
        for row, moment in enumerate(moments):
            for j, index in moment.items():
                values[row, j], status[row, j] = samples[index].value, samples[index].status
        for sensor, position in self._positions.items():
            if position is not None:
                values[:, position] = _converted(
                    values[:, position], sensor.unit, factors[position].unit
                )
        status[np.isnan(values) & (status == GOOD)] = BAD
        stamps = [samples[next(iter(moment.values()))].time for moment in moments]
        self._has_time |= bool(np.isfinite(stamps).any())
        found = self.stream.read_rows(stamps, values.astype(np.float32), status)
        if not (own := self.sensor):
            return
        limits = _converted(self.model.forecaster.limits, factors[0].unit, own.unit).tolist()
        peaks = _converted(found.peak, factors[0].unit, own.unit).tolist()
        horizon = self.model.forecaster.horizon
        for row, moment in enumerate(moments):
            if 0 not in moment:
                continue
            point, condition = points[moment[0]], Condition(found.condition[row])
            following = min(int(found.reached[row]), len(limits) - 1)
            chance = float(found.probabilities[row, following + 1 :].sum())
            flags = self.model.flags(condition, 0, found.lacking[row])
            is_fault, level = condition >= Condition.MISSING, 0
            if warned := int(found.warned[row]):
                level = own.level(limits[warned - 1] + 1e-9)
            if level > point.warned:
                warning = say(
                    "may be {limit} within {time}",
                    limit=limit_text(own.limits[level - 1], own.unit),
                    time=duration(horizon),
                )
                point = point._replace(warned=level, warning=warning)
            outlook = Outlook(horizon, peaks[row], chance, limits[following])
            points[moment[0]] = point._replace(
                fault=point.fault or (flags[0] if is_fault else None),
                is_starting=point.is_starting
                or Condition.STARTING <= condition < Condition.MISSING,
                outlooks=point.outlooks + (outlook,) * (condition == Condition.WORKING),
                remark=point.remark or (flags[0] if flags and not is_fault else None),
            )

    def _moments(self, samples: Sequence[Sample]) -> list[dict[int, int]]:
        """For each time, the sample of each of the model's sensors."""
        moments: list[dict[int, int]] = []
        last = None
        for index, sample in enumerate(samples):
            if (j := self._position(sample.sensor)) is not None:
                if not last or j in moments[-1] or not _is_same_moment(sample, last):
                    moments.append({})
                moments[-1][j], last = index, sample
        return moments

    def _position(self, sensor: FeedSensor) -> int | None:
        if sensor not in self._positions:
            j = next((j for j, key in enumerate(self._keys) if key in sensor.keys), None)
            if j is not None and j in self._positions.values():
                self._rival, j = sensor if j == 0 else self._rival, None
            self._positions[sensor] = j
            self.sensor = sensor if j == 0 else self.sensor
        return self._positions[sensor]


def _is_same_moment(one: Sample, other: Sample) -> bool:
    return one.line == other.line or one.time == other.time


class Grading:
    """One grading model on the feed. Each place has a tile, which warns above the safest grade."""

    def __init__(self, model: Model, name: str) -> None:
        self.model, self.name = model, name
        self.grader = JoinedGrader(model, 1, None, "en")
        self._has_graded = False

    @property
    def lack(self) -> Message | None:
        names = ", ".join(factor.name for factor in self.model.factors)
        return None if self._has_graded else say("no place has all of: {names}", names=names)

    def points(self, batch: LogBatch, samples: list[Sample] | None) -> dict[str, list[Point]]:
        found, grades = defaultdict(list), self.model.grades
        for row in self.grader.rows(batch, samples):
            place, time, hazard, is_fault, *_ = row.reading
            if not row.columns and row.line.number in batch.faults and samples is None:
                continue  # The room reports a broken line once, for the whole feed.
            self._has_graded = True
            action = grades.index(row.columns[ACTION]) if row.columns and not is_fault else nan
            found[f"{self.name} {place or ''}".strip()].append(
                Point(
                    time,
                    action,
                    fault=(row.flag or say("a reading is missing")) if is_fault else None,
                    warned=hazard,
                    warning=say("action grade {grade}", grade=grades[hazard]) if hazard else None,
                )
            )
        return found
