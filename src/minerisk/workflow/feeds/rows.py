"""The rows of ``watch`` from a feed's sensors: by limits alone, or joined for a grading model."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from math import inf, isfinite, nan
from time import monotonic

from minerisk.forecasting.history import CALIBRATING, GOOD
from minerisk.grading.output_columns import ACTION, CAUTIONS, FLAGS, LIKELY, SEPARATOR
from minerisk.messages import InputError, Message, say
from minerisk.tables.log_reader import Line, LogBatch, LogReader
from minerisk.tables.table import ReadOptions
from minerisk.workflow.feeds.payloads import csv_line
from minerisk.workflow.feeds.samples import Sample, SampleReader
from minerisk.workflow.feeds.sensors import FeedSensor, Quantity, quantities
from minerisk.workflow.model import Model
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.watching.clock import SILENCE
from minerisk.workflow.watching.monitor import Reading
from minerisk.workflow.watching.readings import LogGrader, Row, records, sensor_fault
from minerisk.workflow.watching.stuck import Sensor

_FIRST_LINES = 500


def preset_quantities(preset: Preset) -> list[Quantity]:
    if not preset.limits:
        raise InputError("The preset {name} has no limits to watch.", name=preset.name)
    return quantities(preset.factors, preset.limits, [grade.label for grade in preset.grades])


def no_limits(known: list[Quantity]) -> Message:
    return say(
        "no sensor has a limit, since none is named like: {names}",
        names=", ".join(n for q in known if q.limits for n in (q.factor.name, *q.factor.aliases)),
    )


class LogLimits:
    """Checks a preset's limits and the sensors' health. It grades nothing below a limit."""

    def __init__(self, preset: Preset, place: str | None, lang: str) -> None:
        self._known, self._lang = preset_quantities(preset), lang
        self._reader = SampleReader(self._known, place=place)
        self._lines, self._has_limits = 0, False
        self.grades = [grade.label for grade in preset.grades]
        self.sensors: list[Sensor] = []
        """None for the monitor, since each sensor knows whether it is stuck."""

    def rows(self, batch: LogBatch) -> list[Row]:
        reader, table, by_line = self._reader, batch.table, defaultdict(list)
        for sample in reader.read(batch):
            by_line[sample.line].append(sample)
        self._lines += len(table)
        if not self._has_limits and len(table):
            self._has_limits = any(own.limits for own in reader.candidates)
            if not self._has_limits and (not reader.is_long or self._lines > _FIRST_LINES):
                raise table.header_error(
                    say("{name}: {cause}.", name=table.name, cause=no_limits(self._known))
                )
        whole = zip(records(table.cells.fillna("")), reader.times, strict=True)
        rows = []
        for line in batch.lines:
            cause = batch.faults.get(line.number)
            cells, time = ({}, nan) if cause else next(whole)
            if (samples := by_line[line.number]) or cause or not reader.is_long:
                rows.append(self._row(line, cells, time, samples, cause))
        if reader.renamed:
            rows[0] = rows[0]._replace(reading=rows[0].reading._replace(renamed=True))
        return rows

    def _row(
        self,
        line: Line,
        cells: dict[str, str],
        time: float,
        samples: list[Sample],
        cause: Message | None,
    ) -> Row:
        hazard, flags = 0, []
        for _, sensor, _, value, status in samples:
            reached, fault = sensor.check(time, value, status)
            cause = cause or fault
            if status == CALIBRATING:
                flags.append(say("{column} is in calibration", column=sensor.name))
            if reached:
                limit = sensor.limits[reached - 1]
                hazard = max(hazard, self.grades.index(limit.grade), 1)
                flags.append(say("{column}: {limit}", column=sensor.name, limit=limit.words()))
        columns = {
            LIKELY: None,
            ACTION: self.grades[hazard] if hazard else None,
            FLAGS: SEPARATOR.join(flag.render(self._lang) for flag in flags),
            CAUTIONS: say("only limits and sensor health are checked").render(self._lang),
        }
        first = samples[0].sensor if samples else None
        place = first and (first.name if self._reader.is_long else first.place)
        reading = Reading(place or None, time, hazard, cause is not None, ())
        return Row(line, cells, columns, cause and sensor_fault(cause), reading)


class JoinedGrader:
    """Grades a long feed. A row holds the newest reading of each factor at one place."""

    def __init__(self, model: Model, alarm_at: int, place: str | None, lang: str) -> None:
        self._grader = LogGrader(model, alarm_at, place, lang)
        self.known = quantities(model.factors, model.grader.limits, model.grades)
        self.sensors = self._grader.sensors
        self._factors = [own for own in self.known if not own.factor.formula]
        self._reader = LogReader(model.name, ReadOptions(decimal="."), [])
        self._position: dict[FeedSensor, int | None] = {}
        self._newest: dict[str, dict[int, tuple[Sample, float]]] = defaultdict(dict)
        self._header: list[str] = []
        self._count = 0

    def rows(self, batch: LogBatch, samples: list[Sample] | None) -> list[Row]:
        """``samples`` is None for a wide feed, whose lines are graded as they are."""
        if samples is None:
            return self._grader.rows(batch)
        rows = []
        for place, time, header, cells in self._joined(samples):
            texts = [csv_line(header)] * (header != self._header) + [csv_line(cells)]
            self._header, self._count = header, self._count + len(texts)
            lines = [Line(self._count - len(texts) + n, text) for n, text in enumerate(texts, 1)]
            rows.append((lines, place, time))
        lines = [line for own, _, _ in rows for line in own]
        graded = [row for own in self._reader.read(lines) for row in self._grader.rows(own)]
        given = {own[-1].number: (place, time) for own, place, time in rows}
        return [
            row._replace(reading=row.reading._replace(place=found[0] or None, time=found[1]))
            for row in graded
            if (found := given.get(row.line.number))
        ]

    def _joined(self, samples: list[Sample]) -> Iterator[tuple[str, float, list[str], list[str]]]:
        now = monotonic()
        for _, moment in groupby(samples, lambda s: s.time // 1 if isfinite(s.time) else 0):
            changed: dict[str, Sample] = {}
            for sample in moment:
                if (j := self._find(sample.sensor)) is not None and sample.status != CALIBRATING:
                    self._newest[sample.sensor.place][j] = sample, now
                    changed[sample.sensor.place] = sample
            for place, last in changed.items():
                newest = self._newest[place]
                # The first row waits for every factor, but a limit does not wait.
                if len(newest) == len(self._factors) or any(
                    _is_at_limit(own) for own, _ in newest.values()
                ):
                    own = [newest.get(j) for j in range(len(self._factors))]
                    header = [_header(q, s) for q, s in zip(self._factors, own, strict=True)]
                    is_old = any(each and each[0].time == -inf for each in own)
                    cells = [_cell(each, last.time, now) for each in own]
                    yield place, -inf if is_old else last.time, header, cells

    def _find(self, sensor: FeedSensor) -> int | None:
        if sensor not in self._position:
            named = (j for j, own in enumerate(self._factors) if own.is_named(sensor.keys))
            self._position[sensor] = next(named, None)
        return self._position[sensor]


class MessageGrader:
    """Grades messages, which may each hold a whole row or a single sensor."""

    def __init__(self, model: Model, alarm_at: int, place: str | None, lang: str) -> None:
        self._grader = JoinedGrader(model, alarm_at, place, lang)
        self._reader = SampleReader(self._grader.known, is_live=True)
        self.sensors = self._grader.sensors

    def rows(self, batch: LogBatch) -> list[Row]:
        samples = self._reader.read(batch)
        return self._grader.rows(batch, samples if self._reader.is_long else None)


def _is_at_limit(sample: Sample) -> bool:
    return sample.sensor.level(sample.value) > 0


def _header(quantity: Quantity, found: tuple[Sample, float] | None) -> str:
    factor, unit = quantity.factor, found and found[0].sensor.unit
    is_other = factor.unit and unit and unit != factor.unit
    return f"{factor.name} ({unit})" if is_other else factor.name


def _cell(found: tuple[Sample, float] | None, time: float, now: float) -> str:
    if not found:
        return "n/a"
    sample, arrived = found
    is_current = now - arrived <= SILENCE and not SILENCE < time - sample.time < inf
    is_usable = (sample.status == GOOD and is_current) or _is_at_limit(sample)
    return repr(sample.value) if is_usable else "n/a"
