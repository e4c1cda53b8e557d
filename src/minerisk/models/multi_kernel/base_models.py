"""Fitting the members of the default model. To add one, add its function to ``fit_members``.

Give its fitted class a place in ensemble.py, and a tag in workflow/persistence/codec.py.
"""

import numpy as np

from minerisk.models.multi_kernel.ensemble import (
    CumulativeLSSVM,
    OrdinalForest,
    OrdinalGP,
    boundary_terms,
    forest_terms,
)
from minerisk.models.multi_kernel.fitting import Fit, TrainingRows
from minerisk.models.multi_kernel.monotone_models import (
    monotone_boundaries,
    monotone_forest,
    monotone_ordinal_gp,
)
from minerisk.solvers.forest.trees import random_forest
from minerisk.solvers.gaussian_process import ordinal_probit
from minerisk.solvers.gaussian_process.kernel_expansion import KernelExpansion
from minerisk.solvers.gaussian_process.marginal_likelihood import AdamAscent
from minerisk.solvers.gaussian_process.ordinal_probit import PseudoObservations
from minerisk.solvers.gaussian_process.regression import (
    ARDKernel,
    ExactGP,
    LowRankGP,
    Solution,
)
from minerisk.solvers.softmax_regression import fit_softmax, probabilities
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled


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


def fit_gaussian_processes(rows: TrainingRows, ordered: bool) -> list[Fit]:
    """One with a Laplacian kernel, then one with a Gaussian kernel. Neither has directions."""
    return [
        fit_cumulative_lssvm(rows, "laplacian", ordered),
        fit_ordinal_gp(rows, "rbf") if ordered else fit_cumulative_lssvm(rows, "rbf", ordered),
    ]


def fit_cumulative_lssvm(rows: TrainingRows, name: str, ordered: bool) -> Fit:
    observed = PseudoObservations(_targets(rows, ordered)[rows.grades], np.ones(len(rows.grades)))
    X, few = rows.X[rows.landmarks], observed.of_rows(rows.landmarks)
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
        low_rank = LowRankGP(kernel, X)
        expansion = low_rank.solve(rows.X, observed)
        outputs, _ = low_rank.left_out(
            expansion(rows.X[rows.scored]), observed.of_rows(rows.scored)
        )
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
    system = LowRankGP(kernel, rows.X[rows.landmarks])
    for part in (*[rows.scored] * rows.effort.passes, slice(None)):
        X, grades = rows.X[part], rows.grades[part]
        latent, certain = expansion(X)[:, 0], np.zeros(len(X))
        for _ in range(2):
            cutpoints = ordinal_probit.update_cutpoints(grades, latent, certain, cutpoints)
        observed = ordinal_probit.match_moments(grades, latent, certain, cutpoints)
        expansion = system.solve(X, observed)
    latents, variance = system.left_out(
        expansion(rows.X[rows.scored]), observed.of_rows(rows.scored)
    )
    chances = ordinal_probit.grade_probabilities(latents[:, 0], cutpoints, variance)
    return Fit(OrdinalGP(expansion, cutpoints, variance), chances, 10.0)
