"""Grading a sensor log as it grows."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np

from minerisk.grading.safety.flags import SENSOR_FAULTS
from minerisk.messages import InputError, Message, catalogue, say
from minerisk.tables.parsing.normalisation import label_key
from minerisk.tables.table import ReadOptions
from minerisk.workflow.model import Model
from minerisk.workflow.watching.alarm import Alarm
from minerisk.workflow.watching.lines import Log, batches, log_name
from minerisk.workflow.watching.records import Layout, Row, RowReader

Event = dict[str, Any]
"""A reading or a silence, as JSON values. The keys are listed in docs/gas.md."""


def watch(
    model: Model,
    log: Log,
    *,
    once: bool = False,
    alarm_at: str | None = None,
    clear_after: int = 10,
    silence: float = 120.0,
    encoding: str | None = None,
    decimal: str | None = None,
    lang: str = "en",
    tell: Callable[[Message], None] = lambda message: None,
) -> Generator[list[Event]]:
    """Grade each line of a log, from its first, and yield the events in batches.

    It ends with a stream, or with ``once`` at the end of a file. ``tell`` is given the alarm's
    rule and whatever happens to the log besides readings.
    """
    if clear_after < 1 or not silence > 0:
        raise InputError("--clear-after and --silence must be above 0.")
    catalogue(lang)
    sounds_at = _alarm_grade(model, alarm_at)
    reader = RowReader(model.factors, log_name(log), ReadOptions(decimal=decimal).decimal, tell)
    watcher = _Watcher(model, Alarm(len(model.grades), sounds_at, clear_after), lang)
    tell(
        say(
            "The alarm rises at action grade {grade}, at a bad reading, or after {silence} s "
            "without a reading. Better readings in a row needed to lower it: {count}.",
            grade=model.grades[sounds_at],
            silence=f"{silence:g}",
            count=clear_after,
        )
    )
    heard = warned = time.monotonic()
    with closing(batches(log, encoding, once)) as arriving:
        for lines in arriving:
            runs = groupby(list(reader.rows(lines)), key=lambda row: row.layout)
            if events := [e for layout, rows in runs for e in watcher.readings(layout, list(rows))]:
                yield events
                heard = warned = time.monotonic()
            elif time.monotonic() - warned >= silence:
                warned = time.monotonic()
                yield [watcher.silence(warned - heard)]
    if not watcher.count:
        raise InputError("{name} ended without any reading.", name=log_name(log))


def _alarm_grade(model: Model, named: str | None) -> int:
    above_safest = [label_key(grade) for grade in model.grades[1:]]
    if named is not None and label_key(str(named)) not in above_safest:
        raise InputError("--alarm-at takes one of: {grades}.", grades=", ".join(model.grades[1:]))
    return 1 if named is None else 1 + above_safest.index(label_key(str(named)))


class _Watcher:
    def __init__(self, model: Model, alarm: Alarm, lang: str) -> None:
        self._model, self._alarm, self._lang = model, alarm, lang
        self._places = {grade: place for place, grade in enumerate(model.grades)}
        self._ungraded: Event = dict.fromkeys(["likely_grade", *(f"p_{g}" for g in model.grades)])
        self.count = 0
        past = model.training
        empty = {column.name: column.empty for column in past.columns}
        # A sensor that the mine mostly did without is not at fault for being absent.
        self._needed = [
            factor.name
            for factor, header in zip(model.factors, past.features, strict=True)
            if empty[header] <= past.rows / 2
        ]
        # The first grading loads libraries and compiled code, which no reading should wait for.
        names = [factor.name for factor in model.factors]
        blank = Layout("", None, ",", names)
        model.assess(blank.table([[""] * len(names)], dict.fromkeys(names, 0)), reasons=False)

    def readings(self, layout: Layout, rows: list[Row]) -> Iterator[Event]:
        graded = iter(self._graded(layout, [row.cells for row in rows if not row.fault]))
        now = _now()
        for row in rows:
            self.count += 1
            added, fault, legal = (self._faulty(row.fault), True, 0) if row.fault else next(graded)
            if row.line.ending == "last":
                self._flag(added, say("the line has no line break, so it may be cut short"))
            values = {} if row.fault else dict(zip(layout.cells, row.cells, strict=True))
            event = {"event": "reading", "time": now, "reading": self.count}
            event |= {"line": row.line.number, "text": row.line.text, "values": values}
            yield self._with_alarm(event | added, fault, legal)

    def silence(self, seconds: float) -> Event:
        cause = say("no reading for {seconds} s", seconds=f"{seconds:.0f}")
        return self._with_alarm({"event": "silence", "time": _now()} | self._faulty(cause), True)

    def _graded(self, layout: Layout, rows: list[list[str]]) -> list[tuple[Event, bool, int]]:
        """Each row's graded columns, whether a sensor is at fault, and its legal grade."""
        if not rows:
            return []
        table = layout.table(rows, layout.inputs)
        graded = self._model.assess(table, reasons=False, live=True)
        shown, predicted = graded.columns(self._lang), graded.predictions
        columns = {name: shown[name].tolist() for name in shown if name != "reasons"}
        added = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        empty = graded.matched.values[self._needed].isna().to_numpy()
        faults = predicted.flagged(*SENSOR_FAULTS) | empty.any(axis=1)
        for row in np.flatnonzero(faults & ~predicted.flagged(*SENSOR_FAULTS)):
            self._flag(added[row], _sensor_fault(say("a reading is missing")))
        return list(
            zip(added, faults.tolist(), predicted.demanded("legal limit").tolist(), strict=True)
        )

    def _faulty(self, cause: Message) -> Event:
        return self._ungraded | {"flags": _sensor_fault(cause).render(self._lang)}

    def _flag(self, added: Event, flag: Message) -> None:
        added["flags"] = "; ".join(filter(None, (flag.render(self._lang), added["flags"])))

    def _with_alarm(self, event: Event, fault: bool, legal: int = 0) -> Event:
        grades = self._model.grades
        if fault:
            event["action_grade"] = grades[-1]
        state = self._alarm.update(legal if fault else self._places[event["action_grade"]], fault)
        kinds = ["hazard"] * (state.hazard is not None) + ["sensor fault"] * state.sensor_fault
        return event | {
            "sensor_fault": fault,
            "alarm": " and ".join(kinds) or None,
            "hazard_grade": None if state.hazard is None else grades[state.hazard],
            "alarm_grade": grades[state.grade] if state.sounding else None,
            "alarm_change": state.change,
        }


def _sensor_fault(cause: Message) -> Message:
    return say("sensor fault: {cause}", cause=cause)


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
