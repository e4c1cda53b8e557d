"""Ordinal regression with a Gaussian process, by expectation propagation (EP).

A site has grade k when its latent danger, plus unit normal noise, lies between cutpoints k - 1
and k (Chu and Ghahramani's ordered probit). EP replaces each site's likelihood by a Gaussian
pseudo-observation, so every step of the fit is a weighted Gaussian process regression.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from minerisk.utils.array_types import Floats, Ints

_FAR = 1e3
_LEAST_WEIGHT = 1e-4
_LEAST_GAP = 1e-2


class PseudoObservations(NamedTuple):
    """Gaussian stand-ins for the grades: targets (rows x outputs) and each row's weight."""

    targets: Floats
    weights: Floats

    def of_rows(self, rows: Ints | slice) -> "PseudoObservations":
        return PseudoObservations(self.targets[rows], self.weights[rows])


def initial_guess(grades: Ints) -> tuple[Floats, PseudoObservations]:
    """Cutpoints that give the grades' shares, and targets in the middle of each grade."""
    cutpoints = 2 * ndtri(np.cumsum(np.bincount(grades))[:-1] / len(grades))
    edges = np.concatenate([[cutpoints[0] - 2], cutpoints, [cutpoints[-1] + 2]])
    middles = (edges[grades] + edges[grades + 1]) / 2
    return cutpoints, PseudoObservations(middles[:, None], np.full(len(grades), 0.5))


def grade_probabilities(latent: Floats, cutpoints: Floats, variance: float) -> Floats:
    below = ndtr((cutpoints[:, None] - latent) / np.sqrt(1 + variance))
    chances: Floats = np.diff(below, axis=0, prepend=0, append=1).T
    return chances


def update_cutpoints(grades: Ints, latent: Floats, variance: Floats, cutpoints: Floats) -> Floats:
    """A scoring step towards the cutpoints under which the grades are most likely."""
    _, _, lower, upper = _edges(grades, latent, variance, cutpoints)

    def by_cutpoint(above: Floats, below: Floats) -> Floats:
        count = len(cutpoints) + 1
        sums = np.bincount(grades, above, count)[:-1] + np.bincount(grades, below, count)[1:]
        return sums.astype(float)

    step = by_cutpoint(upper, -lower) / (by_cutpoint(upper**2, lower**2) + 1e-2)
    gaps = _LEAST_GAP * np.arange(len(cutpoints))
    moved: Floats = np.maximum.accumulate(cutpoints + step.clip(-0.5, 0.5) - gaps) + gaps
    return moved


def match_moments(
    grades: Ints, latent: Floats, variance: Floats, cutpoints: Floats
) -> PseudoObservations:
    """The pseudo-observations that move each latent value as its grade does.

    ``latent`` and ``variance`` are what the other rows say of each row. With a variance of zero
    this is a Newton step.
    """
    low, high, lower, upper = _edges(grades, latent, variance, cutpoints)
    gradient = lower - upper
    curvature = gradient**2 + (high * upper - low * lower) / np.sqrt(1 + variance)
    curvature = np.minimum(np.maximum(curvature, _LEAST_WEIGHT), 0.999 / (1 + variance))
    return PseudoObservations(
        (latent + gradient / curvature)[:, None], curvature / (1 - variance * curvature)
    )


def _edges(
    grades: Ints, latent: Floats, variance: Floats, cutpoints: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each row's two cutpoints in standard units, and the density at each over the mass between."""
    edges = np.concatenate([[-_FAR], cutpoints, [_FAR]])
    spread = np.sqrt(1 + variance)
    low, high = (edges[grades] - latent) / spread, (edges[grades + 1] - latent) / spread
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
