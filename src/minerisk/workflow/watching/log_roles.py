"""The place and the time of each row of a log, read the same way from batch to batch."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.audit.header_words import header_words, subject_of
from minerisk.audit.roles import Roles, find_roles, names_in
from minerisk.audit.times import TimeColumns
from minerisk.tables.parsing.dates import DAY, as_seconds
from minerisk.tables.parsing.normalisation import label_key
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats

_FIRST_ROWS = 20
_FEWEST_IDS, _COUNTED_ROWS = 300, 5_000
"""More than so many names that do not recur are row IDs, as far as the first rows show.

Fewer may be one round of a mine's sensors, which must not clear each other's alarms.
"""
_HALF_DAY_MS = 500 * DAY
_LOGGERS_WORDS = re.compile(
    r"(area|zone|district|section|face|heading|position|point|tag|device|detector|monitor|"
    r"instrument|channel|node)( ?(id|name|no|nr|number|code|#))?"
    r"|(区域|采区|点位|设备|探头|通道|分站)(名称|编号|号)?"
)
_STATES = re.compile(
    r".*(status|state|alarm|alert|warn|flag|quality|level|grade|risk|class|mode|message|event|"
    r"状态|警|级|正常|安全).*|ok|normal|good|safe|low|high|on|off|yes|no|true|false"
)


class LogRoles:
    """``place`` is the header of the places' names: "" if there is none, or None to find it."""

    def __init__(self, place: str | None) -> None:
        self._place, self._roles, self._first = place, Roles(), pd.DataFrame()
        self._spellings: dict[str, str] = {}
        self._possible: tuple[str, ...] = ()
        self._counts: dict[str, Counter[str]] = {}
        """The names so far, in each column that may hold places or row IDs."""
        self._row_ids: set[str] = set()
        self._has_hours, self._newest = False, -np.inf
        self._last: Floats | None = None
        """The last time as it was taken, as read day first, and as read month first."""

    @property
    def time(self) -> TimeColumns | None:
        return self._roles.time

    @property
    def place_headers(self) -> tuple[str, ...]:
        return self._roles.places

    def find(self, table: Table, taken: list[str]) -> bool:
        """Find the roles from the first rows under a header, which may arrive one by one.

        Returns whether a column has turned out to hold row IDs, or to hold places after all.
        """
        earlier = self._first if list(self._first) == table.headers else table.cells[:0]
        if len(earlier) < _FIRST_ROWS:
            self._first = pd.concat([earlier, table.cells], ignore_index=True)
            # Other columns would give new names to places that may hold an alarm.
            self._find(table, taken, kept=self._roles.places if len(earlier) else ())
        if (row_ids := self._find_row_ids(table)) == self._row_ids:
            return False
        recurring, self._row_ids = self._row_ids - row_ids, row_ids
        places = {*self._roles.places, *recurring} - row_ids
        self._find(table, taken, kept=tuple(h for h in table.headers if h in places))
        return True

    def _find(self, table: Table, taken: list[str], kept: tuple[str, ...]) -> None:
        first, taken = with_cells(table, self._first), [*taken, *self._row_ids]
        roles = find_roles(first, taken)
        if self._place is not None:
            places = tuple(table.find(name) for name in [self._place] if name)
        else:
            places = kept or _place_columns(first, roles, taken)
            free = [h for h in first.headers if h not in taken and not places]
            names = {h: _count_names(first, h, roles) for h in filter(_is_vague, free)}
            most = max(2, len(first.cells) / 2)
            self._possible = tuple(h for h in names if 0 < names[h] <= most and not subject_of(h))
            # Many different names pass for row IDs at first, but may be one round of sensors.
            unsure = [h for h in names if names[h] > most and len(first.cells) >= _FIRST_ROWS]
            self._row_ids |= set(unsure)
            for header in filter(_is_vague, [*places, *unsure]):
                self._counts.setdefault(header, Counter())
        self._roles = replace(roles, places=places)

    def _find_row_ids(self, table: Table) -> set[str]:
        found = set()
        for header, counts in self._counts.items():
            if header in table.headers and counts.total() < _COUNTED_ROWS:
                counts.update(filter(None, names_in(table, [header])))
            # A logger may send a row twice.
            are_many = len(counts) > _FEWEST_IDS or header in self._row_ids
            if are_many and len(counts) + 1 >= 0.95 * counts.total():
                found.add(header)
        return found

    def places(self, table: Table) -> list[str | None]:
        """Each row's place in its first spelling, whatever the case or spacing."""
        return self._names(table, self._roles.places)

    def possible_places(self, table: Table) -> list[str | None]:
        """Each row's names under unknown headers, if the log has no known places."""
        self._possible = tuple(
            header
            for header in self._possible
            if not any(_STATES.fullmatch(label_key(n)) for n in set(names_in(table, [header])))
        )
        return self._names(table, self._possible)

    def _names(self, table: Table, headers: tuple[str, ...]) -> list[str | None]:
        names = names_in(table, headers)
        if len(self._spellings) > 100_000:
            self._spellings.clear()
        first = {n: self._spellings.setdefault(label_key(n), n) for n in dict.fromkeys(names)}
        return [first[name] or None for name in names]

    def times(self, table: Table) -> list[float]:
        """Each row's time in seconds, as a ``Reading`` holds it."""
        if not (time := self._roles.time):
            return [np.nan] * len(table)
        if time.day_first is None:
            # Dates that start with the year read one way only, and asking is slow.
            year_first = table.text(0, time.parts.get("date", time.headers[0]))[:4].isdigit()
            time = replace(time, day_first=False) if year_first else time.with_day_order(table)
            self._roles = replace(self._roles, time=time)
        readings = as_seconds(np.array(time.readings(table)))
        seconds = readings[0].copy()
        is_clock = not time.dated and time.parts.keys().isdisjoint({"day", "elapsed"})
        if (known := np.isfinite(readings).all(axis=0)).any():
            seconds[known] = self._nearest(readings[[0, -1]][:, known], is_clock)
        if time.dated and not self._has_hours:
            self._has_hours = bool((seconds[known] % DAY).any()) or any(
                ":" in table.text(0, header) for header in time.headers
            )
            if not self._has_hours:
                # A date alone shows only that a row is from an earlier day.
                newest = np.fmax.accumulate([self._newest, *seconds])
                seconds, self._newest = np.where(seconds < newest[1:], -np.inf, np.nan), newest[-1]
        times: list[float] = seconds.tolist()
        return times

    def _nearest(self, readings: Floats, is_clock: bool) -> Floats:
        """Read 03/04/2027, and a clock without a date, in the way nearest to the row before."""
        last = readings[[0, 0, 1], 0] if self._last is None else self._last
        steps = np.diff(np.round(readings * 1000), prepend=np.round(last[1:, None] * 1000))
        steps = (steps + _HALF_DAY_MS) % (2 * _HALF_DAY_MS) - _HALF_DAY_MS if is_clock else steps
        nearest = np.where(abs(steps[0]) <= abs(steps[1]), steps[0], steps[1])
        taken = nearest.cumsum() + round(last[0] * 1000)
        self._last = np.array([taken[-1] / 1000, *readings[:, -1]])
        seconds: Floats = taken / 1000
        return seconds


def _is_vague(header: str) -> bool:
    """Whether a header such as ID leaves open what its names stand for."""
    return subject_of(header) in ("name", None) and not _LOGGERS_WORDS.fullmatch(
        header_words(header)
    )


def _place_columns(table: Table, roles: Roles, taken: list[str]) -> tuple[str, ...]:
    """A table's places, and those that only a log shows: by a logger's word, or by taking turns."""
    found = []
    for header in table.headers:
        if header in taken or (roles.time and header in roles.time.headers):
            continue
        names, is_number = table.cells[header].dropna().to_numpy(), table.kind(header) == "number"
        distinct, subject = len(set(names)), subject_of(header)
        if _LOGGERS_WORDS.fullmatch(header_words(header)):
            is_place = not table.header_unit(header)
        elif header in roles.places:
            is_place = subject is not None or len(names) > 2
        elif subject == "name":
            is_place = distinct <= len(names) / 2
        else:
            turns = (names[1:] != names[:-1]).sum()
            is_place = not is_number and 2 * distinct <= len(names) < 1.25 * turns
        if is_place:
            found.append(header)
    return tuple(found)


def _count_names(table: Table, header: str, roles: Roles) -> int:
    """How many different names a column holds, or 0 if it holds states, remarks or other things."""
    if table.kind(header) not in ("category", "text") or table.cells[header].isna().any():
        return 0
    if roles.time and header in roles.time.headers:
        return 0
    names = set(names_in(table, [header]))
    are_states = any(_STATES.fullmatch(label_key(name)) for name in (header, *names))
    return 0 if are_states or max(map(len, names)) > 24 else len(names)


def with_cells(table: Table, cells: pd.DataFrame) -> Table:
    """Other rows under the same header."""
    return replace(table, cells=cells, row_numbers=np.arange(len(cells)))
