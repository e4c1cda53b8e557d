"""One tile of the screen: a sensor or a graded place, with its alarms and its recent trend."""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf, isnan, nan
from statistics import median
from typing import NamedTuple

from minerisk.grading.safety.legal_limits import Limit
from minerisk.messages import Message, say
from minerisk.monitoring.journal import Journal
from minerisk.workflow.watching.alarm import Alarm, Level
from minerisk.workflow.watching.monitor import Monitor, Reading

CLEAR_AFTER = 10
TREND_STEP = 10
TREND_POINTS = 360


class Outlook(NamedTuple):
    """A forecast at one reading."""

    horizon: float
    peak: float
    chance: float
    """Of reaching the next limit."""
    limit: float


class Point(NamedTuple):
    """What one reading showed."""

    time: float
    value: float
    reached: int = 0
    fault: Message | None = None
    is_calibrating: bool = False
    warned: int = 0
    warning: Message | None = None
    is_starting: bool = False
    """Whether a forecast has too little history to call the reading safe."""
    outlooks: tuple[Outlook, ...] = ()
    remark: Message | None = None


class TrendPoint(NamedTuple):
    time: float
    value: float
    """The worst of a step. NaN in a fault."""
    is_calibrating: bool
    version: int


def limit_text(limit: Limit, unit: str | None) -> str:
    sign, value = ("≤", limit.at_most) if limit.at_least is None else ("≥", limit.at_least)
    return f"{sign} {value:g} {unit or ''}".strip()


class Channel:
    """``now`` is this computer's monotonic time."""

    def __init__(
        self,
        name: str,
        now: float,
        unit: str | None = None,
        limits: Sequence[Limit] = (),
        grades: Sequence[str] = (),
        clear_after: int = CLEAR_AFTER,
        silence: float | None = None,
    ) -> None:
        self.name, self.unit, self.limits, self.grades = name, unit, limits, grades
        self._monitor = Monitor((), clear_after, silence, now)
        self._warning, self._clear_after = Alarm(clear_after), clear_after
        is_low = bool(limits) and all(limit.at_least is None for limit in limits)
        self._worst: Callable[[float, float], float] = min if is_low else max
        self._good, self._forecasts, self._reported = 0, 0, tuple[object, ...]()
        self._warning_text: Message | None = None
        self._limit_value = nan
        self.level, self.point = Level(), Point(nan, nan)
        self.trend: deque[TrendPoint] = deque(maxlen=TREND_POINTS)
        self._steps: deque[float] = deque(maxlen=5)
        """The seconds between the last readings."""
        self.time, self.heard, self.version = nan, -inf, 0
        self.fault: Message | None = None
        self.is_silent = self.is_late = False
        """Whether the fault is one of time: a silence, a gap or a stopped clock."""
        self.lateness: tuple[Message, float | None] | None = None
        """Such a fault, until the room has seen whether the whole feed shares it."""

    @property
    def warned(self) -> int:
        return self._warning.level.hazard

    @property
    def usual_step(self) -> float | None:
        return median(steps) if (steps := list(self._steps)) else None

    def read(
        self,
        points: Sequence[Point],
        moment: Callable[[float], float],
        now: float,
        version: int,
        journal: Journal | None,
    ) -> None:
        """Without a journal, the readings only rebuild what was known before a restart."""
        readings = [Reading(None, p.time, p.reached, p.fault is not None, ()) for p in points]
        for point, statuses in zip(points, self._monitor.read(readings, now), strict=True):
            own, time = statuses[-1], moment(point.time)
            is_new = own.flag is None
            if late := own.fault or (statuses[0].fault if len(statuses) > 1 else None):
                self.fault, self.is_late = late, True
                self.lateness = self.lateness or (late, time)
            if point.fault:
                self.fault, self.is_late = point.fault, False
            if point.reached > self.level.hazard:
                self._limit_value = point.value
            if point.warned > self.warned:
                self._warning_text = point.warning
            is_good = is_new and not (point.fault or point.is_calibrating)
            self._warning.update(point.warned, False, is_good and not point.is_starting)
            self._forecasts += is_good and not point.is_starting
            self.level, self._good = own.own, self._good + is_good
            if not self.level.fault:
                self.fault, self.is_late = None, False
            if is_new:
                self._steps.extend([time - self.time] * (time - self.time > 0.01))
                self.point, self.time, self.heard, self.is_silent = point, time, now, False
                self._draw(point, time, version)
            if journal:
                self.report(journal, time)
        self.version = version

    def check_silence(self, now: float, version: int) -> None:
        for status in self._monitor.silences(now):
            assert status.fault
            self.level, self.fault, self.is_late = status.own, status.fault, True
            self.lateness, self.version, self.is_silent = (status.fault, None), version, True

    def report(self, journal: Journal, time: float | None = None) -> None:
        """Make the journal agree. An alarm from before a restart ends only on good readings."""
        (reached, is_fault), warned = self.level, self.warned
        is_settled, has_forecast = (n >= self._clear_after for n in (self._good, self._forecasts))
        state = reached, warned, is_fault, self.is_late, is_settled, has_forecast
        if state == self._reported:
            return
        self._reported = state
        if reached:
            journal.add(self.name, f"limit {reached}", self._limit_words(reached), time)
        if warned > reached and self._warning_text:
            journal.add(self.name, f"warning {warned}", self._warning_text, time)
        if self.fault and not self.is_late:
            journal.add(self.name, "fault", self.fault, time)
        if is_settled:
            held = [f"limit {level + 1}" for level in range(reached)]
            standing = warned if has_forecast else len(self.limits) + len(self.grades)
            held += [f"warning {level + 1}" for level in range(standing)]
            journal.end(self.name, held + ["fault"] * is_fault, time)

    def report_lateness(self, journal: Journal) -> None:
        if self.lateness:
            journal.add(self.name, "fault", *self.lateness)
            self._reported = ()
            self.report(journal, self.time if self.trend else None)

    def _limit_words(self, reached: int) -> Message:
        limit = self.limits[reached - 1]
        value = "?" if isnan(self._limit_value) else f"{self._limit_value:g}"
        text = say("reading {value} {limit}", value=value, limit=limit_text(limit, self.unit))
        return say("{text} ({name})", text=text, name=limit.words()) if limit.name else text

    def _draw(self, point: Point, time: float, version: int) -> None:
        trend, value = self.trend, nan if point.fault and not point.reached else point.value
        if trend and time < trend[-1].time - TREND_STEP:
            trend.clear()  # The clock was set back.
        new = TrendPoint(time // TREND_STEP * TREND_STEP, value, point.is_calibrating, version)
        if not trend or new.time > trend[-1].time:
            trend.append(new)
            return
        last = trend[-1]
        if last.is_calibrating == new.is_calibrating and not isnan(last.value):
            value = self._worst(last.value, value)
        trend[-1] = TrendPoint(last.time, value, new.is_calibrating, version)
