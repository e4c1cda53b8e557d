"""An ordered probit whose latent danger is a sum of piecewise-linear curves, one for each column.

Each curve has a slope on each of its segments. Under the prior the slopes of a column share a
common part, so a curve bends only where the rows ask for it. The prior also shares an effect out
between columns that nearly repeat each other.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.gaussian_process import ordinal_probit
from minerisk.utils.array_types import Floats, Ints

KNOT_QUANTILES = (0.2, 0.5, 0.8)
SEGMENTS = len(KNOT_QUANTILES) + 1
COMMON_VARIANCE, OWN_VARIANCE = 0.17, 0.1
_NEWTON_STEPS = 5


class AdditiveProbit(NamedTuple):
    knots: Floats
    """Columns x knots."""
    slopes: Floats
    """Columns x segments."""
    covariances: Floats
    """Columns x segments x segments: how the slopes vary between tables of independent rows."""
    residuals: Floats
    """The gradient of each row's log likelihood in its latent danger."""


def segments(X: Floats, knots: Floats) -> Floats:
    """Rows x columns x segments: each value, held within each segment. The outer two are open."""
    far = np.full((len(knots), 1), np.inf)
    held: Floats = X[:, :, None].clip(np.hstack([-far, knots]), np.hstack([knots, far]))
    return held


def fit_additive_probit(X: Floats, grades: Ints) -> AdditiveProbit:
    """The most probable slopes, by Newton's method."""
    count, certain = X.shape[1], np.zeros(len(X))
    knots = np.quantile(X, KNOT_QUANTILES, axis=0).T
    design = segments(X, knots).reshape(len(X), -1)
    design = np.column_stack([design - design.mean(axis=0), np.ones(len(X))])
    prior = np.eye(design.shape[1]) / 100
    block = np.linalg.inv(COMMON_VARIANCE + OWN_VARIANCE * np.eye(SEGMENTS))
    prior[:-1, :-1] = np.kron(np.eye(count), block)
    cutpoints, observed = ordinal_probit.initial_guess(grades)
    for _ in range(_NEWTON_STEPS):
        weighted = design.T * observed.weights
        gram = weighted @ design
        solution = np.linalg.solve(gram + prior, weighted @ observed.targets[:, 0])
        latent = design @ solution
        cutpoints = ordinal_probit.update_cutpoints(grades, latent, certain, cutpoints)
        observed = ordinal_probit.match_moments(grades, latent, certain, cutpoints)
    inverse = np.linalg.inv(gram + prior)[:-1]
    covariance = (inverse @ gram @ inverse.T).reshape(count, SEGMENTS, count, SEGMENTS)
    return AdditiveProbit(
        knots,
        solution[:-1].reshape(count, SEGMENTS),
        np.einsum("jajb->jab", covariance),
        observed.weights * (observed.targets[:, 0] - latent),
    )
