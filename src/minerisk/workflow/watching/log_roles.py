"""The place and the time of each row of a log, read the same way from batch to batch."""

from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.audit.roles import Roles, find_roles, names_in
from minerisk.tables.parsing.normalisation import label_key
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats
from minerisk.workflow.watching.clock import DAY

_SETTLED_ROWS = 20
_HALF_DAY_MS = 500 * DAY


class LogRoles:
    """``place`` is the header of the places' names: "" if there is none, or None to find it."""

    def __init__(self, place: str | None) -> None:
        self._place, self._roles, self._first = place, Roles(), pd.DataFrame()
        self._spellings: dict[str, str] = {}
        self._has_hours, self._newest = False, -np.inf
        self._last: Floats | None = None
        """The last time as it was taken, as read day first, and as read month first."""

    def settle(self, table: Table, taken: list[str]) -> None:
        """Find the roles from the first rows under a header, which may arrive one by one."""
        earlier = self._first if list(self._first) == table.headers else table.cells[:0]
        if len(earlier) < _SETTLED_ROWS:
            self._first = pd.concat([earlier, table.cells], ignore_index=True)
            roles = find_roles(with_cells(table, self._first), taken)
            if self._place is not None:
                roles = replace(roles, places=(table.find(self._place),) if self._place else ())
            self._roles = roles

    def places(self, table: Table) -> list[str | None]:
        """Each row's place in its first spelling, whatever the case or spacing."""
        names = names_in(table, self._roles.places)
        if len(self._spellings) > 100_000:
            self._spellings.clear()
        first = {n: self._spellings.setdefault(label_key(n), n) for n in dict.fromkeys(names)}
        return [first[name] or None for name in names]

    def times(self, table: Table) -> list[float]:
        """Each row's time in seconds, as a ``Reading`` holds it."""
        if not (time := self._roles.time):
            return [np.nan] * len(table)
        self._roles = replace(self._roles, time=time.settled_by(table))
        readings = (np.array(time.readings(table)) - np.datetime64(0, "us")) / np.timedelta64(
            1, "s"
        )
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


def with_cells(table: Table, cells: pd.DataFrame) -> Table:
    """Other rows under the same header."""
    return replace(table, cells=cells, row_numbers=np.arange(len(cells)))
