"""An alarm that rises at once and falls only after a quiet spell."""

from typing import Literal, NamedTuple


class AlarmState(NamedTuple):
    grade: int
    """The highest action grade within the quiet spell, as a place in the model's grades."""
    hazard: int | None
    """The highest of them that was measured, and is no mere fault, if it sounds the alarm."""
    sounding: bool
    sensor_fault: bool
    change: Literal["raised", "lowered", "cleared"] | None


class Alarm:
    """Holds each grade, and a sensor fault, until ``clear_after`` readings in a row are better."""

    def __init__(self, grades: int, sounds_at: int, clear_after: int) -> None:
        self._sounds_at, self._clear_after = sounds_at, clear_after
        self._readings = 0
        self._held_until = [0] * grades
        self._fault_until = 0
        self._level = (-1, False)

    def update(self, grade: int, fault: bool) -> AlarmState:
        """Take in the measured grade. A fault counts as the highest, but hides no hazard."""
        self._readings += 1
        until = self._held_until[grade] = self._readings + self._clear_after
        if fault:
            self._fault_until = until
        measured = max(g for g, end in enumerate(self._held_until) if end > self._readings)
        hazard = measured if measured >= self._sounds_at else None
        faulty = self._fault_until > self._readings
        before, self._level = self._level, (-1 if hazard is None else hazard, faulty)
        held, sounding = (
            len(self._held_until) - 1 if faulty else measured,
            faulty or hazard is not None,
        )
        if self._level == before:
            return AlarmState(held, hazard, sounding, faulty, None)
        if any(now > then for now, then in zip(self._level, before, strict=True)):
            return AlarmState(held, hazard, sounding, faulty, "raised")
        return AlarmState(held, hazard, sounding, faulty, "lowered" if sounding else "cleared")
