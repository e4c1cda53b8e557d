"""A feed's lines, wide or long, as one reading for each sensor.

Cells are read one by one. Whole columns would be slow, as a live batch has few rows.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from math import isnan, nan
from time import time as wall_clock
from typing import NamedTuple

import numpy as np

from minerisk.audit.header_words import header_words, subject_of
from minerisk.audit.times import time_parts
from minerisk.forecasting.history import BAD, CALIBRATING, GOOD
from minerisk.grading.safety.placeholders import looks_like_code
from minerisk.messages import InputError
from minerisk.tables.log_reader import LogBatch
from minerisk.tables.parsing.cells import read_cell, read_number
from minerisk.tables.parsing.normalisation import header_key
from minerisk.tables.parsing.units import bare_key, known_unit, split_unit
from minerisk.tables.table import Table
from minerisk.workflow.feeds.mqtt import fresh_time
from minerisk.workflow.feeds.sensors import FeedSensor, Quantity
from minerisk.workflow.logs.columns import TAG, UNIT, VALUE, concerns, may_be_sensor
from minerisk.workflow.logs.statuses import SWITCH_WORDS, read_statuses, status_of, status_subject
from minerisk.workflow.watching.log_roles import LogRoles

MOST_SENSORS = 2_000
_NAMING = re.compile(r"place|area|zone|(.* )?(type|quantity)|.*(类型|地点|位置|区域)")
_ZONED = re.compile(r"\d{9,}(\.\d*)?|.*:\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)")


class Sample(NamedTuple):
    line: int
    sensor: FeedSensor
    time: float
    """As a ``Reading`` holds it."""
    value: float
    """In the sensor's unit. NaN if there is no usable number."""
    status: int


class SampleReader:
    """``is_live`` says that times must be near this computer's clock, as those of messages."""

    def __init__(
        self,
        known: Sequence[Quantity],
        calibration: Collection[str] = (),
        place: str | None = None,
        is_live: bool = False,
    ) -> None:
        self._known, self._calibration, self._is_live = known, calibration, is_live
        self._roles = LogRoles(place)
        self._status_of = lru_cache(1000)(lambda word: status_of(word, calibration))
        self._headers: list[str] = []
        self._candidates: dict[tuple[str, str], FeedSensor] = {}
        self._filled, self._rows = Counter[str](), 0
        self._place_headers: tuple[str, ...] = ()
        self._is_zoned = False
        self.sensors: dict[FeedSensor, None] = {}
        """Those that have given a number, or that a model or the preset knows."""
        self.is_long = self.renamed = False
        self.times: list[float] = []
        """Of the last batch's whole lines."""

    @property
    def candidates(self) -> Collection[FeedSensor]:
        """The sensors, and the columns or tags that have held no number so far."""
        return self._candidates.values()

    def read(self, batch: LogBatch) -> list[Sample]:
        """In the order of the lines."""
        table, self.times = batch.table, []
        if table.headers != self._headers and len(table):
            self._settle(table)
        self.renamed = False
        samples = self._broken(batch) if batch.faults and table.headers == self._headers else []
        if len(table):
            self.renamed = self._roles.find(table, self._taken) and not self.is_long
            if not self.is_long and self._roles.place_headers != self._place_headers:
                # The first rows did not yet show that the log has places.
                self._place_headers, self._candidates = self._roles.place_headers, {}
                self.sensors = {}
            self.times = self._roles.times(table)
            self.times = list(map(fresh_time, self.times)) if self._is_live else self.times
            if time := self._roles.time:
                self._is_zoned = any(_ZONED.fullmatch(table.text(0, h)) for h in time.headers)
            samples += self._samples(table)
        return sorted(samples, key=lambda sample: sample.line) if batch.faults else samples

    def moment(self, stamp: float) -> float:
        """A reading's time in true seconds since 1970. It is now if the log gives no date."""
        if not (self._roles.time and self._roles.time.dated and 1e6 < stamp < 1e10):
            return wall_clock()
        if self._is_zoned:
            return stamp
        return datetime.fromtimestamp(stamp, UTC).replace(tzinfo=None).timestamp()

    def _settle(self, table: Table) -> None:
        named = [h for h in table.headers if any(q.is_named({bare_key(h)}) for q in self._known)]
        times = time_parts(table, named)
        free = [header for header in table.headers if header not in times]
        subjects = {h: status_subject(h) for h in free}
        self._statuses = {h: s for h, s in subjects.items() if s is not None}
        free = [h for h in free if h in named or h not in self._statuses]
        words = {header: header_words(header) for header in free}
        self._unit = next((h for h in free if UNIT.fullmatch(words[h])), None)
        free = [header for header in free if header != self._unit]
        values = [h for h in free if VALUE.fullmatch(words[h])][:1]
        others = [header for header in free if header not in values]
        tags = [h for h in others if TAG.fullmatch(words[h]) or _NAMING.fullmatch(words[h])]
        self._tags = tags or [h for h in others if table.kind(h) in ("category", "text")][:1]
        self.is_long = bool(values and self._tags and not named)
        self._values = values if self.is_long else [h for h in free if self._is_wide(table, h)]
        self._taken = free if self.is_long else [h for h in self._values if _has_numbers(table, h)]
        all_words = set(words.values())
        self._own_statuses = {
            header: [
                h
                for h, subject in self._statuses.items()
                if h != header and (self.is_long or concerns(subject, words[header], all_words))
            ]
            for header in self._values
        }
        self._headers = table.headers

    @staticmethod
    def _is_wide(table: Table, header: str) -> bool:
        names_place = TAG.fullmatch(header_words(header)) or subject_of(header)
        return may_be_sensor(table, header) and not (names_place and not table.header_unit(header))

    def _samples(self, table: Table) -> Iterator[Sample]:
        cells = table.cells.to_numpy(dtype=object, na_value="").tolist()
        column = {header: position for position, header in enumerate(table.headers)}
        stated = {h: read_statuses(table, h, self._calibration).tolist() for h in self._statuses}
        values = [h for h in self._values if h not in self._place_headers]
        units = {header: table.header_unit(header) for header in values}
        places = [None] * len(cells) if self.is_long else self._roles.places(table)
        self._rows += len(cells)
        self._filled.update(h for row in cells for h in values if row[column[h]])
        for row, (own, line) in enumerate(zip(cells, table.row_numbers.tolist(), strict=True)):
            given = own[column[self._unit]].strip() if self._unit else ""
            for header in values:
                place, tag, unit = places[row] or "", header, units[header]
                if self.is_long:
                    *around, tag = [own[column[h]].strip() for h in self._tags]
                    place = " ".join(filter(None, around))
                    unit = known_unit(given) or given or split_unit(tag)[1] or unit
                sensor, text = self._sensor(place, tag, unit), own[column[header]].strip()
                status = max((stated[h][row] for h in self._own_statuses[header]), default=GOOD)
                if not text and status == GOOD and not self._is_missed(sensor, header):
                    continue
                written, cell_unit = _number(text, table, header, row)
                value = self._value(sensor, written, cell_unit or unit)
                if isnan(value) and status == GOOD:
                    status = CALIBRATING if self._status_of(text) == CALIBRATING else BAD
                if sensor.is_known or not isnan(written):
                    self.sensors[sensor] = None
                if sensor in self.sensors:
                    sensor.empty_cells *= not text
                    yield Sample(line, sensor, self.times[row], value, status)

    def _is_missed(self, sensor: FeedSensor, header: str) -> bool:
        """An empty cell is no fault in a log whose sensors take turns, until it lasts."""
        sensor.empty_cells += 1
        filled = self._filled[header]
        is_usually_filled = filled > 0 and filled >= 2 * (self._rows - filled - 1)
        lasts = sensor.empty_cells > 10 + (3 * self._rows / filled if filled else 0)
        return self.is_long or (bool(sensor.limits) and (is_usually_filled or lasts))

    def _sensor(self, place: str, tag: str, unit: str | None) -> FeedSensor:
        key = header_key(place), bare_key(tag)
        if key not in self._candidates:
            if len(self._candidates) >= MOST_SENSORS:
                raise InputError(
                    "The feed names more than {limit} sensors. Does each row have a name of its "
                    "own?",
                    limit=f"{MOST_SENSORS:,}",
                )
            self._candidates[key] = FeedSensor(place, split_unit(tag)[0], unit, self._known)
        return self._candidates[key]

    @staticmethod
    def _value(sensor: FeedSensor, written: float, unit: str | None) -> float:
        if isnan(written) or (_looks_like_code(written) and sensor.is_code(written)):
            return nan
        sensor.remember(written)
        return sensor.in_own_unit(written, unit or sensor.given_unit)

    def _broken(self, batch: LogBatch) -> list[Sample]:
        """A line that is cut short is a fault, but it may still show a limit."""
        table, found = batch.table, []
        for line in batch.lines if not (self.is_long or self._place_headers) else ():
            cells = line.text.replace('"', "").split(table.delimiter)
            if line.number in batch.faults and len(cells) <= len(table.headers):
                for header in self._values:
                    sensor = self._sensor("", header, table.header_unit(header))
                    if sensor.limits and (position := table.column_positions[header]) < len(cells):
                        value = self._value(sensor, read_number(cells[position]).value, None)
                        found.append(Sample(line.number, sensor, nan, value, BAD))
        return found


def _has_numbers(table: Table, header: str) -> bool:
    """Whether a column is surely no time and no place, so that it need not be searched."""
    return not isnan(read_number(table.text(0, header)).value) and (
        bool(table.header_unit(header)) or not table.text(0, header).isdigit()
    )


@lru_cache(maxsize=4096)
def _looks_like_code(value: float) -> bool:
    return (value < 0 or value > 99) and bool(looks_like_code(np.array([value]))[0])


def _number(text: str, table: Table, header: str, row: int) -> tuple[float, str | None]:
    """A cell's number and its own unit. A range counts as its upper end."""
    cell = read_number(text)
    cell = read_cell(text, {}) if cell.status == "unreadable" else cell
    is_plain = cell.form == "either ." and table.delimiter == "," and not table.decimal
    if cell.form.startswith("either") and not is_plain:
        return float(table.numbers(header).values[row]), cell.unit
    if isnan(cell.value):
        return SWITCH_WORDS.get(text.casefold(), nan), None
    return cell.ends[1] if cell.ends else cell.value, cell.unit
