"""An alarm that rises at once and falls only after a quiet spell."""

from typing import Literal, NamedTuple


class AlarmState(NamedTuple):
    grade: int
    """The highest action grade within the quiet spell, as a place in the model's grades."""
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
        self._level = (0, False)

    def update(self, grade: int, fault: bool) -> AlarmState:
        """Take in one reading. A fault counts as the highest grade."""
        self._readings += 1
        until = self._readings + self._clear_after
        self._held_until[-1 if fault else grade] = until
        if fault:
            self._fault_until = until
        held = max(g for g, end in enumerate(self._held_until) if end > self._readings)
        sounding, faulty = held >= self._sounds_at, self._fault_until > self._readings
        before, self._level = self._level, (held * sounding, faulty)
        if self._level == before:
            return AlarmState(held, sounding, faulty, None)
        if self._level > before:
            return AlarmState(held, sounding, faulty, "raised")
        return AlarmState(held, sounding, faulty, "lowered" if sounding else "cleared")
