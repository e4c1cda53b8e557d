"""Fitting the members of the default model. To add one, add its function to ``fit_members``.

Give its fitted class a place in ensemble.py, and a tag in workflow/persistence/codec.py.
"""

from typing import NamedTuple

import numpy as np

from minerisk.models.multi_kernel.ensemble import (
    CumulativeLSSVM,
    Member,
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
from minerisk.solvers.softmax_regression import fit_softmax, probabilities
from minerisk.utils.array_types import Floats, Ints

TREES = 64
STEPS = 9
_SAMPLE_ROWS = 20_000


class TrainingRows(NamedTuple):
    """Scaled rows, their grades 0, 1, 2, ..., and the few that the kernel is learned on."""

    X: Floats
    grades: Ints
    landmarks: Ints
    exact: bool
    repeats: float
    """How many rows say as much as one independent row."""

    def discounted(self, kernel: ARDKernel) -> ARDKernel:
        """The kernel for all rows, which together say no less than the landmarks."""
        theta = kernel.theta.copy()
        theta[-1] += np.log(min(self.repeats, len(self.grades) / len(self.landmarks)))
        return kernel._replace(theta=theta)

    @property
    def scored(self) -> slice:
        """The rows whose outputs calibrate a member."""
        return slice(None, None, 1 + len(self.grades) // _SAMPLE_ROWS)


def fit_members(rows: TrainingRows, ordered: bool, seed: int) -> list[tuple[Member, Floats, float]]:
    """Each member, its held-out probabilities for the scored rows, and its prior weight in rows."""
    smooth: tuple[Member, Floats] = (
        fit_ordinal_gp(rows, "rbf") if ordered else fit_cumulative_lssvm(rows, "rbf", ordered)
    )
    return [
        (*fit_cumulative_lssvm(rows, "laplacian", ordered), 10.0),
        (*smooth, 10.0),
        # Where neighbours repeat each other, the rows left out of a tree would flatter it.
        *([(*fit_forest(rows, ordered, seed), 5.0)] if rows.repeats < 2 else []),
    ]


def fit_cumulative_lssvm(
    rows: TrainingRows, name: str, ordered: bool
) -> tuple[CumulativeLSSVM, Floats]:
    """The member, and its probabilities for the scored rows."""
    observed = PseudoObservations(_targets(rows, ordered)[rows.grades], np.ones(len(rows.grades)))
    X, few = (
        rows.X[rows.landmarks],
        PseudoObservations(*(part[rows.landmarks] for part in observed)),
    )
    ascent = AdamAscent(name, X, rows.grades[rows.landmarks], variances=(0.6, 0.1, 0.2))
    for _ in range(STEPS):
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
    return CumulativeLSSVM(expansion, ordered, softmax), chances


def fit_forest(rows: TrainingRows, ordered: bool, seed: int) -> tuple[OrdinalForest, Floats]:
    """The member, and its probabilities for the scored rows."""
    trees, votes = random_forest(
        rows.X, rows.grades, _targets(rows, ordered), TREES, rows.scored, seed
    )
    softmax, chances = _calibrated(forest_terms(votes, ordered), rows)
    return OrdinalForest(trees, ordered, softmax), chances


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


def fit_ordinal_gp(rows: TrainingRows, name: str) -> tuple[OrdinalGP, Floats]:
    """The member, and its probabilities for the scored rows."""
    X, grades = rows.X[rows.landmarks], rows.grades[rows.landmarks]
    cutpoints, observed = ordinal_probit.initial_guess(grades)
    ascent = AdamAscent(name, X, grades, variances=(3.0, 1.0, 1.0))
    for _ in range(STEPS):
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
    return member, ordinal_probit.grade_probabilities(latents[:, 0], cutpoints, member.variance)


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
) -> tuple[OrdinalGP, Floats]:
    """Newton steps from the landmarks' own fit: on a sample while far off, then on every row."""
    for part in (rows.scored, rows.scored, rows.scored, slice(None)):
        X, grades = rows.X[part], rows.grades[part]
        latent, certain = expansion(X)[:, 0], np.zeros(len(X))
        for _ in range(2):
            cutpoints = ordinal_probit.update_cutpoints(grades, latent, certain, cutpoints)
        observed = ordinal_probit.match_moments(grades, latent, certain, cutpoints)
        expansion = solve_low_rank(kernel, rows.X[rows.landmarks], X, observed)
    member = OrdinalGP(expansion, cutpoints, 0.0)
    return member, member(rows.X[rows.scored])
