"""Forecasting the lines of a growing log, for ``watch``."""

from math import nan

import numpy as np

from minerisk.forecasting.history import ABSENT, Condition
from minerisk.grading.output_columns import REASONS
from minerisk.messages import InputError
from minerisk.tables.log_reader import LogBatch
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.forecasts.replay import graded_columns
from minerisk.workflow.logs.sensor_log import no_such_sensor, usable_time
from minerisk.workflow.watching.log_roles import LogRoles
from minerisk.workflow.watching.monitor import Reading
from minerisk.workflow.watching.readings import Row, records, sensor_fault
from minerisk.workflow.watching.stuck import Sensor

_FAULT = Reading(None, nan, 0, True, ())


class LogForecaster:
    """Reads lines at once, but forecasts them only when their order in time is known."""

    def __init__(self, model: ForecastModel, alarm_at: int, lang: str) -> None:
        self._model, self._alarm_at, self._lang = model, alarm_at, lang
        self._columns, self._roles = model.sensor_columns(), LogRoles("")
        self._stream, self._headers = model.stream(), list[str]()
        self._waiting: list[tuple[Floats, Ints, bool]] = []
        """For each line that was read: its values, their status, and whether it gets an event."""
        self.sensors: list[Sensor] = []
        """None for the monitor, since the stream finds the stuck ones."""

    def rows(self, batch: LogBatch) -> list[Row]:
        """The first header must fit the model. A later one that does not makes its lines faults."""
        faults = batch.faults
        try:
            whole = iter(self._whole(batch))
        except InputError as error:
            if not self._headers:
                raise
            faults, whole = {line.number: error.message for line in batch.lines}, iter(())
        return [
            Row(line, {}, {}, sensor_fault(faults[line.number]), _FAULT)
            if line.number in faults
            else next(whole)
            for line in batch.lines
        ]

    def forecast(self, rows: list[Row], is_reversed: bool) -> list[Row]:
        """Grade all the rows read since the last call. In a long log, only the sensor's stay."""
        waiting, self._waiting = self._waiting[:: -1 if is_reversed else 1], []
        if not waiting:
            return rows
        values, status, wanted = map(np.array, zip(*waiting, strict=True))
        stamps = [row.reading.time for row in rows if not row.flag]
        if self._columns.is_long:
            _share_moments(np.array(stamps), values, status, wanted)
        found = self._stream.read_rows(stamps, values, status)
        columns = graded_columns(self._model, found, self._lang).drop(columns=REASONS)
        faults = found.condition >= Condition.MISSING
        # A limit that is reached, and a grade that a flag raised, alarm whatever was chosen.
        sounds = (
            (found.hazard >= self._alarm_at) | (found.reached > 0) | (found.hazard > found.warned)
        )
        own = zip(
            wanted, records(columns), (found.hazard * sounds).tolist(), faults.tolist(), strict=True
        )
        kept = []
        for row in rows:
            if row.flag:
                kept.append(row)
                continue
            is_wanted, added, hazard, fault = next(own)
            if is_wanted:
                reading = row.reading._replace(hazard=hazard, fault=fault)
                kept.append(row._replace(columns=added, reading=reading))
        return kept

    def _whole(self, batch: LogBatch) -> list[Row]:
        table, columns = batch.table, self._columns
        if not len(table):
            return []
        if not self._headers:
            usable_time(table, columns)
        values = np.full((len(table), len(columns.factors)), np.nan, dtype=np.float32)
        status, wanted = np.full(values.shape, ABSENT, np.int8), np.zeros(len(table), dtype=bool)
        for found in columns.read(table):
            cells = found.rows[:, None], found.sensors
            values[cells], status[cells] = found.values, found.status
            wanted[found.rows] |= 0 in found.sensors
        if not wanted.any() and not columns.is_long:
            raise no_such_sensor(columns.sensor, table.headers, table, table.name)
        self._headers = table.headers
        self._roles.find(table, columns.sensor_headers)
        lines = [line for line in batch.lines if line.number not in batch.faults]
        times = self._roles.times(table)
        self._waiting += zip(values, status, wanted, strict=True)
        return [
            Row(line, cells, {}, None, Reading(None, time, 0, False, ()))
            for line, cells, time in zip(lines, records(table.cells.fillna("")), times, strict=True)
        ]


def _share_moments(stamps: Floats, values: Floats, status: Ints, wanted: Bools) -> None:
    """Give the sensor's line the other readings of its time that have come, as a replay does."""
    moments = np.cumsum(np.diff(stamps, prepend=np.nan) != 0)
    own = np.full(moments[-1] + 1, -1)
    own[moments[wanted]] = np.flatnonzero(wanted)
    rows, sensors = np.nonzero((status != ABSENT) & (~wanted & (own[moments] >= 0))[:, None])
    cells = own[moments[rows]], sensors
    values[cells], status[cells] = values[rows, sensors], status[rows, sensors]
