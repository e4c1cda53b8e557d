"""What a validation found, as plain data. Every rate is a fraction."""

from pydantic import BaseModel

from minerisk.grading.skill import Skill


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
