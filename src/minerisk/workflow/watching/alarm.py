"""Alarms that rise at once, and fall only after better readings from the same place."""

from collections import defaultdict
from itertools import islice
from typing import Literal, NamedTuple

MOST_NAMED = 20
Change = Literal["raised", "lowered", "cleared"]


class Level(NamedTuple):
    hazard: int = 0
    """The measured grade that sounds the alarm, counted from the safest. 0 is no hazard."""
    fault: bool = False


class Alarm:
    """One place's alarm. It holds a level until ``clear_after`` readings in a row are better."""

    def __init__(self, clear_after: int) -> None:
        self._clear_after, self._good = clear_after, 0
        self._hazard_until: dict[int, int] = {}
        self._fault_until = 0
        self.level = Level()

    def update(self, hazard: int, fault: bool, is_new: bool) -> None:
        """Any reading can raise the level. Only a new one without a fault helps to lower it."""
        self._good += is_new and not fault
        until = self._good + self._clear_after
        held = {grade: end for grade, end in self._hazard_until.items() if end > self._good}
        if fault:
            held, self._fault_until = dict.fromkeys(held, until), until
        self._hazard_until = held | {hazard: until}
        self.level = Level(max(self._hazard_until), self._fault_until > self._good)


class OverallAlarm:
    """The worst level of all places. An update takes the same time however many there are."""

    def __init__(self) -> None:
        self._at: defaultdict[Level, dict[str | None, None]] = defaultdict(dict)
        self.level = Level()
        self.places: list[str] = []
        """The first of the places in alarm, the most urgent first."""

    def update(self, place: str | None, before: Level, now: Level) -> Change | None:
        """Note a place's new level. A rise is reported even if another place is worse."""
        if now == before:
            return None
        self._at[before].pop(place, None)
        if any(now):
            self._at[now][place] = None
        held = sorted((level for level, places in self._at.items() if places), reverse=True)
        names = (name for level in held for name in self._at[level] if name)
        self.places = list(islice(names, MOST_NAMED))
        worst = Level(held[0].hazard if held else 0, any(level.fault for level in held))
        previous, self.level = self.level, worst
        if now.hazard > before.hazard or now.fault > before.fault:
            return "raised"
        return None if worst == previous else "lowered" if any(worst) else "cleared"
