"""A whole log, from one or several files, as one table of sensors in time order."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from minerisk.audit.identifier_columns import is_simulated
from minerisk.audit.times import TimeColumns, find_time
from minerisk.forecasting.history import ABSENT, CALIBRATING
from minerisk.messages import InputError, Message, say
from minerisk.tables.parsing.dates import as_seconds
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.parsing.units import bare_key
from minerisk.tables.table import ReadOptions, Source, Table, nearest_hint
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.workflow.logs.columns import SensorColumns
from minerisk.workflow.logs.pieces import tables_of
from minerisk.workflow.logs.times import likelier_reading, steady_times

MAX_LOG_ROWS = 20_000_000
MAX_LOG_CELLS = 150_000_000
_REPEATS = 2**20
"""How many rows may share one millisecond."""

Logs: TypeAlias = Source | Table | Sequence[Source]


@dataclass(eq=False)
class SensorLog:
    """A row for each time, earliest first. The forecast sensor is the first column."""

    files: list[str]
    sha256: str
    times: Floats
    """In seconds, without the jumps of summer time."""
    stamps: Floats
    """The same by the log's own clock."""
    untimed: Bools
    """The rows whose time is unreadable. They have that of the row before."""
    values: Floats
    status: Ints
    origins: Ints
    """The place, among the rows of the files, of the forecast sensor's cell; -1 if it has none."""
    time: TimeColumns
    simulated: bool
    notes: list[Message] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def name(self) -> str:
        return listed(self.files)


class _Part(NamedTuple):
    stamps: Floats
    """2 x rows: read day first, and month first."""
    origins: Ints
    values: Floats
    status: Ints


def read_log(logs: Logs, columns: SensorColumns, options: ReadOptions) -> SensorLog:
    """Read the sensors that ``columns`` knows or finds. It then has the forecast sensor first."""
    sources = list(logs) if isinstance(logs, list | tuple) else [logs]
    if not sources:
        raise InputError("Give at least one log.")
    parts: dict[tuple[int, ...], list[_Part]] = defaultdict(list)
    names, hashes, notes, rows, cells, simulated = [], [], [], 0, 0, False
    for source in sources:
        time = None
        for table in tables_of(source, options):
            if time is None:
                time = usable_time(table, columns)
                notes += table.layout_notes
                simulated |= is_simulated(table)
            time = time.with_day_order(table)
            seconds = as_seconds(np.array(time.readings(table)))[[0, -1]]
            for sensors, own, values, status in columns.read(table):
                parts[sensors].append(_Part(seconds[:, own], rows + own, values, status))
                cells += values.size
            rows += len(table)
            _check_size(table.name, rows, cells)
        names.append(table.name)
        hashes.append(table.sha256)
    assert time
    name = listed(names)
    order = _sensor_order(columns, {j for sensors in parts for j in sensors}, table, name)
    sha256 = hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
    groups = [
        _in_time_order([order[j] for j in sensors], parts.pop(sensors), time, name, notes)
        for sensors in list(parts)
    ]
    merged = _merged(groups, len(order), name)
    log = SensorLog(names, sha256, *merged[1:], time, simulated)
    found = [*notes, *columns.notes, *_notes(log)]
    log.notes = [note for place, note in enumerate(found) if note not in found[:place]]
    return log


def usable_time(table: Table, columns: SensorColumns) -> TimeColumns:
    own = [header for header in table.headers if bare_key(header) == bare_key(columns.sensor)]
    time = find_time(table, own)
    if time is None or time.parts.keys() <= {"year", "month"}:
        raise table.header_error(
            say(
                "{table} has no usable time. A forecast needs the time of each reading, in a "
                "column such as 'Time' with cells like 2027-01-04 08:30:00.",
                table=table.name,
            )
        )
    return time


def _check_size(name: str, rows: int, cells: int) -> None:
    if rows > MAX_LOG_ROWS or cells > MAX_LOG_CELLS:
        raise InputError(
            "{name} is past the limit for a log: {rows} rows, or {cells} times by sensors. Give a "
            "shorter period, or leave sensors out with --ignore.",
            name=name,
            rows=f"{MAX_LOG_ROWS:,}",
            cells=f"{MAX_LOG_CELLS:,}",
        )


def no_such_sensor(sensor: str, known: list[str], table: Table, name: str) -> InputError:
    return table.header_error(
        say("{table} has no single sensor '{sensor}'.", table=name, sensor=sensor),
        *nearest_hint(sensor, [sensor], known),
        say("Its sensors were read as: {names}.", names=listed(known, shown=30)),
    )


def _sensor_order(columns: SensorColumns, found: set[int], table: Table, name: str) -> list[int]:
    """Move the forecast sensor to the front, and give each sensor's new place."""
    factors, sensor = columns.factors, columns.sensor
    fits = [j for j in sorted(found) if factors[j].name == sensor] or [
        j for j in sorted(found) if bare_key(factors[j].name) == bare_key(sensor)
    ]
    if len(fits) != 1:
        known = [factors[j].name for j in sorted(found)]
        known = known if columns.is_long and known else table.headers
        raise no_such_sensor(sensor, known, table, name)
    factors.insert(0, factors.pop(own := fits[0]))
    return [0 if j == own else j + (j < own) for j in range(len(factors))]


class _Group(NamedTuple):
    sensors: list[int]
    times: Floats
    stamps: Floats
    untimed: Bools
    values: Floats
    status: Ints
    origins: Ints


def _in_time_order(
    sensors: list[int], parts: list[_Part], time: TimeColumns, name: str, notes: list[Message]
) -> _Group:
    """Join the rows of some sensors. ``parts`` is emptied, to free its memory."""
    columns, sensors = np.argsort(sensors), sorted(sensors)
    for place, part in enumerate(parts):
        parts[place] = part._replace(values=part.values[:, columns], status=part.status[:, columns])
    reading = likelier_reading(np.hstack([part.stamps for part in parts]), notes)
    if time.dated:
        parts.sort(key=lambda part: np.nan_to_num(np.fmin.reduce(part.stamps[reading])))
    stamps = np.concatenate([part.stamps[reading] for part in parts])
    ends = np.cumsum([len(part.origins) for part in parts])
    origins, values, status = map(np.concatenate, zip(*(part[1:] for part in parts), strict=True))
    parts.clear()
    untimed = np.isnan(stamps)
    if 2 * untimed.sum() > len(stamps) and 0 in sensors:
        raise InputError(
            "{table} has no usable time: most cells of '{column}' are not times.",
            table=name,
            column=time.headers[0],
        )
    status[:] = ABSENT if untimed.all() else status
    stamps = pd.Series(stamps).ffill().bfill().fillna(0).to_numpy()
    times, order = steady_times(stamps, ends, time, notes)
    group = _Group(sensors, times, stamps, untimed, values, status, origins)
    return group if order is None else _Group._make([sensors, *(own[order] for own in group[1:])])


def _merged(groups: list[_Group], count: int, name: str) -> _Group:
    """One row for each time. A sensor that has several readings at one time keeps them all."""
    if len(groups) == 1 and len(groups[0].sensors) == count:
        return groups[0]  # A wide log, which may be too large to copy again.
    keys = [
        np.round(g.times * 1000).astype(np.int64) * _REPEATS
        + (np.arange(len(g.times)) - np.searchsorted(g.times, g.times))
        for g in groups
    ]
    every = np.unique(np.concatenate(keys))
    _check_size(name, 0, len(every) * count)
    rows = len(every)
    merged = _Group(
        list(range(count)),
        (every // _REPEATS) / 1000,
        np.empty(rows),
        np.zeros(rows, dtype=bool),
        np.full((rows, count), np.nan, dtype=np.float32),
        np.full((rows, count), ABSENT, dtype=np.int8),
        np.full(rows, -1),
    )
    for group, own in zip(groups, keys, strict=True):
        places = np.searchsorted(every, own)
        merged.stamps[places] = group.stamps
        merged.values[places[:, None], group.sensors] = group.values
        merged.status[places[:, None], group.sensors] = group.status
        if 0 in group.sensors:
            merged.origins[places], merged.untimed[places] = group.origins, group.untimed
    return merged


def _notes(log: SensorLog) -> Iterator[Message]:
    if count := log.untimed.sum():
        yield say(
            "Rows without a readable time ({count}) were not learned from or scored.", count=count
        )
    if count := (log.status[:, 0] == CALIBRATING).sum():
        yield say(
            "Readings during calibration ({count}) were neither learned from nor counted as a "
            "hazard.",
            count=count,
        )
