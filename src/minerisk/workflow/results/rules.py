"""How a preset's rule did beside the model, and the sites on its chart."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from minerisk.evaluation.results import Rate
from minerisk.grading.formulas.grade_rule import GradeRule
from minerisk.messages import Message, say
from minerisk.utils.array_types import Floats, Ints

MOST_CHART_SITES = 1000
ChartSite = tuple[float, float, int]
"""A site's x, its y, and the place of its grade."""


class GroupedScores(BaseModel):
    """Grades against the truth, where the grades of one group count as the same."""

    accuracy: Rate | None
    missed: Rate | None
    over_graded: Rate | None


class RuleResult(GradeRule):
    """A rule and the model's two grades, scored on the same ``rows``."""

    groups: list[list[str]]
    """The grades that the rule does not tell apart, safest first."""
    rows: int
    rule: GroupedScores
    likely: GroupedScores | None
    action: GroupedScores | None
    """None if the model could not be validated."""
    headings: list[Message]
    """The name and unit of each of ``factors``."""
    sites: list[ChartSite]
    """Past sites, if the rule has a chart. A long table is sampled."""

    @property
    def table(self) -> list[tuple[Message, GroupedScores]]:
        named = [
            (say("The rule"), self.rule),
            (say("Likely grade"), self.likely),
            (say("Action grade"), self.action),
        ]
        return [(name, scores) for name, scores in named if scores and self.rows]

    @property
    def remarks(self) -> list[Message]:
        """What to know before reading the scores."""
        lines = [say("Source: {source}", source=self.source)] if self.source else []
        lines.append(say("An engineer must check this formula against its source."))
        if not self.rows:
            return [*lines, say("The rule gives no grade to any of these sites.")]
        lines.append(
            say("Sites scored: {rows}. The model had not learned from them.", rows=self.rows)
            if self.likely
            else say("Sites scored: {rows}. The model has no score for them.", rows=self.rows)
        )
        if len(self.groups) < len(self.grade_numbers):
            grouped = say(
                "The rule does not tell all grades apart, so it and the model are scored on "
                "these groups: {groups}.",
                groups=" | ".join(" + ".join(group) for group in self.groups),
            )
            lines.append(grouped)
        return lines


def chart_sites(rule: GradeRule, values: Mapping[str, Floats], grades: Ints) -> list[ChartSite]:
    """The sites that can be drawn, if the rule has two factors. Each grade is sampled alike."""
    if len(rule.factors) != 2:
        return []
    x, y = (np.asarray(values[name], dtype=float) for name in rule.factors)
    least = [0 if name in (rule.log_axes or ()) else -np.inf for name in rule.factors]
    rows = np.flatnonzero((x > least[0]) & (y > least[1]))
    if len(rows) > MOST_CHART_SITES:
        rows = rows[np.argsort(grades[rows], kind="stable")]
        rows = rows[np.linspace(0, len(rows) - 1, MOST_CHART_SITES).round().astype(int)]
    return list(zip(x[rows].tolist(), y[rows].tolist(), grades[rows].tolist(), strict=True))
