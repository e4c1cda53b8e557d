"""Fitting the monotone version of each member of the default model."""

import numpy as np

from minerisk.models.multi_kernel.ensemble import (
    MonotoneBoundaries,
    MonotoneForest,
    MonotoneOrdinalGP,
)
from minerisk.models.multi_kernel.fitting import (
    Fit,
    TrainingRows,
    likelihoods,
    mixture_weights,
    relevance,
)
from minerisk.solvers.forest.trees import random_forest
from minerisk.solvers.monotone.cumulative_logit import (
    boundary_log_odds,
    fit_rescaling,
    from_exceedance,
    rescale,
)
from minerisk.solvers.monotone.lipschitz import LipschitzInterpolant
from minerisk.utils.array_types import Floats

STEEPNESS = 6.0
"""The most that a boundary's log odds change, in standard deviations, as all columns move by 1."""
_VOTE_FLOOR, _FEWEST_TREES = 0.02, 12


def monotone_boundaries(rows: TrainingRows, gps: list[Fit], signs: Floats) -> Fit:
    """Steep slopes let it follow the Gaussian processes closely near each past site."""
    X = rows.X[rows.anchors]
    mean = np.average([gp.member(X) for gp in gps], axis=0, weights=mixture_weights(gps, rows))
    floor = min(0.003, np.bincount(rows.grades).min() / len(rows.grades) / 10)
    log_odds, slopes = boundary_log_odds(mean, floor), STEEPNESS * relevance(gps)
    scales = log_odds.std(axis=0) + 1e-6
    interpolant = LipschitzInterpolant.of(X, log_odds / scales, -slopes, slopes, signs)
    return _in_place_of(gps[0], MonotoneBoundaries(interpolant, scales), rows)


def monotone_ordinal_gp(rows: TrainingRows, gp: Fit, signs: Floats) -> Fit:
    """Slopes as narrow as the Gaussian process's own let it follow a smooth law between sites."""
    whole, X, few = gp.member.expansion, rows.X[rows.anchors], rows.X[rows.landmarks]
    free = whole.averaged_over(signs != 0, few)
    low, high = np.quantile(whole.gradients(few) - free.gradients(few), [0.02, 0.98], axis=0)
    margin = 0.15 * (high - low)
    rest = LipschitzInterpolant.of(X, whole(X) - free(X), low - margin, high + margin, signs)
    member = MonotoneOrdinalGP(free, rest, gp.member.cutpoints, gp.member.variance)
    return _in_place_of(gp, member, rows)


def _in_place_of(
    gp: Fit, member: MonotoneBoundaries | MonotoneOrdinalGP, rows: TrainingRows
) -> Fit:
    """Two estimates flatter the member, so the worse is taken.

    The Gaussian process's ignores what interpolation loses. The member's own, without a row's
    anchor, rests on anchors that learned from that row.
    """
    places, anchors = np.full(len(rows.X), -1), rows.anchors
    places[anchors] = np.arange(len(anchors))
    own = member(rows.X[rows.scored], left_out=places[rows.scored])
    worse = min(own, gp.held_out, key=lambda held_out: np.log(likelihoods(held_out, rows)).sum())
    return Fit(member, worse, gp.prior)


def monotone_forest(rows: TrainingRows, signs: Floats, seed: int) -> Fit:
    """Each boundary has its own trees, since trees that serve all lose more when made monotone."""
    boundaries, targets = range(rows.grades.max()), np.array([[-1.0], [1.0]])
    count = max(_FEWEST_TREES, rows.effort.trees // len(boundaries))
    grown = [
        random_forest(rows.X, 1 * (rows.grades > k), targets, count, rows.scored, seed + k, signs)
        for k in boundaries
    ]
    votes = from_exceedance(np.column_stack([votes[:, 1] for _, votes in grown]))
    scaling = _VOTE_FLOOR, fit_rescaling(votes, _VOTE_FLOOR, rows.grades[rows.scored], 1.0, 0.3)
    member = MonotoneForest([trees for trees, _ in grown], *scaling)
    return Fit(member, rescale(votes, *scaling), 5.0)
