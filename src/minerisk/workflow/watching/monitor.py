"""The alarm and the sensors' health at every place of a log. It needs no model and no file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from minerisk.messages import Message, say
from minerisk.workflow.watching.alarm import Alarm, Change, Level, OverallAlarm
from minerisk.workflow.watching.clock import SILENCE, Clock
from minerisk.workflow.watching.stuck import Sensor, StuckSensors

MOST_PLACES = 10_000
_NOT_NEW = {
    "old": say("older than the newest reading, so it cannot lower an alarm"),
    "unknown": say("the time is unreadable, so this reading cannot lower an alarm"),
}
_STOPPED = say("the log's clock has stopped or was set back")


class Reading(NamedTuple):
    place: str | None
    time: float
    """In seconds, by the log's clock. NaN if it is not known, and -inf if only known to be old."""
    hazard: int
    fault: bool
    values: Sequence[float]
    possible_place: str | None = None
    """In a log without places, a name that may be one. It holds hazards, but has no silence."""
    renamed: bool = False
    """Whether other columns name the places from this reading on."""


class Status(NamedTuple):
    """The alarms after one reading or one silence."""

    place: str | None
    own: Level
    worst: Level
    change: Change | None
    places_in_alarm: list[str]
    fault: Message | None = None
    """A fault that no single row shows."""
    flag: Message | None = None


@dataclass(slots=True)
class _Place:
    alarm: Alarm
    clock: Clock
    sensors: StuckSensors
    heard: float
    """When its last new reading arrived, by this computer's clock."""
    waiting_since: float
    logged: float = inf
    """The log's newest time when that reading arrived."""
    is_silent: bool = False


def _parts(name: str | None) -> set[str]:
    return set(name.split(" / ")) if name else set()


class Monitor:
    """``now`` is this computer's monotonic time. The place None has the rows without a name."""

    def __init__(
        self, sensors: Sequence[Sensor], clear_after: int, silence: float | None, now: float
    ) -> None:
        self._sensors, self._clear_after, self._silence = sensors, clear_after, silence
        self._least_gap, self._overall = silence or SILENCE, OverallAlarm()
        self._unnamed = self._new_place(now)
        self._places: dict[str | None, _Place] = {None: self._unnamed}
        self._names_recur, self._newest, self._next_gap = False, -inf, inf
        self._former: set[str | None] = set()
        """Places in alarm whose names the log no longer gives."""

    def read(self, readings: Sequence[Reading], now: float) -> Iterator[list[Status]]:
        """For each reading, the silences that its time reveals, and last its own status."""
        times = defaultdict(list)
        for reading in readings:
            times[reading.place].append(reading.time)
        for reading in readings:
            name = reading.place
            if reading.renamed:
                self._retire_names()
            self._former.discard(name)
            self._names_recur |= name is not None and name in self._places
            place = self._places.get(name) or self._places.setdefault(name, self._new_place(now))
            if name in times:
                place.clock.preview(times.pop(name))
            yield self._read(reading, place, now)
            # A table of sites, each named once, must not fill the memory.
            name = name or reading.possible_place
            if len(self._places) > MOST_PLACES and name and not any(self._places[name].alarm.level):
                del self._places[name]

    def silences(self, now: float) -> Iterator[Status]:
        """The places that are overdue by this computer's clock."""
        for name, place in self._expected():
            waited = now - place.waiting_since
            if waited >= self._least_gap and (self._silence or waited >= place.clock.longest_gap):
                yield self._silent(name, now - place.heard, now)

    def feed_fault(self, cause: Message) -> Status:
        """A fault of the whole feed. Good readings from any place end it."""
        return self._update(None, 0, True, False, cause)

    def _retire_names(self) -> None:
        self._former = {name for name, place in self._places.items() if any(place.alarm.level)}
        self._places = {n: p for n, p in self._places.items() if n is None or n in self._former}
        self._names_recur = False

    def _update_former(self, name: str | None, hazard: int, is_good: bool) -> Change | None:
        """A reading also counts for its place's former name: "S1" for "S1 / R0001"."""
        change, parts = None, _parts(name)
        for former in [n for n in self._former if parts <= _parts(n) or parts >= _parts(n)]:
            alarm = self._places[former].alarm
            held = min(hazard, alarm.level.hazard)
            change = self._update(former, held, False, is_good).change or change
            if not any(alarm.level):
                self._former.remove(former)
                if former:
                    del self._places[former]
        return change

    def _new_place(self, now: float) -> _Place:
        alarm, clock = Alarm(self._clear_after), Clock(self._least_gap)
        return _Place(alarm, clock, StuckSensors(self._sensors), now, now)

    def _expected(self) -> list[tuple[str | None, _Place]]:
        """Until a name has come twice, only the log as a whole is expected to go on."""
        if self._names_recur:
            return [
                (name, place)
                for name, place in self._places.items()
                if name and name not in self._former
            ]
        return [(None, self._unnamed)]

    def _read(self, reading: Reading, place: _Place, now: float) -> list[Status]:
        name, stamp, hazard, fault, values, possible, _ = reading
        clock, before, found = place.clock, place.clock.newest, []
        age, step = clock.read(stamp, hazard > 0)
        if clock.newest < before:
            self._newest = max(other.clock.newest for other in self._places.values())
            for other in self._places.values():
                other.logged = other.logged if other.logged == inf else min(other.logged, stamp)
        if step > self._least_gap and step > clock.longest_gap and not place.is_silent:
            found.append(self._silent(name, step, now))
        if age == "new":
            for each in (place, self._unnamed):
                each.heard, each.waiting_since, each.is_silent = now, now, False
            if name and clock.newest > -inf:
                place.logged = self._newest = max(self._newest, clock.newest)
                self._next_gap = min(self._next_gap, place.logged + self._least_gap)
                found += self._gaps(now) if self._newest > self._next_gap else []
        elif age == "repeated" and now - place.heard < clock.longest_gap:
            place.waiting_since = now
        cause = _STOPPED if clock.stale and clock.is_stopped else None
        is_current, sensors = age in ("new", "repeated"), place.sensors
        if possible:
            name = possible
            place = self._places.get(name) or self._places.setdefault(name, self._new_place(now))
        if is_current and (stuck := sensors.read(values, clock.newest, place.alarm.level.hazard)):
            # The readings that lowered a hazard have turned out not to be real.
            hazard = max(hazard, *stuck.values())
            cause = cause or say(
                "no change in {columns}, so a sensor may be stuck", columns=", ".join(stuck)
            )
        fault = fault or cause is not None
        other_change = None
        if possible and fault:
            other_change, fault, age = self._update(None, 0, True, False).change, False, "repeated"
        elif name and (held := self._unnamed.alarm.level).fault:
            # A fault of no known place ends with good readings from any. A hazard does not.
            other_change = self._update(None, held.hazard, False, age == "new" and not fault).change
        status = self._update(name, hazard, fault, age == "new", cause, _NOT_NEW.get(age))
        if self._former and (
            change := self._update_former(name, hazard, age == "new" and not fault)
        ):
            overall = self._overall
            status = status._replace(worst=overall.level, places_in_alarm=overall.places)
            other_change = change
        if other_change and not status.change:
            status = status._replace(change=other_change)
        return [*found, status]

    def _gaps(self, now: float) -> Iterator[Status]:
        """The places that are overdue by the times of other places' readings."""
        self._next_gap = inf
        for name, place in self._expected():
            if place.is_silent:
                continue
            if (due := place.logged + place.clock.longest_gap) < self._newest:
                yield self._silent(name, self._newest - place.logged, now)
            else:
                self._next_gap = min(self._next_gap, due)

    def _silent(self, name: str | None, seconds: float, now: float) -> Status:
        place = self._places[name]
        place.waiting_since, place.is_silent = now, True
        cause = say("no reading for {seconds} s", seconds=f"{seconds:.0f}")
        return self._update(name, 0, True, False, cause)

    def _update(
        self, name: str | None, hazard: int, fault: bool, is_new: bool, *said: Message | None
    ) -> Status:
        alarm, overall = self._places[name].alarm, self._overall
        before = alarm.level
        alarm.update(hazard, fault, is_new)
        change = overall.update(name, before, alarm.level)
        return Status(name, alarm.level, overall.level, change, overall.places, *said)
