"""Legal limits, which can only raise an action grade."""

from typing import Self

from pydantic import BaseModel, model_validator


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

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("a limit needs either at_least or at_most")
        return self
