"""Finding a log's sensors, in its headers (a wide log) or in a column of tags (a long one)."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from minerisk.audit.header_words import header_words, subject_of
from minerisk.audit.identifier_columns import is_grading_output
from minerisk.audit.times import time_parts
from minerisk.forecasting.history import ABSENT, BAD, CALIBRATING, GOOD
from minerisk.messages import InputError, Message
from minerisk.tables.parsing.column_types import as_text
from minerisk.tables.parsing.normalisation import label_key
from minerisk.tables.parsing.units import bare_key, known_unit
from minerisk.tables.schema.factors import Factor
from minerisk.tables.schema.matching import match_factors
from minerisk.tables.size_limits import MAX_COLUMNS
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints
from minerisk.workflow.logs.statuses import SWITCH_WORDS, read_statuses, status_of, status_subject

TAG = re.compile(
    r"(tag|sensor|point|channel|signal|variable|parameter|item|metric|device|detector|location|"
    r"station|name)( ?(id|name|no|number|code))?|(测点|传感器|标签|参数|通道|设备|位号|(安装)?地点)"
    r"(名称|编号|号)?"
)
VALUE = re.compile(r"(.* )?(value|val|reading)|measurement|wert|读数|.{0,2}值")
UNIT = re.compile(r"(.* )?units?|uom|单位")
_GRADE = re.compile(
    r"(.* )?(grade|label|target|class)|((safety|risk|hazard|danger|alarm) )?level|.*等级"
)


class Readings(NamedTuple):
    """Some sensors that share the same rows of a table."""

    sensors: tuple[int, ...]
    """Their places in ``SensorColumns.factors``."""
    rows: Ints
    values: Floats
    """Rows x sensors, in single precision."""
    status: Ints


@dataclass
class SensorColumns:
    """Reads the sensors of one log, table by table."""

    sensor: str
    """The name of the sensor that is forecast."""
    factors: list[Factor] = field(default_factory=list)
    usual_values: Floats | None = None
    """A model's values of each factor. With them, no sensor is added to ``factors``."""
    calibration: Sequence[str] = ()
    ignore: Collection[str] = ()
    tag: str | None = None
    """The header of a long log's tags."""
    notes: list[Message] = field(default_factory=list)
    unused: dict[str, None] = field(default_factory=dict)
    """The columns that are neither times, statuses nor sensors."""

    def __post_init__(self) -> None:
        self._headers: list[str] = []
        self._free: list[str] = []
        self._statuses: dict[str, str] = {}
        self._tag: str | None = None
        self.sensor_headers: list[str] = []
        """The headers that are known to be sensors, and so are no times."""
        self.names_seen: set[str] = set()
        """The ``bare_key`` of every header and tag."""
        self._ignored = set(map(bare_key, self.ignore)) - {bare_key(self.sensor)}

    @property
    def is_long(self) -> bool:
        return self._tag is not None

    def read(self, table: Table) -> list[Readings]:
        if table.headers != self._headers:
            self._settle(table)
        if self._tag:
            return list(self._long(table, self._tag))
        # A column of words, such as "Shearer state", may be a switch as well as a status.
        found = {h: j for h in self._free if (j := self._place(table, h)) is not None}
        self.unused |= {h: None for h in self._free if h not in {*found, *self._statuses}}
        named = {header_words(header) for header in self._free}
        stated = [
            (subject, read_statuses(table, header, self.calibration))
            for header, subject in self._statuses.items()
        ]
        statuses = [
            [own for subject, own in stated if concerns(subject, header_words(h), named)]
            for h in found
        ]
        return [self._readings(table, found, np.arange(len(table)), statuses)] if found else []

    def _settle(self, table: Table) -> None:
        wanted = {bare_key(name) for name in (self.sensor, *(f.name for f in self.factors))}
        sensors = [header for header in table.headers if bare_key(header) in wanted]
        times, self.sensor_headers = time_parts(table, sensors), sensors
        self.names_seen.update(map(bare_key, table.headers))
        free = [h for h in table.headers if h not in times and bare_key(h) not in self._ignored]
        subjects = {h: status_subject(h) for h in free if h not in sensors}
        self._statuses = {h: subject for h, subject in subjects.items() if subject is not None}
        self._headers, self._free = table.headers, free
        self._tag = self._find_tag(table, [h for h in subjects if h not in self._statuses])
        self.tag = self._tag or self.tag

    def _find_tag(self, table: Table, headers: list[str]) -> str | None:
        has_value = any(VALUE.fullmatch(header_words(header)) for header in headers)
        names = {
            header: as_text(table.cells[header].drop_duplicates()[:MAX_COLUMNS]).tolist()
            for header in headers
            if table.kind(header) != "number" or TAG.fullmatch(header_words(header))
        }
        for header, own in names.items():
            if header == self.tag or bare_key(self.sensor) in map(bare_key, own):
                return header
        for header, own in names.items():
            several = 1 < len(set(own) - {""}) <= len(table) / 2 and table.kind(header) != "number"
            if TAG.fullmatch(header_words(header)) and (has_value or several):
                return header
        return None

    def _long(self, table: Table, tag: str) -> Iterator[Readings]:
        others = [h for h in self._free if h != tag and h not in self._statuses]
        unit = next((h for h in others if UNIT.fullmatch(header_words(h))), None)
        values = [h for h in others if VALUE.fullmatch(header_words(h))][:1] or [
            h for h in others if table.kind(h) in ("number", "empty") and may_be_sensor(table, h)
        ]
        stated = [read_statuses(table, header, self.calibration) for header in self._statuses]
        places, names = pd.factorize(as_text(table.cells[tag]))
        groups, _ = pd.factorize(names.map(label_key))
        for rows in pd.Series(groups[places]).groupby(groups[places]).indices.values():
            for header in values if (name := names[places[rows[0]]]) else ():
                own = name if len(values) == 1 else f"{name} {header}"
                given = known_unit(table.text(rows[0], unit)) if unit else None
                given = given or table.header_unit(header)
                part = replace(
                    table,
                    cells=table.cells[header].iloc[rows].reset_index(drop=True).to_frame(own),
                    row_numbers=table.row_numbers[rows],
                    column_positions={own: table.column_positions[header]},
                    stated_units={own: given} if given else {},
                    earlier_formats={own: table.number_formats(header)},
                    layout_notes=[],
                )
                if (j := self._place(part, own)) is not None:
                    yield self._readings(part, {own: j}, rows, [[each[rows] for each in stated]])

    def _place(self, table: Table, header: str) -> int | None:
        """The column's place among the factors, to which a new sensor is added in training."""
        key, names = bare_key(header), [factor.name for factor in self.factors]
        if self.usual_values is None:
            self.names_seen.add(key)
        if header in names:
            return names.index(header)
        for place, name in enumerate(names):
            if key == bare_key(name) and name not in table.column_positions:
                return place
        if self.usual_values is not None or key in self._ignored:
            return None
        if key != bare_key(self.sensor):
            is_number = table.kind(header) == "number" and header not in self._statuses
            if not ((is_number or _is_switch(table, header)) and may_be_sensor(table, header)):
                return None
        if len(names) >= MAX_COLUMNS:
            raise InputError(
                "{name} has more than the limit of {limit} sensors.",
                name=table.name,
                limit=f"{MAX_COLUMNS:,}",
            )
        self.factors.append(Factor(name=header, kind="number", unit=table.unit(header)))
        return len(names)

    def _readings(
        self, table: Table, found: dict[str, int], rows: Ints, statuses: list[list[Ints]]
    ) -> Readings:
        factors = [self.factors[j].model_copy(update={"name": h}) for h, j in found.items()]
        usual = self.usual_values
        past = None if usual is None else {header: usual[j] for header, j in found.items()}
        matched = match_factors(table, factors, past)
        with np.errstate(over="ignore"):
            values = matched.values.to_numpy(dtype=np.float32, copy=True)
        status = np.where(np.isnan(values), ABSENT, GOOD).astype(np.int8)
        status[np.isinf(values)] = BAD
        columns = {header: column for column, header in enumerate(found)}
        words = {text: status_of(text, self.calibration) for text in {c.text for c in matched.odd}}
        own_key = bare_key(self.sensor)
        switches = {header: SWITCH_WORDS for header in found if bare_key(header) != own_key}
        for row, header, kind, text, _, high in matched.odd:
            cell = row, columns[header]
            if kind == "range":
                values[cell] = high
            elif (switch := switches.get(header, {}).get(text.casefold())) is not None:
                values[cell], status[cell] = switch, GOOD
            elif np.isnan(values[cell]):
                status[cell] = CALIBRATING if words[text] == CALIBRATING else BAD
        for column, stated in enumerate(statuses):
            for own in stated:
                status[own != GOOD, column] = own[own != GOOD]
        if len(self.notes) < 50:
            self.notes += [note for note in matched.notes if note not in self.notes]
        return Readings(tuple(found.values()), rows, values, status)


def concerns(subject: str, sensor: str, named: Collection[str]) -> bool:
    """Whether a status column is a sensor's own, or one for the whole row."""
    if subject in ("", "sensor", "data", "signal", "logger", "device", "传感器", "数据", "测点"):
        return True
    return subject == sensor if subject in named else sensor.startswith(subject)


def _is_switch(table: Table, header: str) -> bool:
    labels = table.labels(header).labels if table.kind(header) == "category" else []
    return bool(labels) and all(label.casefold() in SWITCH_WORDS for label in labels)


def may_be_sensor(table: Table, header: str) -> bool:
    """A grade was made from later readings, so learning from it would flatter the forecast."""
    is_grade = _GRADE.fullmatch(header_words(header)) or is_grading_output(table, header)
    return not is_grade and subject_of(header) not in ("record", "counter")
