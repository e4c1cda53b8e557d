"""Fitting the members of the default model. To add one, add its function to ``fit_members``.

Give its fitted class a place in ensemble.py, and a tag in workflow/persistence/codec.py.
"""

from typing import Any, NamedTuple

import numpy as np

from minerisk.models.multi_kernel.ensemble import (
    CumulativeLSSVM,
    MonotoneBoundaries,
    MonotoneForest,
    MonotoneOrdinalGP,
    OrdinalForest,
    OrdinalGP,
    boundary_terms,
    forest_terms,
)
from minerisk.solvers.forest.trees import random_forest
from minerisk.solvers.gaussian_process import ordinal_probit
from minerisk.solvers.gaussian_process.kernel_expansion import KernelExpansion
from minerisk.solvers.gaussian_process.marginal_likelihood import AdamAscent
from minerisk.solvers.gaussian_process.ordinal_probit import PseudoObservations
from minerisk.solvers.gaussian_process.regression import (
    ARDKernel,
    ExactGP,
    Solution,
    solve_low_rank,
)
from minerisk.solvers.monotone.cumulative_logit import (
    boundary_log_odds,
    fit_rescaling,
    from_exceedance,
    rescale,
)
from minerisk.solvers.monotone.lipschitz import LipschitzInterpolant
from minerisk.solvers.nystroem import choose_landmarks
from minerisk.solvers.softmax_regression import fit_softmax, probabilities
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled

ANCHORS = 750
"""How many rows of a long table the monotone members interpolate."""
STEEPNESS = 6.0
"""The most that a boundary's log odds change, in standard deviations, as all columns move by 1."""
_SAMPLE_ROWS = 20_000
_VOTE_FLOOR, _FEWEST_TREES = 0.02, 12


class Effort(NamedTuple):
    steps: int
    """Adam steps up each kernel's marginal likelihood."""
    step_size: float
    trees: int


FULL, QUICK = Effort(9, 0.33, 64), Effort(4, 0.65, 32)


class TrainingRows(NamedTuple):
    """Scaled rows, their grades 0, 1, 2, ..., and the few that the kernel is learned on."""

    X: Floats
    grades: Ints
    landmarks: Ints
    exact: bool
    repeats: float
    """How many rows say as much as one independent row."""
    effort: Effort

    def discounted(self, kernel: ARDKernel) -> ARDKernel:
        """The kernel for all rows, which together say no less than the landmarks."""
        theta = kernel.theta.copy()
        theta[-1] += np.log(min(self.repeats, len(self.grades) / len(self.landmarks)))
        return kernel._replace(theta=theta)

    @property
    def scored(self) -> slice:
        """The rows whose outputs calibrate a member."""
        return slice(None, None, 1 + len(self.grades) // _SAMPLE_ROWS)

    @property
    def anchors(self) -> Floats:
        return self.X if self.exact else self.X[choose_landmarks(self.grades, ANCHORS)]


class Fit(NamedTuple):
    member: Any
    held_out: Floats
    """The member's probabilities for the scored rows, without their own grades where possible."""
    prior: float
    """How many rows the member is taken to have explained before any is seen."""


def fit_members(
    rows: TrainingRows, gps: list[Fit], ordered: bool, signs: Floats, seed: int
) -> list[Fit]:
    """The members of the ensemble. If any sign is 1 or -1, every member must keep it."""
    directed = (np.abs(signs) == 1).any()
    fits = [
        monotone_boundaries(rows, gps, signs) if directed else gps[0],
        monotone_ordinal_gp(rows, gps[1], signs) if directed else gps[1],
    ]
    # Where neighbours repeat each other, the rows left out of a tree would flatter it.
    if rows.repeats < 2:
        fits.append(
            monotone_forest(rows, signs, seed) if directed else fit_forest(rows, ordered, seed)
        )
    return fits


def mixture_weights(fits: list[Fit], rows: TrainingRows) -> Floats:
    """The most probable mix of the members, by expectation maximisation."""
    given = np.array([_likelihoods(fit.held_out, rows) for fit in fits])
    prior = np.array([fit.prior for fit in fits])
    weights: Floats = prior / prior.sum()
    for _ in range(100):
        explained = weights * (given @ (1 / (weights @ given)))
        weights = (explained + prior) / (given.shape[1] + prior.sum())
    return weights


def _likelihoods(held_out: Floats, rows: TrainingRows) -> Floats:
    likelihoods: Floats = held_out[np.arange(len(held_out)), rows.grades[rows.scored]] + 1e-6
    return likelihoods


def fit_gaussian_processes(rows: TrainingRows, ordered: bool) -> list[Fit]:
    """One with a Laplacian kernel, then one with a Gaussian kernel. Neither has directions."""
    return [
        fit_cumulative_lssvm(rows, "laplacian", ordered),
        fit_ordinal_gp(rows, "rbf") if ordered else fit_cumulative_lssvm(rows, "rbf", ordered),
    ]


def monotone_boundaries(rows: TrainingRows, gps: list[Fit], signs: Floats) -> Fit:
    """Steep slopes let it follow the Gaussian processes closely near each past site."""
    X = rows.anchors
    mean = np.average([gp.member(X) for gp in gps], axis=0, weights=mixture_weights(gps, rows))
    floor = min(0.003, np.bincount(rows.grades).min() / len(rows.grades) / 10)
    log_odds, slopes = boundary_log_odds(mean, floor), STEEPNESS * relevance(gps)
    scales = log_odds.std(axis=0) + 1e-6
    interpolant = LipschitzInterpolant.of(X, log_odds / scales, -slopes, slopes, signs)
    return _in_place_of(gps[0], MonotoneBoundaries(interpolant, scales), rows)


def monotone_ordinal_gp(rows: TrainingRows, gp: Fit, signs: Floats) -> Fit:
    """Slopes as narrow as the Gaussian process's own let it follow a smooth law between sites."""
    whole, X, few = gp.member.expansion, rows.anchors, rows.X[rows.landmarks]
    free = whole.averaged_over(signs != 0, few)
    low, high = np.quantile(whole.gradients(few) - free.gradients(few), [0.02, 0.98], axis=0)
    margin = 0.15 * (high - low)
    rest = LipschitzInterpolant.of(X, whole(X) - free(X), low - margin, high + margin, signs)
    member = MonotoneOrdinalGP(free, rest, gp.member.cutpoints, gp.member.variance)
    return _in_place_of(gp, member, rows)


def _in_place_of(
    gp: Fit, member: MonotoneBoundaries | MonotoneOrdinalGP, rows: TrainingRows
) -> Fit:
    """Where every row is an anchor, two estimates flatter the member, so the worse is taken.

    The Gaussian process's ignores what interpolation loses. The member's own, without a row's
    anchor, rests on anchors that learned from that row.
    """
    own = member(rows.X[rows.scored], left_out=rows.exact)
    if rows.exact:
        own = min(own, gp.held_out, key=lambda held_out: np.log(_likelihoods(held_out, rows)).sum())
    return Fit(member, own, gp.prior)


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


def relevance(gps: list[Fit]) -> Floats:
    """Each column's share of the kernels' weights, with a little more for the heavy ones."""
    weights = np.array([gp.member.expansion.column_weights for gp in gps]) ** 1.25
    shares: Floats = (weights / weights.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares


def fit_cumulative_lssvm(rows: TrainingRows, name: str, ordered: bool) -> Fit:
    observed = PseudoObservations(_targets(rows, ordered)[rows.grades], np.ones(len(rows.grades)))
    X, few = (
        rows.X[rows.landmarks],
        PseudoObservations(*(part[rows.landmarks] for part in observed)),
    )
    ascent = AdamAscent(
        name, X, rows.grades[rows.landmarks], (0.6, 0.1, 0.2), rows.effort.step_size
    )
    for _ in range(rows.effort.steps):
        raise_if_cancelled()
        system = ExactGP(ascent.kernel, X)
        system.solve(few)
        ascent.step(system.likelihood_gradient(few))
    kernel = rows.discounted(ascent.kernel)
    if rows.exact:
        expansion, outputs, _ = ExactGP(kernel, rows.X).solve(observed)
    else:
        expansion = solve_low_rank(kernel, X, rows.X, observed)
        outputs = expansion(rows.X[rows.scored])
    softmax, chances = _calibrated(boundary_terms(outputs, ordered), rows)
    return Fit(CumulativeLSSVM(expansion, ordered, softmax), chances, 10.0)


def fit_forest(rows: TrainingRows, ordered: bool, seed: int) -> Fit:
    targets, free = _targets(rows, ordered), np.zeros(rows.X.shape[1])
    trees, votes = random_forest(
        rows.X, rows.grades, targets, rows.effort.trees, rows.scored, seed, free
    )
    softmax, chances = _calibrated(forest_terms(votes, ordered), rows)
    return Fit(OrdinalForest(trees, ordered, softmax), chances, 5.0)


def _targets(rows: TrainingRows, ordered: bool) -> Floats:
    """For each grade, 1 or -1 for each boundary that it lies above or below, or for each grade."""
    grades = np.arange(rows.grades.max() + 1)
    return np.where(
        grades[:, None] > grades[:-1] if ordered else grades[:, None] == grades, 1.0, -1
    )


def _calibrated(terms: Floats, rows: TrainingRows) -> tuple[Floats, Floats]:
    prior = np.concatenate([[2.0, 1.0], np.zeros(terms.shape[1])])
    spread = np.concatenate([[3.0, 3.0], np.full(terms.shape[1], 0.5)])
    softmax = fit_softmax(terms, rows.grades[rows.scored], prior, spread)
    return softmax, probabilities(terms, softmax)


def fit_ordinal_gp(rows: TrainingRows, name: str) -> Fit:
    X, grades = rows.X[rows.landmarks], rows.grades[rows.landmarks]
    cutpoints, observed = ordinal_probit.initial_guess(grades)
    ascent = AdamAscent(name, X, grades, (3.0, 1.0, 1.0), rows.effort.step_size)
    for _ in range(rows.effort.steps):
        raise_if_cancelled()
        system = ExactGP(ascent.kernel, X)
        solution = system.solve(observed)
        gradient = system.likelihood_gradient(observed)
        gradient[-1] = 0  # The link fixes the noise.
        ascent.step(gradient)
        cutpoints, observed = _propagate(grades, solution, cutpoints, observed)
    kernel = rows.discounted(ascent.kernel)
    if not rows.exact:
        return _refine_low_rank(rows, kernel, solution.expansion, cutpoints)
    system = ExactGP(kernel, rows.X)
    if len(X) < len(rows.X):
        typical = np.full(len(rows.X), np.median(solution.loo_variance))
        latent = solution.expansion(rows.X)[:, 0]
        observed = ordinal_probit.match_moments(rows.grades, latent, typical, cutpoints)
        cutpoints, observed = _propagate(rows.grades, system.solve(observed), cutpoints, observed)
    cutpoints, observed = _propagate(rows.grades, system.solve(observed), cutpoints, observed)
    expansion, latents, variances = system.solve(observed)
    member = OrdinalGP(expansion, cutpoints, float(np.median(variances)))
    return Fit(
        member, ordinal_probit.grade_probabilities(latents[:, 0], cutpoints, member.variance), 10.0
    )


def _propagate(
    grades: Ints, solution: Solution, cutpoints: Floats, observed: PseudoObservations
) -> tuple[Floats, PseudoObservations]:
    """A sweep of expectation propagation, damped because all rows move at once."""
    latent, variance = solution.loo[:, 0], solution.loo_variance
    for _ in range(2):
        cutpoints = ordinal_probit.update_cutpoints(grades, latent, variance, cutpoints)
    new = ordinal_probit.match_moments(grades, latent, variance, cutpoints)
    kept, taken = 0.2 * observed.weights[:, None], 0.8 * new.weights[:, None]
    targets = (kept * observed.targets + taken * new.targets) / (kept + taken)
    return cutpoints, PseudoObservations(targets, (kept + taken)[:, 0])


def _refine_low_rank(
    rows: TrainingRows, kernel: ARDKernel, expansion: KernelExpansion, cutpoints: Floats
) -> Fit:
    """Newton steps from the landmarks' own fit: on a sample while far off, then on every row."""
    for part in (rows.scored, rows.scored, rows.scored, slice(None)):
        X, grades = rows.X[part], rows.grades[part]
        latent, certain = expansion(X)[:, 0], np.zeros(len(X))
        for _ in range(2):
            cutpoints = ordinal_probit.update_cutpoints(grades, latent, certain, cutpoints)
        observed = ordinal_probit.match_moments(grades, latent, certain, cutpoints)
        expansion = solve_low_rank(kernel, rows.X[rows.landmarks], X, observed)
    member = OrdinalGP(expansion, cutpoints, 0.0)
    return Fit(member, member(rows.X[rows.scored]), 10.0)
