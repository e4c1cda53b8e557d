"""What a screen shows, as JSON values in the reader's language."""

import time
from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import takewhile
from math import inf, isfinite
from typing import Any

from minerisk.forecasting.durations import duration
from minerisk.messages import Message, say
from minerisk.monitoring.channel import Channel, TrendPoint, limit_text
from minerisk.monitoring.journal import Entry, Journal
from minerisk.monitoring.room import FEED, Room

STALL_SECONDS = 4
MOST_ALARMS = 300
STATES = {
    "limit": say("Limit reached"),
    "warning": say("Early warning"),
    "fault": say("Sensor fault"),
    "calibrating": say("Calibrating"),
    "starting": say("Starting"),
    "normal": say("Normal"),
    "unlimited": say("No limit"),
    "unknown": say("Not current"),
}
Words = Callable[[Message], str]


def subject(entry: Entry, names: Mapping[str, Message]) -> Message | str:
    return say("The feed") if entry.sensor == FEED else names.get(entry.sensor, entry.sensor)


def title(entry: Entry) -> Message:
    is_sensor = entry.sensor != FEED and entry.kind != "fault model"
    return STATES.get(entry.family, STATES["fault"]) if is_sensor else say("Fault")


def most_urgent(journal: Journal) -> Message | None:
    """One line for the app's other pages, while an alarm is on or is not acknowledged."""
    if not (entries := journal.active()):
        return None
    first = entries[0]
    if first.over:
        return say("The control room has alarms that nobody has acknowledged.")
    return say(
        "Control room: {alarm}. {sensor}: {cause}",
        alarm=title(first),
        sensor=subject(first, {}),
        cause=first.text,
    )


class Screen:
    """``names`` translates sensors' names. ``words`` turns a message into the reader's text."""

    def __init__(
        self, room: Room | None, journal: Journal, words: Words, names: Mapping[str, Message]
    ) -> None:
        self._room, self._journal, self._words, self._names = room, journal, words, names

    def state(self, run: str, since: int, *problems: Message | None) -> dict[str, Any]:
        """All of the alarms, and the sensors that changed after version ``since`` of ``run``."""
        room, entries = self._room, self._journal.active()
        # These are read first, so that a change during this call is sent again next time.
        own_run, version = (room.run, room.version) if room else ("", 0)
        since = since if run == own_run else -1
        channels = list(room.channels.values()) if room else []
        doubt, is_lost = self._doubt(channels, bool(entries))
        waiting = [entry for entry in entries if not entry.acknowledged]
        if is_lost or not entries:
            state = "lost" if is_lost else "unsure" if doubt else "quiet"
            headline = doubt or say("No alarms")
        else:
            state = "unsure" if entries[0].over else entries[0].family
            headline = say(
                "Alarms: {count}. Not acknowledged: {waiting}.",
                count=len({(e.sensor, e.kind) for e in entries}),
                waiting=len({(e.sensor, e.kind) for e in waiting}),
            )
        is_engine_lost = is_lost and room is not None and not room.problem
        sounds = ["fault"] * is_engine_lost + [entry.family for entry in waiting]
        if self._journal.problem:
            unsaved = say("Alarms are not being saved. {cause}", cause=self._journal.problem)
            problems = (*problems, unsaved)
        newest = max((c.time for c in channels if isfinite(c.time)), default=None)
        return {
            "run": own_run,
            "version": version,
            "state": state,
            "headline": self._words(headline),
            "doubt": self._words(doubt) if doubt and doubt != headline else "",
            "is_current": not is_lost and not (room and (room.is_catching_up or room.is_overdue)),
            "newest": _clock(datetime.fromtimestamp(newest).astimezone()) if newest else "",
            "sound": next((kind for kind in STATES if kind in sounds), None),
            "problems": [self._words(problem) for problem in problems if problem],
            "notes": [self._words(note) for note in list(room.notes)] if room else [],
            "alarms": self._alarms(entries),
            "sensors": [self._sensor(c, since) for c in channels if c.version > since],
        }

    def _doubt(self, channels: list[Channel], has_alarms: bool) -> tuple[Message | None, bool]:
        """Why a lack of alarms may mean nothing, and whether the mine is not watched at all."""
        room = self._room
        if room is None:
            return say("Not watching"), True
        if room.problem:
            return say("Not watching: {cause}", cause=room.problem), True
        if room.run and not (room.is_alive and time.monotonic() - room.beat < STALL_SECONDS):
            return say("Not watching: {cause}", cause=say("the engine does not answer")), True
        if room.is_catching_up:
            return say("Reading the log's earlier lines"), False
        if room.heard == -inf:
            return say("Waiting for the first reading"), False
        if room.is_overdue:
            return say(
                "No reading for {time}", time=duration(int(time.monotonic() - room.heard))
            ), False
        if room.is_incomplete:
            return say("Not every model or limit has its sensor"), False
        if not has_alarms and any(channel.level.fault for channel in channels):
            return say("Some sensors are not yet trusted again"), False
        if any(channel.point.is_starting for channel in channels):
            return say("No forecast yet: too little history"), False
        return None, False

    def _alarms(self, entries: list[Entry]) -> list[dict[str, Any]]:
        """An alarm that came again before it was acknowledged is shown once, with its count."""
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            groups.setdefault((entry.sensor, entry.kind), []).append(entry)
        return [self._alarm(group) for group in list(groups.values())[:MOST_ALARMS]]

    def _alarm(self, group: list[Entry]) -> dict[str, Any]:
        first, words = group[0], self._words
        waiting = [entry.id for entry in group if not entry.acknowledged]
        name = subject(first, self._names)
        facts = [say("Since {time}", time=_clock(first.raised))]
        facts += [say("Over at {time}", time=_clock(first.over))] if first.over else []
        facts += [say("{count} times", count=len(group))] * (len(group) > 1)
        facts += [say("Acknowledged by {name}", name=first.by)] * (not waiting)
        return {
            "key": f"{first.kind} {first.sensor}",
            "sensor": first.sensor,
            "name": name if isinstance(name, str) else words(name),
            "kind": first.family,
            "title": words(title(first)),
            "text": words(first.text),
            "facts": " · ".join(map(words, facts)),
            "is_over": first.over is not None,
            "waiting": waiting,
        }

    def _sensor(self, channel: Channel, since: int) -> dict[str, Any]:
        point, words, unit = channel.point, self._words, channel.unit or ""
        states = {
            "limit": channel.level.hazard,
            "fault": channel.level.fault,
            "warning": channel.warned,
            "calibrating": point.is_calibrating,
            "unknown": channel.heard == -inf,
            "starting": point.is_starting,
            "normal": channel.limits or channel.grades,
        }
        is_shown = isfinite(point.value) and not channel.is_silent
        value = f"{point.value:.5g}" if is_shown else "—"
        outlooks = point.outlooks if not channel.level.fault else ()
        remarks = [
            say(
                "{chance} chance of {limit} within {time}",
                chance=f"{own.chance:.0%}" if own.chance >= 0.01 else "<1%",
                limit=f"{own.limit:g} {unit}".strip(),
                time=duration(own.horizon),
            )
            for own in outlooks
        ]
        if is_shown and channel.level.hazard > point.reached:
            remarks.append(say("lower now, but not yet for long enough"))
        remarks += filter(None, [channel.fault or point.remark])
        return {
            "key": channel.name,
            "name": words(self._names[channel.name])
            if channel.name in self._names
            else channel.name,
            "state": next((state for state, holds in states.items() if holds), "unlimited"),
            "value": channel.grades[int(point.value)] if channel.grades and is_shown else value,
            "unit": words(say("action grade")) if channel.grades else unit,
            "top": max(0, len(channel.grades) - 1),
            "limits": [
                [own.at_most if own.at_least is None else own.at_least, limit_text(own, unit)]
                for own in channel.limits
            ],
            "forecasts": [
                [own.horizon, round(own.peak, 4)] for own in outlooks if isfinite(own.peak)
            ],
            "remarks": list(map(words, remarks)),
            "now": [channel.time, point.value] if is_shown else None,
            "trend": [
                [own.time, own.value if isfinite(own.value) else None, int(own.is_calibrating)]
                for own in _changed(channel, since)
            ],
        }


def _changed(channel: Channel, since: int) -> list[TrendPoint]:
    """The trend's newest points. It is copied first, since the engine may be adding to it."""
    newest = takewhile(lambda point: point.version > since, reversed(list(channel.trend)))
    return list(newest)[::-1]


def _clock(moment: datetime) -> str:
    moment = moment.astimezone()
    is_today = moment.date() == datetime.now().date()
    return moment.strftime("%H:%M:%S" if is_today else "%Y-%m-%d %H:%M:%S")
