"""A rule: the chart that a mine already uses, as a formula that gives a grade."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel, model_validator

from minerisk.grading.formulas.expression import Expression, parse, refusal
from minerisk.grading.safety.flags import Flag
from minerisk.messages import Message, say
from minerisk.utils.array_types import Floats, Ints

if TYPE_CHECKING:
    from minerisk.grading.fitted import FittedGrader


class GradeRule(BaseModel):
    """A preset's rule, with all that is needed to apply it."""

    name: Message
    formula: str
    source: str
    factors: list[str]
    """Those that the formula uses. If there are two, they are the x and y axes of its chart."""
    log_axes: list[str] | None
    """None leaves the choice to the sites' values."""
    grade_numbers: list[float]
    """The number that stands for each grade in the formula, safest first."""
    grade_words: dict[str, float]
    """The words that may stand for those numbers."""

    @model_validator(mode="after")
    def _gives_grades(self) -> Self:
        outcomes = self.expression.outcomes()
        if not outcomes or len(outcomes) < 2 or not outcomes <= set(self.grade_numbers):
            cause = say(
                "It must give a grade in every case, as in 0 if x < 5 else 1. The grades are: "
                "{grades}.",
                grades=", ".join(f"{number:g}" for number in self.grade_numbers),
            )
            raise refusal(str(self.name), self.formula, cause)
        return self

    @cached_property
    def expression(self) -> Expression:
        return parse(self.formula, str(self.name), self.factors, self.grade_words)

    @cached_property
    def given(self) -> list[int]:
        """The places of the grades that the rule can give."""
        return sorted(map(self.grade_numbers.index, self.expression.outcomes() or ()))

    def group(self, grades: Ints) -> Ints:
        """Each grade's group. A grade that the rule never gives joins the nearest safer one."""
        return np.searchsorted(self.given[1:], grades, side="right")

    def grade(self, values: Mapping[str, Floats]) -> Ints:
        """The place of each site's grade; -1 where the formula has no value."""
        results = self.expression(values)
        found = [results == self.grade_numbers[k] for k in self.given]
        return np.select(found, self.given, -1)


def rule_flags(
    rules: Sequence[GradeRule], grader: "FittedGrader", sites: Floats, action: Ints
) -> Iterator[Flag]:
    """The sites that a rule grades worse than their action grade, which it does not change."""
    for rule in rules:
        grades = np.maximum(
            *(
                rule.grade(dict(zip(grader.encoder.names, each.T, strict=True)))
                for each in (sites, grader.formulas.corrected(sites)[0])
            )
        )
        for grade in rule.given:
            if len(rows := np.flatnonzero((grades == grade) & (action < grade))):
                yield Flag("rule", rows, rule=(rule, grade))
