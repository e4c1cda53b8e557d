"""Conformal thresholds for the action grade, and the miss rates that they promise."""

import numpy as np
from pydantic import BaseModel
from scipy.special import betaincinv, expit, logit

from minerisk.utils.array_types import Floats, Ints

_ROUNDING = 1e-9
_NEVER = 2.0


class Promise(BaseModel):
    """What the action grade promises for new sites of one hazardous grade."""

    grade: str
    rows: int
    """The held-out sites of this grade that set its threshold."""
    rate: float
    """The share under-graded on average: the miss rate asked for, or more if rows are too few."""
    upper: float
    """The share that this one model exceeds with a chance of at most 5%."""


def exceedance(probabilities: Floats) -> Floats:
    """For each grade, the probability of that grade or a worse one."""
    tails: Floats = np.cumsum(probabilities[:, ::-1], axis=1)[:, ::-1]
    return tails


def likeliest(probabilities: Floats) -> Ints:
    """The most probable grade. Equal probabilities go to the more dangerous one."""
    best = probabilities >= probabilities.max(axis=1, keepdims=True) - _ROUNDING
    grades: Ints = probabilities.shape[1] - 1 - best[:, ::-1].argmax(axis=1)
    return grades


def thresholds(probabilities: Floats, grades: Ints, shares: Floats, rates: Floats) -> Floats:
    """Rates x grades: the danger at which a site is given at least that grade.

    A new site of a grade is equally likely to fall in any of the n + 1 gaps between the dangers of
    its n held-out sites, so the r-th lowest misses r / (n + 1) of them. A rank between two sites
    is read off in log odds. With too few sites for a rank of 1, the lowest is used. With none, the
    grade is given when it is likelier than in training.
    """
    tails, usual = exceedance(probabilities), exceedance(shares[None])[0]
    found = np.tile(np.where(shares > 0, usual, _NEVER), (len(rates), 1))
    for grade in np.unique(grades):
        odds = logit(np.sort(tails[grades == grade, grade]).clip(1e-300, 1 - _ROUNDING))
        found[:, grade] = expit(np.interp(rates * (len(odds) + 1) - 1, np.arange(len(odds)), odds))
    found[:, 0] = 0
    return found


def actions(probabilities: Floats, cuts: Floats) -> Ints:
    """The highest grade whose threshold is reached.

    The threshold of grade k is capped at 1 / (k + 1). If k is the likeliest or the median grade,
    P(grade >= k) is at least that, so the action grade is never below either of them.
    """
    grades = np.arange(len(cuts))
    caps = 1 / (grades + 1) - _ROUNDING
    reached = exceedance(probabilities) >= np.minimum(cuts * (1 - _ROUNDING), caps)
    highest: Ints = (reached * grades).max(axis=1)
    return highest


def promise(grade: str, rows: int, independent: int, miss_rate: float) -> Promise:
    """The share missed by the r-th lowest of n sites follows Beta(r, n + 1 - r).

    The bound counts only the ``independent`` groups or stretches that the sites come from.
    """
    if not rows:
        return Promise(grade=grade, rows=0, rate=1.0, upper=1.0)
    rate = max(miss_rate, 1 / (rows + 1))
    rank = max(1.0, rate * (independent + 1))
    upper = float(betaincinv(rank, independent + 1 - rank, 0.95))
    return Promise(grade=grade, rows=rows, rate=rate, upper=max(upper, rate))
