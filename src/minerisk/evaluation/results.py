"""What a validation found, as plain data. Every rate is a fraction."""

from typing import Literal

from pydantic import BaseModel

from minerisk.grading.skill import Skill

PromiseStatus = Literal["holds", "broken", "too few to tell", "no promise"]


class Rate(BaseModel):
    """A share of ``rows`` distinct sites, with its 95% interval."""

    estimate: float
    low: float
    high: float
    rows: int


class Errors(BaseModel):
    """How one kind of grade went wrong. A rate is None when no site could show it."""

    missed: Rate | None
    """Of sites above the lowest grade, the share graded too low."""
    over_graded: Rate | None
    """Of sites below the highest grade, the share graded too high."""
    worst_called_safest: Rate | None
    missed_by_grade: dict[str, Rate | None]
    confusion: list[list[float]]
    """Sites by true grade (rows) and given grade (columns), averaged over repeats."""


class CalibrationBin(BaseModel):
    """Grade probabilities of about ``stated`` came true a share ``observed`` of ``count`` times."""

    stated: float
    observed: float
    count: int


class Persistence(BaseModel):
    """The best plain rule for a sequence, on the rows that tested the model."""

    factor: str | None
    """The one factor that its thresholds are on. None if it repeats the last known grade."""
    accuracy: float
    rps: float
    skill: Skill
    """The model's skill over this rule."""


class Scores(BaseModel):
    """A model's grades against the truth, on rows that it never learned from."""

    accuracy: Rate
    commonest_grade: str
    commonest_accuracy: float
    recall: dict[str, Rate | None]
    kappa: float
    rps: float
    """The ranked probability score; lower is better."""
    guess_rps: float
    """The score of giving every site the grades' shares in training."""
    skill: Skill
    likely: Errors
    action: Errors
    calibration: list[CalibrationBin]
    calibration_error: float
    trade_off: list[tuple[float, float]]
    """Pairs of missed and over-graded shares, from the least cautious thresholds to the most."""
    outside: float
    """The share of sites flagged as outside the training experience."""
    persistence: Persistence | None = None
    """In a sequence, skill is clear only if it is clear over this rule too."""


class GroupScore(BaseModel):
    """One group's sites, graded by a model that learned from ``trained_on`` rows of the others."""

    trained_on: int
    accuracy: Rate
    missed: Rate | None
    over_graded: Rate | None


class FewGroups(BaseModel):
    """The groups of a column that has too few to show how a model does in a new one."""

    column: str
    count: int
    pooled: bool
    """False if the scores of all rows together mislead: most come from a model of few rows."""
    scores: dict[str, GroupScore]
    """The largest groups first."""
