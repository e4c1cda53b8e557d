"""The control room's journal. An alarm, its end and its acknowledgement are only ever added."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Json

from minerisk.messages import InputError
from minerisk.register.storage.database import Connection, Database, insert, now, to_json

JOURNAL = """
SELECT alarms.*, ended.time AS "over", seen.time AS acknowledged,
    seen.person AS acknowledged_by, seen.note
FROM alarms
LEFT JOIN alarm_events ended ON ended.alarm_id = id AND ended.event = 'over'
LEFT JOIN alarm_events seen ON seen.alarm_id = id AND seen.event = 'acknowledged'
"""


class Alarm(BaseModel):
    id: int
    source: str
    sensor: str
    kind: str
    raised: datetime
    details: Json[dict[str, Any]]
    over: datetime | None
    acknowledged: datetime | None
    acknowledged_by: str | None
    note: str | None


class Alarms:
    """``register.alarms``. Times are kept as given, and are the present time by default."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        source: str,
        sensor: str,
        kind: str,
        raised: datetime | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> Alarm:
        """Raise an alarm, unless the same one is still on or was raised at that very time.

        That earlier alarm is then returned, so a restart or a replayed log doubles nothing.
        """
        time = (raised or datetime.now().astimezone()).isoformat()
        same = "source = ? AND sensor = ? AND kind = ? AND (ended.time IS NULL OR raised = ?)"
        with self._database.writing() as db:
            if found := _select(db, same, [source, sensor, kind, time]):
                return found[-1]
            what = {"source": source, "sensor": sensor, "kind": kind}
            added = insert(db, "alarms", **what, raised=time, details=to_json(dict(details or {})))
            return _get(db, added)

    def end(self, alarm_id: int, time: datetime | None = None) -> Alarm:
        """Record that the alarm's cause is over. The first such time stands."""
        return self._add_event(alarm_id, "over", time, None, None)

    def acknowledge(
        self, alarm_id: int, by: str, note: str = "", time: datetime | None = None
    ) -> Alarm:
        """The first acknowledgement stands."""
        if not by.strip():
            raise InputError("Give the name of the person who acknowledges the alarm.")
        return self._add_event(alarm_id, "acknowledged", time, by.strip(), note)

    def active(self, source: str | None = None) -> list[Alarm]:
        """Those that are not yet both acknowledged and over, newest first."""
        unfinished = "source = ifnull(?, source) AND (ended.time IS NULL OR seen.time IS NULL)"
        with self._database.reading() as db:
            return _select(db, unfinished, [source])

    def journal(
        self, source: str | None = None, *, offset: int = 0, limit: int | None = 100
    ) -> list[Alarm]:
        """Newest first."""
        with self._database.reading() as db:
            return _select(db, "source = ifnull(?, source)", [source], offset, limit)

    def _add_event(
        self, alarm_id: int, event: str, time: datetime | None, by: str | None, note: str | None
    ) -> Alarm:
        with self._database.writing(create=False) as db:
            _get(db, alarm_id)
            values = [alarm_id, event, time.isoformat() if time else now(), by, note]
            db.execute("INSERT OR IGNORE INTO alarm_events VALUES (?, ?, ?, ?, ?)", values)
            return _get(db, alarm_id)


def _select(
    db: Connection, where: str, values: Sequence[object], offset: int = 0, limit: int | None = None
) -> list[Alarm]:
    query = f"{JOURNAL} WHERE {where} ORDER BY id DESC LIMIT ifnull(?, -1) OFFSET ?"
    return [Alarm(**row) for row in db.execute(query, [*values, limit, offset])]


def _get(db: Connection, alarm_id: int) -> Alarm:
    if not (found := _select(db, "id = ?", [alarm_id])):
        raise InputError("The journal has no alarm {number}.", number=alarm_id)
    return found[0]
