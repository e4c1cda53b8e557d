"""A feed's sensors: which limits each one has, and what one reading says of its health."""

import re
from collections import deque
from collections.abc import Sequence
from math import inf, isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from minerisk.audit.header_words import header_words
from minerisk.forecasting.durations import duration
from minerisk.forecasting.history import BAD, CALIBRATING, LONGEST_CALIBRATION
from minerisk.grading.safety.legal_limits import Limit
from minerisk.grading.safety.placeholders import is_code
from minerisk.messages import Message, say
from minerisk.tables.parsing.units import bare_key, convert, convertible
from minerisk.tables.schema.factors import Factor
from minerisk.workflow.watching.stuck import Sensor, StuckSensors

_OTHER_QUANTITY = re.compile(
    r"\b(pressure|flow|emission|volume|current|voltage|battery|limit|threshold|setpoint|alarm|"
    r"drain\w*|humidity|rh|co2?|o2|h2s)\b|湿度|压力|流量|涌出|电流|电压|报警|断电|抽采|抽放|氧"
)
"""A name with one of these words is not the factor that it also mentions, as in "Gas pressure"."""


class Quantity(NamedTuple):
    """What a model or a preset knows of a kind of sensor."""

    factor: Factor
    limits: list[Limit]
    """The lowest grade first."""
    is_exact: bool = False
    """Whether only the factor's own name means it. Otherwise "CH4 return" is a "CH4" sensor."""

    def is_named(self, keys: set[str]) -> bool:
        return any(bare_key(name) in keys for name in (self.factor.name, *self.factor.aliases))

    def mention_in(self, name: str) -> int:
        """Where the last mention of the factor ends, since "Gas temperature" is a temperature."""
        words = header_words(name)
        if self.is_exact or _OTHER_QUANTITY.search(words):
            return 0
        known = (re.escape(header_words(own)) for own in (self.factor.name, *self.factor.aliases))
        found = re.finditer(rf"(?<![a-z])({'|'.join(filter(None, known))})(?![a-z])", words)
        return max((mention.end() for mention in found), default=0)


def quantities(
    factors: Sequence[Factor], limits: Sequence[Limit], grades: list[str]
) -> list[Quantity]:
    ordered = sorted(limits, key=lambda limit: grades.index(limit.grade))
    numbers = (factor for factor in factors if factor.kind == "number")
    return [Quantity(f, [limit for limit in ordered if limit.column == f.name]) for f in numbers]


class FeedSensor:
    """One sensor. ``known`` is searched in order, and a quantity with limits is preferred."""

    def __init__(self, place: str, tag: str, unit: str | None, known: Sequence[Quantity]) -> None:
        self.place, self.name, self.given_unit = place, f"{place} {tag}".strip(), unit
        self.keys = {bare_key(tag), bare_key(self.name)}
        named = [own for own in known if own.is_named(self.keys)]
        mentions = [own.mention_in(self.name) for own in known]
        last = max(mentions, default=0)
        found = named + [own for own, end in zip(known, mentions, strict=True) if end == last > 0]
        found.sort(key=lambda own: not own.limits)
        fitting = [own for own in found if convertible(unit or "", own.factor.unit or unit or "")]
        fitting = fitting if unit else found
        self.is_known = bool(found)
        self.factor = fitting[0].factor if fitting else None
        self.limits = fitting[0].limits if fitting else []
        self.unit = (self.factor and self.factor.unit) or unit
        self._problem: Message | None = None
        if found and found[0].limits and not self.limits and (named or "LEL" in (unit or "")):
            self._problem = say(
                "{column} is in {unit}, so its limits in {needed} cannot be checked",
                column=self.name,
                unit=unit,
                needed=found[0].factor.unit,
            )
        # A machine may rest for hours, so only a quantity of the air can be called stuck.
        high = min((limit.at_least / 2 for limit in self.limits if limit.at_least), default=inf)
        is_air = any(not own.is_exact for own in fitting)
        self._stuck = StuckSensors([Sensor(self.name, "coarse", high)] * is_air)
        self._recent: deque[float] = deque(maxlen=30)
        self._calibrating_since, self._reached, self._rows = nan, 0, 0
        self.empty_cells = 0
        """In a row, up to now."""

    def in_own_unit(self, value: float, unit: str | None) -> float:
        """NaN if the number cannot be a reading."""
        if unit and self.unit and unit != self.unit:
            if not convertible(unit, self.unit):
                return nan
            value = float(convert(np.array(value), unit, self.unit))
        if factor := self.factor:
            if factor.lowest is not None and value < factor.lowest:
                return nan
            if factor.highest is not None and value > factor.highest:
                return nan
        return value

    def is_code(self, written: float) -> bool:
        """Whether a number that looks like a code, such as -999, is one for this sensor."""
        return bool(is_code(np.array([written]), np.array(self._recent))[0])

    def remember(self, written: float) -> None:
        self._recent.append(written)

    def level(self, value: Any) -> int:
        """The place in ``limits``, from 1, of the highest that a value reaches; or 0."""
        return max((k for k, limit in enumerate(self.limits, 1) if limit.reached(value)), default=0)

    def check(self, time: float, value: float, status: int) -> tuple[int, Message | None]:
        """The level that a reading has reached, and any fault.

        Test gas is no hazard, but calibration does not end a hazard either.
        """
        self._rows += 1
        if status == CALIBRATING:
            time = time if isfinite(time) else 30.0 * self._rows
            if not self._calibrating_since <= time:
                self._calibrating_since = time
            if time - self._calibrating_since <= LONGEST_CALIBRATION:
                return self._reached, None
            return self._reached, say(
                "{column} has been in calibration for over {time}",
                column=self.name,
                time=duration(LONGEST_CALIBRATION),
            )
        # A reading at a limit counts even if its status calls it bad.
        reached = self.level(value)
        if status == BAD:
            return reached, say("no usable reading of {column}", column=self.name)
        stuck = self._stuck.read([value], time if isfinite(time) else -inf, self._reached)
        self._calibrating_since, self._reached = nan, max([reached, *stuck.values()])
        if stuck:
            cause = say("no change in {columns}, so a sensor may be stuck", columns=self.name)
            return self._reached, cause
        return reached, self._problem
