"""The alarms that are not yet both acknowledged and over.

They are held in memory and written by a thread of their own. So a register that is locked or full
delays no alarm, and what waits is written once it can be.
"""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from threading import Event, Lock, Thread
from typing import Any

from minerisk.messages import InputError, Message
from minerisk.register.register import Register
from minerisk.register.storage.alarms import Alarm

MAX_NAME = 80
_URGENCY = {"limit": 0, "warning": 1, "fault": 2}


@dataclass(eq=False, slots=True)
class Entry:
    source: str
    sensor: str
    kind: str
    """Limit, warning or fault, and then a level or a word, as in "limit 2" or "fault feed"."""
    raised: datetime
    text: Message
    over: datetime | None = None
    acknowledged: datetime | None = None
    by: str | None = None
    note: str = ""
    stored: int | None = None

    @classmethod
    def of(cls, alarm: Alarm) -> "Entry":
        text = Message.model_validate(alarm.details.get("text", {"template": ""}))
        said = alarm.over, alarm.acknowledged, alarm.acknowledged_by, alarm.note or ""
        return cls(alarm.source, alarm.sensor, alarm.kind, alarm.raised, text, *said, alarm.id)

    @property
    def id(self) -> str:
        """The same before it is stored, and after a restart."""
        parts = self.source, self.sensor, self.kind, self.raised.timestamp()
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]

    @property
    def family(self) -> str:
        return self.kind.partition(" ")[0]

    @property
    def level(self) -> int:
        word = self.kind.partition(" ")[2]
        return int(word) if word.isdigit() else 0

    @property
    def urgency(self) -> tuple[object, ...]:
        """What is still on comes first; then limits, warnings and faults; then the unseen."""
        family = _URGENCY.get(self.family, 2)
        seen = self.acknowledged is not None
        return self.over is not None, family, -self.level, seen, -self.raised.timestamp()


class Journal:
    def __init__(self, register: Register) -> None:
        self.register, self.source = register, ""
        self.publish: Callable[[str, Entry], None] | None = None
        self.problem: Message | None = None
        """Why the last write failed."""
        self.changes = 0
        self._entries = dict.fromkeys(map(Entry.of, reversed(register.alarms.active())))
        self._on: dict[str, dict[str, Entry]] = {}
        for entry in self._entries:
            if not entry.over:
                self._on.setdefault(entry.sensor, {})[entry.kind] = entry
        self._unwritten: dict[Entry, None] = {}
        self._state: tuple[str, Any] | None = None
        self._lock, self._writing = Lock(), Lock()
        self._changed, self._is_closed = Event(), False
        self._writer: Thread | None = None

    def begin(self, source: str) -> None:
        """Go on with a feed's own alarms. Those of any other feed can no longer be followed."""
        self.source = source
        for sensor, on in list(self._on.items()):
            self.end(sensor, [kind for kind, entry in on.items() if entry.source == source])

    def is_on(self, sensor: str, kind: str) -> bool:
        return kind in self._on.get(sensor, ())

    def add(self, sensor: str, kind: str, text: Message, time: float | None = None) -> None:
        """Raise an alarm, unless it is on."""
        if not self.is_on(sensor, kind):
            entry = Entry(self.source, sensor, kind, _moment(time), text)
            with self._lock:
                self._on.setdefault(sensor, {})[kind] = entry
                self._entries[entry] = None
                self._note("raised", entry)

    def end(self, sensor: str, but: Collection[str] = (), time: float | None = None) -> None:
        """End a sensor's alarms, but for those of some kinds."""
        for kind in [kind for kind in self._on.get(sensor, ()) if kind not in but]:
            self.end_one(sensor, kind, time)

    def end_one(self, sensor: str, kind: str, time: float | None = None) -> None:
        with self._lock:
            if entry := self._on.get(sensor, {}).pop(kind, None):
                entry.over = max(_moment(time), entry.raised)
                self._note("over", entry)

    def acknowledge(self, ids: Collection[str], by: str, note: str = "") -> None:
        """Only the alarms that the person saw are named, so a newer one still sounds."""
        if not (by := " ".join(by.split())[:MAX_NAME]):
            raise InputError("Give the name of the person who acknowledges the alarm.")
        wanted = set(ids)
        with self._lock:
            for entry in [e for e in self._entries if not e.acknowledged and e.id in wanted]:
                entry.acknowledged, entry.by, entry.note = _moment(None), by, note
                self._note("acknowledged", entry)

    def active(self) -> list[Entry]:
        """The most urgent first."""
        with self._lock:
            return sorted(self._entries, key=lambda entry: entry.urgency)

    def keep(self, name: str, value: Any) -> None:
        """Store a value once every alarm before it is stored."""
        with self._lock:
            self._state = name, value
            self._wake()

    def flush(self) -> None:
        with self._writing:
            with self._lock:
                entries, state = self._unwritten, self._state
                self._unwritten, self._state = {}, None
            try:
                for entry in list(entries):
                    self._write(entry)
                    del entries[entry]
                if state:
                    self.register.app_state.set(*state)
                self.problem = None
            except InputError as error:
                self.problem = error.message
                with self._lock:
                    self._unwritten, self._state = entries | self._unwritten, self._state or state

    def close(self) -> None:
        self._is_closed = True
        self._changed.set()
        self.flush()

    def _note(self, change: str, entry: Entry) -> None:
        if entry.over and entry.acknowledged:
            self._entries.pop(entry, None)
        self._unwritten[entry], self.changes = None, self.changes + 1
        self._wake()
        if self.publish:
            self.publish(change, entry)

    def _wake(self) -> None:
        self._changed.set()
        if not (self._is_closed or (self._writer and self._writer.is_alive())):
            self._writer = Thread(target=self._write_changes, daemon=True)
            self._writer.start()

    def _write_changes(self) -> None:
        while not self._is_closed:
            self._changed.wait(2)
            self._changed.clear()
            self.flush()

    def _write(self, entry: Entry) -> None:
        alarms = self.register.alarms
        if entry.stored is None:
            what, details = (
                (entry.source, entry.sensor, entry.kind),
                {"text": entry.text.model_dump()},
            )
            found = alarms.add(*what, entry.raised, details)
            if found.over and not entry.over:
                # The log gave this time to an earlier alarm too, as when its clock has stopped.
                entry.raised = datetime.now().astimezone()
                found = alarms.add(*what, entry.raised, details)
            elif found.over:
                # The same lines were read twice. The journal already has this alarm.
                with self._lock:
                    twice = any(other.stored == found.id for other in self._entries)
                    if twice or found.acknowledged:
                        self._entries.pop(entry, None)
            entry.stored = found.id
        if entry.over:
            alarms.end(entry.stored, entry.over)
        if entry.by:
            alarms.acknowledge(entry.stored, entry.by, entry.note, entry.acknowledged)


def _moment(time: float | None) -> datetime:
    """This computer's times keep their fractions, so that two alarms in a second stay two."""
    return (datetime.now() if time is None else datetime.fromtimestamp(time)).astimezone()
