"""Flags as data: why a site needs review, and the lowest action grade that this allows."""

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from minerisk.grading.safety.legal_limits import Limit
from minerisk.utils.array_types import Ints

if TYPE_CHECKING:
    from minerisk.grading.formulas.grade_rule import GradeRule

FlagKind = Literal[
    "legal limit",
    "possible limit",
    "sensor fault",
    "unreadable",
    "impossible",
    "far outside",
    "mostly missing",
    "rule",
    "mismatch",
    "placeholder",
    "zero",
    "no unit",
    "other unit",
    "outside range",
    "unusual combination",
    "inexact",
    "missing",
    "unseen category",
    "borderline",
]
"""Gravest first. They are raised in rules.py, and worded in explanation/sentences.py."""
FLAG_KINDS: tuple[FlagKind, ...] = get_args(FlagKind)
SENSOR_FAULTS: tuple[FlagKind, ...] = ("sensor fault", "unreadable", "impossible")
OUTSIDE: tuple[FlagKind, ...] = ("far outside", "zero", "outside range", "unusual combination")


class Flag(NamedTuple):
    """One finding, for all the sites that it concerns."""

    kind: FlagKind
    rows: Ints
    floor: Ints | int = 0
    """The lowest action grade that each of these sites may get."""
    factor: int | None = None
    limit: Limit | None = None
    rule: "tuple[GradeRule, int] | None" = None
    """A preset's rule, and the grade that it gives these sites."""


class DoubtfulCell(NamedTuple):
    """What the reader of a table knows of a cell, and the cell's number does not show."""

    row: int
    factor: int
    kind: FlagKind
    low: float = np.nan
    high: float = np.nan
    """The ends of an inexact value, one of which is infinite for a bound such as >5."""
