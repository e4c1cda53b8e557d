"""Legal limits, which can only raise an action grade."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, field_validator, model_validator

from minerisk.messages import InputError, Message, verbatim
from minerisk.utils.array_types import Bools, Floats
from minerisk.utils.text import label


class Limit(
    BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
):
    """A reading of ``column`` at or past the threshold needs an action grade of ``grade``."""

    column: str
    grade: str
    at_least: float | None = None
    at_most: float | None = None
    name: str = ""
    source: str = ""
    date: str = ""
    translations: dict[str, str] = {}
    """The name in other languages."""

    def __hash__(self) -> int:
        return hash((self.column, self.grade, self.at_least, self.at_most))

    @field_validator("grade", "date", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        return label(value)

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("a limit needs either at_least or at_most")
        return self

    def words(self) -> Message:
        return verbatim(self.name or self.column, self.translations)

    def reached(self, readings: Floats) -> Bools:
        """A reading that falls short only by the rounding of a unit conversion counts."""
        if self.at_least is not None:
            return readings >= self.at_least - 1e-12 * abs(self.at_least)
        threshold = self.at_most or 0.0
        return readings <= threshold + 1e-12 * abs(threshold)


def read_limits(given: Any, factors: list[str], grades: list[str]) -> list[Limit]:
    """Limits from a list of them or of their fields, or ``{column: {threshold: grade}}``."""
    if isinstance(given, Mapping):
        given = [
            {"column": column, "at_least": threshold, "grade": grade}
            for column, steps in given.items()
            for threshold, grade in dict(steps).items()
        ]
    limits = [Limit.model_validate(limit) for limit in given or ()]
    for limit in limits:
        check_named(limit.column, factors)
        check_named(limit.grade, grades)
    return limits


def check_named(name: str, known: list[str]) -> None:
    if name not in known:
        raise InputError(
            "A limit names '{name}', which is not among: {known}.",
            name=name,
            known=", ".join(known),
        )
