"""Grading a log's lines, and finding the hazard and the fault that each one shows."""

from collections.abc import Iterator
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from minerisk.grading.fitted import Predictions
from minerisk.grading.output_columns import REASONS
from minerisk.grading.safety.flags import SENSOR_FAULTS
from minerisk.messages import InputError, Message, say
from minerisk.tables.log_reader import Line, LogBatch
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.graded import Graded
from minerisk.workflow.model import Model
from minerisk.workflow.watching.log_roles import LogRoles, with_cells
from minerisk.workflow.watching.monitor import MOST_PLACES, Reading
from minerisk.workflow.watching.stuck import Sensor


class Row(NamedTuple):
    line: Line
    cells: dict[str, str]
    columns: dict[str, Any]
    """What grading adds. It is empty for a line that could not be graded."""
    flag: Message | None
    reading: Reading


class LogGrader:
    """``alarm_at`` is the lowest action grade that is a hazard, counted from the safest."""

    def __init__(self, model: Model, alarm_at: int, place: str | None, lang: str) -> None:
        self._model, self._alarm_at, self._lang = model, alarm_at, lang
        self._roles, self._has_graded = LogRoles(place), False
        self._places: set[str | None] = set()
        self._renamed = False
        self._units: dict[str, str] = {}
        grader, past = model.grader, model.grader.domain
        self.sensors = [
            Sensor.of(factor.name, values if factor.kind == "number" else values[:0])
            for factor, values in zip(model.factors, past.cases.T, strict=True)
        ]
        # A sensor that the mine mostly did without is not at fault for being absent.
        self._needed = (grader.encoder.empty_share <= 0.5) & ~grader.encoder.tick_boxes
        cases = pd.DataFrame(past.cases)
        safest = cases[past.case_grades == past.case_grades.min()]
        self._safe_row = safest.quantile(0.5, interpolation="nearest").to_numpy()
        # This first grading also loads the compiled code, which no reading should wait for.
        self._safe_grade = grader.predict(self._safe_row[None].copy()).action[0]
        self._low = cases.abs().quantile(0.1).to_numpy()
        # Where less is worse, as with airflow, half the lowest past value is a stopped fan.
        less_is_worse = (cases.mean() < safest.mean()).to_numpy() & (past.low > 0)
        self._stopped = np.where(less_is_worse, past.low / 2, -np.inf)

    def rows(self, batch: LogBatch) -> list[Row]:
        """The first header must fit the model. A later one that does not makes its lines faults."""
        faults, table = batch.faults, batch.table
        try:
            whole = self._whole(table, [line for line in batch.lines if line.number not in faults])
            broken = self._broken(table, [ln for ln in batch.lines if ln.number in faults], faults)
        except InputError as error:
            if not self._has_graded:
                raise
            fault = Reading(None, nan, 0, True, [nan] * len(self.sensors))
            return [Row(line, {}, {}, sensor_fault(error.message), fault) for line in batch.lines]
        self._has_graded |= bool(batch.lines)
        return sorted([*whole, *broken], key=lambda row: row.line.number) if broken else whole

    def _whole(self, table: Table, lines: list[Line]) -> list[Row]:
        if not lines:
            return []
        graded = self._assess(table)
        sites, predicted = graded.sites, graded.predictions
        named = predicted.flagged(*SENSOR_FAULTS)
        unusable = np.isnan(sites)
        for flag in predicted.flags:
            unusable[flag.rows, flag.factor or 0] |= flag.kind == "placeholder"
        faults = named | unusable[:, self._needed].any(axis=1)
        hazards, stopped = self._hazards(predicted, sites), (sites < self._stopped).any(axis=1)
        if faults.any():
            # A fault raises the action grade. The hazard is what the other readings show.
            filled = np.where(unusable, self._safe_row, sites)[faults]
            shown = self._hazards(self._model.grader.predict(filled), filled, self._safe_grade + 1)
            hazards[faults] = np.maximum(shown, _legal(predicted)[faults])
        flags = np.full(len(lines), None)
        flags[stopped] = say("a reading is less than half the lowest in training")
        flags[faults & ~named] = sensor_fault(say("a reading is missing"))
        places = self._roles.places(table)
        self._places.update(places if len(self._places) < MOST_PLACES else ())
        renamed, self._renamed = [self._renamed] + [False] * (len(lines) - 1), False
        readings = map(
            Reading,
            *(places, self._roles.times(table), hazards.tolist(), faults.tolist(), sites.tolist()),
            self._roles.possible_places(table),
            renamed,
        )
        columns = records(graded.columns(self._lang).drop(columns=REASONS))
        return list(map(Row, lines, records(table.cells.fillna("")), columns, flags, readings))

    def _broken(self, table: Table, lines: list[Line], causes: dict[int, Message]) -> list[Row]:
        """Lines that do not fit the header have no grade, but may still show a legal limit."""
        if not lines:
            return []
        split = [line.text.replace('"', "").split(table.delimiter) for line in lines]
        cells = {
            header: ["".join(row[position : position + 1]) for row in split]
            for header, position in table.column_positions.items()
        }
        table = with_cells(table, pd.DataFrame(cells, dtype="str"))
        predicted = self._model.assess(table, reasons=False, live=True).predictions
        # Two lines that ran together put numbers under the wrong headers.
        is_long = np.array(list(map(len, split))) > max(table.column_positions.values()) + 1
        hazards = predicted.demanded("legal limit") * ~(is_long & predicted.flagged("unreadable"))
        blank, rows = [nan] * len(self.sensors), []
        for line, place, hazard in zip(lines, self._roles.places(table), hazards, strict=True):
            known = place if place in self._places or hazard else None
            reading = Reading(known, nan, int(hazard), True, blank)
            rows.append(Row(line, {}, {}, sensor_fault(causes[line.number]), reading))
        return rows

    def _assess(self, table: Table) -> Graded:
        table.stated_units = {**self._units, **table.stated_units}
        graded = self._model.assess(table, reasons=False, live=True)
        self._renamed |= self._roles.find(
            table, [*graded.inputs, self._model.training.target or ""]
        )
        # As in a file, one usual value shows that the small ones are not in another unit.
        usual: Bools = (graded.sites >= self._low).any(axis=0)
        for factor, header, seen in zip(self._model.factors, graded.inputs, usual, strict=True):
            if seen and factor.unit and factor.name in graded.matched.assumed_units:
                self._units[header] = factor.unit
        return graded

    def _hazards(self, predicted: Predictions, sites: Floats, least: int = 0) -> Ints:
        """The grade that alarms, or 0. A limit or a value outside the training always alarms."""
        action = predicted.action
        outside = predicted.flagged("far outside", "zero", "outside range")
        outside |= (sites < self._stopped).any(axis=1)
        sounds = (_legal(predicted) > 0) | (action >= max(self._alarm_at, least))
        return np.where(outside, np.maximum(action, self._alarm_at), action * sounds)


def sensor_fault(cause: Message) -> Message:
    return say("sensor fault: {cause}", cause=cause)


def _legal(predicted: Predictions) -> Ints:
    return predicted.demanded("legal limit", "possible limit")


def records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Several times faster than ``to_dict("records")``."""
    names, columns = list(frame), (frame[name].tolist() for name in frame)
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
