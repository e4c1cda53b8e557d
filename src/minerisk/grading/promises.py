"""Conformal thresholds for the action grade, and the miss rates that they promise."""

from pydantic import BaseModel


class Promise(BaseModel):
    """What the action grade promises for new sites of one hazardous grade."""

    grade: str
    rows: int
    """The held-out sites of this grade that set its threshold."""
    rate: float
    """The share under-graded on average: the miss rate asked for, or more if rows are too few."""
    upper: float
    """The share that this one model exceeds with a chance of at most 5%."""
