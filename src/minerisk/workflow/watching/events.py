"""The ``watch`` function, and the events that it yields."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import pairwise
from os import PathLike
from typing import Any

from minerisk.grading.output_columns import (
    ACTION,
    CAUTIONS,
    FLAGS,
    LIKELY,
    SEPARATOR,
    probability_column,
)
from minerisk.messages import InputError, Message, catalogue, say
from minerisk.tables.log_reader import LogReader
from minerisk.tables.parsing.normalisation import label_key
from minerisk.tables.table import ReadOptions
from minerisk.workflow.feeds.mqtt import Address, Publisher, fresh_time
from minerisk.workflow.feeds.rows import LogLimits, MessageGrader
from minerisk.workflow.feeds.sources import feed_batches, given_address, is_address
from minerisk.workflow.forecasts.log_lines import LogForecaster
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.load import load
from minerisk.workflow.presets.preset import Preset, load_preset
from minerisk.workflow.watching.clock import SILENCE
from minerisk.workflow.watching.lines import Log, log_name
from minerisk.workflow.watching.monitor import Monitor, Status
from minerisk.workflow.watching.readings import LogGrader, Row, sensor_fault

Event = dict[str, Any]
"""A reading or a silence, as JSON values. The keys are listed in docs/watch.md."""

_ALARMS = ((None, "sensor fault"), ("hazard", "hazard and sensor fault"))
_MAY_BE_CUT = say("the line has no line break, so it may be cut short")


def watch(
    model: Model | ForecastModel | str | PathLike[str] | None,
    log: Log,
    *,
    preset: Preset | str | PathLike[str] | None = None,
    publish: str | None = None,
    once: bool = False,
    alarm_at: str | None = None,
    clear_after: int | None = None,
    silence: float | None = None,
    place: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    lang: str = "en",
    tell: Callable[[Message], None] = lambda message: None,
) -> Generator[list[Event]]:
    r"""Grade each line of a sensor log, from its first, and keep the alarm of each place.

    Parameters
    ----------
    model : Model, ForecastModel, path or None
    log : path or binary stream
        A CSV log. "-" is standard input, and "mqtt://HOST:PORT/TOPIC" is a broker's topic.
    preset : str, path or Preset, optional
        In place of a model: check only this preset's limits, and the sensors' health.
    publish : str, optional
        An address such as "mqtt://HOST:PORT/TOPIC", to send each change of the alarm to.
    once : bool, default=False
        Stop at the end of the file. A stream always stops at its end.
    alarm_at : str, optional
        The lowest action grade that alarms; by default the second safest. A legal limit, a sensor
        fault and a reading outside the training experience alarm in any case.
    clear_after : int, optional
        How many better readings in a row lower a place's alarm. By default 10 or, with a forecast
        of a fast log, those of 5 minutes.
    silence : float, optional
        The seconds without a reading that are a sensor fault. By default 120, or 2.5 times the
        usual interval of a slower log.
    place : str, optional
        The column that names each reading's place, or "" for none. By default it is found.
    encoding, decimal : str, optional
        As in `read_table`.
    lang : {"en", "zh"}, default="en"
        The language of the flags.
    tell : callable, optional
        Is given the alarm's rule, and whatever happens to the log besides readings.

    Yields
    ------
    list of dict
        The events that have arrived. An event's ``alarm`` is None only if no place holds one.

    Examples
    --------
    >>> from io import BytesIO
    >>> log = BytesIO(b"Dust,Temp,Wind,CH4 (%)\n2.5,20,3,0.1\n2.5,20,3,1.6\n")
    >>> batches = minerisk.watch("minerisk-demo/gas.model", log)
    >>> [event["alarm"] for events in batches for event in events]
    [None, 'hazard']
    """
    if not all(given is None or given > 0 for given in (clear_after, silence)):
        raise InputError("--clear-after and --silence must be above 0.")
    catalogue(lang)
    if is_address(model) or (model is None) == (preset is None):
        raise InputError("Give a model before the log, or else --preset.")
    source = given_address(str(log)) if is_address(log) else log
    is_live = isinstance(source, Address)
    name = str(source) if isinstance(source, Address) else log_name(source)
    grader: LogGrader | LogForecaster | LogLimits | MessageGrader
    if model is None:
        assert preset is not None
        if alarm_at is not None:
            raise InputError("With --preset every limit alarms, so leave out --alarm-at.")
        loaded = load_preset(preset)
        grader = limits = LogLimits(loaded, place, lang)
        factors, grades = loaded.factors, limits.grades
        sounds_at = max(1, min(grades.index(limit.grade) for limit in loaded.limits))
    else:
        model = model if isinstance(model, Model | ForecastModel) else load(model)
        factors, grades, sounds_at = model.factors, model.grades, _alarm_grade(model, alarm_at)
        if isinstance(model, ForecastModel):
            grader, stream = LogForecaster(model, sounds_at, lang), model.stream()
            clear_after, silence = clear_after or stream.clear_after, silence or stream.silence
        else:
            grader = (MessageGrader if is_live else LogGrader)(model, sounds_at, place, lang)
    headers = [header for factor in factors for header in (factor.name, *factor.aliases)]
    reader = LogReader(name, ReadOptions(decimal=decimal), headers)
    events, clear_after = _Events(grades, lang), clear_after or 10
    monitor = Monitor(grader.sensors, clear_after, silence, time.monotonic())
    tell(
        say(
            "The alarm rises at action grade {grade}, at a bad reading, or after {silence} s "
            "without a reading. Better readings in a row needed to lower it: {count}.",
            grade=grades[sounds_at],
            silence=f"{silence or SILENCE:g}",
            count=clear_after,
        )
    )
    rows: list[Row] = []
    is_reversed, last_problem = False, None
    with ExitStack() as opened:
        arriving = opened.enter_context(closing(feed_batches(source, encoding, once, tell)))
        if publish:
            target = given_address(publish)
            target = target.signed_in_as(source) if isinstance(source, Address) else target
            events.publisher = opened.enter_context(closing(Publisher(target, tell)))
        for lines, ends_file, guessed_encoding, problem in arriving:
            reader.guessed_encoding = guessed_encoding
            for batch in reader.read(lines, ends_file) if lines or ends_file else ():
                for note in batch.notes:
                    tell(note)
                rows += grader.rows(batch)
            is_reversed = is_reversed or (once and not events.count and _is_newest_first(rows))
            if is_reversed and not ends_file:
                continue
            if is_reversed:
                tell(say("{name} runs newest first, so it is replayed from its end.", name=name))
                rows.reverse()
            if is_live:
                rows = list(map(_stale_as_old, rows))
            if isinstance(grader, LogForecaster):
                rows = grader.forecast(rows, is_reversed)
            now = time.monotonic()
            found = [
                *events.of_rows(rows, monitor.read([row.reading for row in rows], now)),
                *map(events.of_silence, () if once and lines else monitor.silences(now)),
            ]
            if problem and problem != last_problem:
                found.append(events.of_silence(monitor.feed_fault(problem)))
            rows, last_problem = [], problem
            if found:
                yield found
    if not events.count:
        raise InputError("{name} ended without any reading.", name=name)


def _alarm_grade(model: Model | ForecastModel, named: str | None) -> int:
    above_safest = [label_key(grade) for grade in model.grades[1:]]
    if named is not None and label_key(str(named)) not in above_safest:
        raise InputError("--alarm-at takes one of: {grades}.", grades=", ".join(model.grades[1:]))
    return 1 if named is None else 1 + above_safest.index(label_key(str(named)))


def _stale_as_old(row: Row) -> Row:
    return row._replace(reading=row.reading._replace(time=fresh_time(row.reading.time)))


def _is_newest_first(rows: list[Row]) -> bool:
    """One step forward in time would make it a log with old rows in it."""
    times = [row.reading.time for row in rows]
    steps = [later - earlier for earlier, later in pairwise(times)]
    return sum(step < 0 for step in steps) > 1 and not any(step > 0 for step in steps)


class _Events:
    def __init__(self, grades: list[str], lang: str) -> None:
        self._grades, self._lang, self.count = grades, lang, 0
        self.publisher: Publisher | None = None
        self._ungraded: Event = dict.fromkeys([LIKELY, ACTION, *map(probability_column, grades)])
        self._ungraded |= {FLAGS: "", CAUTIONS: ""}

    def of_rows(self, rows: list[Row], statuses: Iterator[list[Status]]) -> Iterator[Event]:
        now = _now()
        for (line, cells, columns, flag, reading), (*gaps, own) in zip(rows, statuses, strict=True):
            yield from map(self.of_silence, gaps)
            self.count += 1
            event = {"event": "reading", "time": now, "reading": self.count, "line": line.number}
            event |= {"text": line.text, "values": cells, **self._ungraded, **columns}
            if flag or own.flag or line.ending == "last":
                cut = _MAY_BE_CUT if line.ending == "last" else None
                self._add_flags(event, flag, own.flag if columns else None, cut)
            yield self._with_alarm(event, own, reading.fault)

    def of_silence(self, status: Status) -> Event:
        return self._with_alarm({"event": "silence", "time": _now()} | self._ungraded, status, True)

    def _add_flags(self, event: Event, *flags: Message | None) -> None:
        texts = [flag.render(self._lang) for flag in flags if flag]
        event[FLAGS] = SEPARATOR.join(filter(None, [*texts, event[FLAGS]]))

    def _with_alarm(self, event: Event, status: Status, fault: bool) -> Event:
        grades, (hazard, any_fault) = self._grades, status.worst
        if status.fault:
            self._add_flags(event, sensor_fault(status.fault))
        if fault := fault or status.fault is not None:
            event[ACTION] = grades[-1]
        event["sensor_fault"] = fault
        event["alarm"] = _ALARMS[hazard > 0][any_fault]
        event["hazard_grade"] = grades[hazard] if hazard else None
        event["alarm_grade"] = grades[-1] if any_fault else event["hazard_grade"]
        event["alarm_change"] = status.change
        event["place"] = status.place
        event["place_alarm"] = _ALARMS[status.own.hazard > 0][status.own.fault]
        event["places_in_alarm"] = status.places_in_alarm
        if self.publisher and status.change:
            self.publisher.send(event)
        return event


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
