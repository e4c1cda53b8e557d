"""Whether a reading is new, going by the times that the log gives its place."""

from collections import deque
from collections.abc import Sequence
from itertools import groupby, pairwise
from math import inf, isfinite
from statistics import median_high, median_low
from time import time
from typing import Literal

HOUR, DAY = 3600, 86_400
SILENCE = 120.0
_REMEMBERED = 9
Age = Literal["new", "repeated", "old", "unknown"]


class Clock:
    """One place's newest time, and its usual rate. Times are in seconds since 1970."""

    def __init__(self, silence: float) -> None:
        self._steps: deque[float] = deque(maxlen=_REMEMBERED)
        self._rows_per_tick: deque[int] = deque(maxlen=_REMEMBERED)
        self._silence, self._rows, self._offset = silence, 0, 0.0
        self._doubted_since: float | None = None
        self.newest = self._changed_at = -inf
        self.stale = 0
        """Readings since the time last moved on."""

    @property
    def longest_gap(self) -> float:
        """A log that is slower than the silence may miss one reading, but not two."""
        if len(self._steps) < 2:
            return max(self._silence, SILENCE)
        return max(self._silence, 2.5 * median_low(self._steps))

    @property
    def is_stopped(self) -> bool:
        if self._rows_per_tick:
            return self.stale > 10 + 3 * median_high(self._rows_per_tick)
        # A clock that shows only minutes may be read every second.
        return self.stale > (20 if self.newest % 60 else 70)

    def preview(self, times: Sequence[float]) -> None:
        """Learn the rate from the first readings, before any of them is read."""
        if self.newest == -inf:
            ticks = [(at, len(list(same))) for at, same in groupby(filter(isfinite, times))]
            steps = [later - at for (at, _), (later, _) in pairwise(ticks) if later > at]
            self._steps.extend(steps[:_REMEMBERED] if len(steps) > 1 else ())
            self._rows_per_tick.extend([rows for _, rows in ticks[1:-1]][:_REMEMBERED])

    def read(self, stamp: float, is_hazard: bool) -> tuple[Age, float]:
        """How new a reading is, and the seconds since the one before it."""
        if not isfinite(stamp):
            self.stale += self.newest > -inf
            return "old" if stamp == -inf else "unknown" if self.stale else "new", 0.0
        step = stamp + self._offset - self.newest
        if (step < 0 or step > HOUR) and self.newest > -inf:
            self._correct(stamp)
            step = stamp + self._offset - self.newest
        if step <= 0:
            self.stale, self._rows = self.stale + 1, self._rows + (step == 0)
            if step < 0:
                return "old", 0.0
            is_usual = self._rows <= median_high(self._rows_per_tick or [1])
            return "new" if is_usual else "repeated", 0.0
        # The time of a hazard is doubted only if it cannot be true.
        is_doubted = step > DAY and (not is_hazard or (-inf < self.newest < time() + DAY < stamp))
        self._doubted_since = self.newest if is_doubted else None
        if step < inf:
            # The log may have begun in the middle of its first minute.
            self._rows_per_tick.extend([self._rows] * bool(self._steps))
            self._steps.append(step)
        self.newest, self.stale, self._rows = stamp + self._offset, 0, 1
        return "new", step if step < inf else 0.0

    def _correct(self, stamp: float) -> None:
        """Allow for one row dated far ahead, and for the start and end of summer time."""
        last, since = self.newest - self._offset, self._doubted_since
        if since is not None and since < (now := stamp + self._offset) < self.newest - DAY:
            goes_on = since == -inf or now - since <= max(HOUR, self.longest_gap)
            self.newest = since if goes_on else self.newest
            return
        hour = (last // HOUR + 1) * HOUR
        is_sunday_night = (hour - 3 * DAY) % (7 * DAY) <= 4 * HOUR  # 1970 began on a Thursday.
        for shift in (HOUR, -HOUR) if is_sunday_night and hour > self._changed_at + DAY else ():
            if hour <= stamp + shift <= last + min(self.longest_gap, HOUR):
                self._offset, self._changed_at = self._offset + shift, hour
