"""The ordinal link: one hidden level of danger, cut into grades.

A site has grade k when its level, plus unit normal noise, lies between cuts k - 1 and k (Chu and
Ghahramani's ordered probit). Expectation propagation stands a weighted square in for each site's
likelihood, so every step of the fit is a weighted least-squares SVM.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from minerisk.utils.array_types import Floats, Ints

_FAR = 1e3
_LEAST_WEIGHT = 1e-4
_LEAST_GAP = 1e-2


class Squares(NamedTuple):
    """A weighted least-squares problem: targets (rows x outputs) and each row's weight."""

    targets: Floats
    weights: Floats


def first_guess(grades: Ints) -> tuple[Floats, Squares]:
    """Cuts that give the grades' shares, and targets in the middle of each grade."""
    cuts = 2 * ndtri(np.cumsum(np.bincount(grades))[:-1] / len(grades))
    edges = np.concatenate([[cuts[0] - 2], cuts, [cuts[-1] + 2]])
    middles = (edges[grades] + edges[grades + 1]) / 2
    return cuts, Squares(middles[:, None], np.full(len(grades), 0.5))


def grade_chances(level: Floats, cuts: Floats, variance: float) -> Floats:
    below = ndtr((cuts - level[:, None]) / np.sqrt(1 + variance))
    chances: Floats = np.diff(below, axis=1, prepend=0, append=1)
    return chances


def better_cuts(grades: Ints, level: Floats, variance: Floats, cuts: Floats) -> Floats:
    """A scoring step towards the cuts under which the grades are most likely."""
    _, _, lower, upper = _edges(grades, level, variance, cuts)

    def by_cut(above: Floats, below: Floats) -> Floats:
        count = len(cuts) + 1
        sums = np.bincount(grades, above, count)[:-1] + np.bincount(grades, below, count)[1:]
        return sums.astype(float)

    step = by_cut(upper, -lower) / (by_cut(upper**2, lower**2) + 1e-2)
    gaps = _LEAST_GAP * np.arange(len(cuts))
    moved: Floats = np.maximum.accumulate(cuts + step.clip(-0.5, 0.5) - gaps) + gaps
    return moved


def matching_squares(grades: Ints, level: Floats, variance: Floats, cuts: Floats) -> Squares:
    """The squares that move each level as its grade does.

    ``level`` and ``variance`` are what the other rows say of each row. With a variance of zero
    this is a Newton step.
    """
    low, high, lower, upper = _edges(grades, level, variance, cuts)
    slope = lower - upper
    curve = slope**2 + (high * upper - low * lower) / np.sqrt(1 + variance)
    curve = np.minimum(np.maximum(curve, _LEAST_WEIGHT), 0.999 / (1 + variance))
    return Squares((level + slope / curve)[:, None], curve / (1 - variance * curve))


def _edges(
    grades: Ints, level: Floats, variance: Floats, cuts: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each row's two cuts in standard units, and the density at each over the mass between."""
    edges = np.concatenate([[-_FAR], cuts, [_FAR]])
    spread = np.sqrt(1 + variance)
    low, high = (edges[grades] - level) / spread, (edges[grades + 1] - level) / spread
    # The mass is taken in the lower tail, where logarithms keep it accurate however small.
    flip = low + high > 0
    outer = log_ndtr(np.where(flip, -low, high))
    log_mass = outer + np.log1p(-np.exp(log_ndtr(np.where(flip, -high, low)) - outer))
    scale = spread * np.sqrt(2 * np.pi)
    return (
        low,
        high,
        np.exp(-(low**2) / 2 - log_mass) / scale,
        np.exp(-(high**2) / 2 - log_mass) / scale,
    )
