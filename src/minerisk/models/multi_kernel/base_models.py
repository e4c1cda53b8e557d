"""Fitting the default model's members."""

from typing import NamedTuple

import numpy as np

from minerisk.models.multi_kernel.ensemble import (
    CumulativeLSSVM,
    OrdinalForest,
    OrdinalGP,
    boundary_terms,
    rule_terms,
)
from minerisk.solvers.forest.trees import random_forest
from minerisk.solvers.gaussian_process import ordinal_probit
from minerisk.solvers.gaussian_process.kernel_expansion import KernelExpansion
from minerisk.solvers.gaussian_process.marginal_likelihood import Climb
from minerisk.solvers.gaussian_process.ordinal_probit import Squares
from minerisk.solvers.gaussian_process.regression import (
    Blend,
    ExactSystem,
    Solution,
    solve_low_rank,
)
from minerisk.solvers.softmax_regression import fit_softmax, probabilities
from minerisk.utils.array_types import Floats, Ints

TREES = 64
STEPS = 9
_SAMPLE_ROWS = 20_000


class Rows(NamedTuple):
    """Scaled rows, their grades 0, 1, 2, ..., and the few that the kernel is learned on."""

    X: Floats
    grades: Ints
    landmarks: Ints
    exact: bool
    repeats: float
    """How many rows say as much as one independent row."""

    def discounted(self, blend: Blend) -> Blend:
        """The blend for all rows, which together say no less than the landmarks."""
        logs = blend.logs.copy()
        logs[-1] += np.log(min(self.repeats, len(self.grades) / len(self.landmarks)))
        return blend._replace(logs=logs)

    @property
    def scored(self) -> slice:
        """The rows whose outputs calibrate a member."""
        return slice(None, None, 1 + len(self.grades) // _SAMPLE_ROWS)


def fit_boundaries(rows: Rows, shape: str, ordered: bool) -> tuple[CumulativeLSSVM, Floats]:
    """The member, and its probabilities for the scored rows."""
    squares = Squares(_targets(rows, ordered)[rows.grades], np.ones(len(rows.grades)))
    X, few = rows.X[rows.landmarks], Squares(*(part[rows.landmarks] for part in squares))
    climb = Climb(shape, X, rows.grades[rows.landmarks], sizes=(0.6, 0.1, 0.2))
    for _ in range(STEPS):
        system = ExactSystem(climb.blend, X)
        system.solve(few)
        climb.step(system.evidence_slope(few))
    blend = rows.discounted(climb.blend)
    if rows.exact:
        expansion, outputs, _ = ExactSystem(blend, rows.X).solve(squares)
    else:
        expansion = solve_low_rank(blend, X, rows.X, squares)
        outputs = expansion(rows.X[rows.scored])
    softmax, chances = _calibrated(boundary_terms(outputs, ordered), rows)
    return CumulativeLSSVM(expansion, ordered, softmax), chances


def fit_rules(rows: Rows, ordered: bool, seed: int) -> tuple[OrdinalForest, Floats]:
    """The member, and its probabilities for the scored rows."""
    trees, votes = random_forest(
        rows.X, rows.grades, _targets(rows, ordered), TREES, rows.scored, seed
    )
    softmax, chances = _calibrated(rule_terms(votes, ordered), rows)
    return OrdinalForest(trees, ordered, softmax), chances


def _targets(rows: Rows, ordered: bool) -> Floats:
    """For each grade, 1 or -1 for each boundary that it lies above or below, or for each grade."""
    grades = np.arange(rows.grades.max() + 1)
    return np.where(
        grades[:, None] > grades[:-1] if ordered else grades[:, None] == grades, 1.0, -1
    )


def _calibrated(terms: Floats, rows: Rows) -> tuple[Floats, Floats]:
    prior = np.concatenate([[2.0, 1.0], np.zeros(terms.shape[1])])
    spread = np.concatenate([[3.0, 3.0], np.full(terms.shape[1], 0.5)])
    softmax = fit_softmax(terms, rows.grades[rows.scored], prior, spread)
    return softmax, probabilities(terms, softmax)


def fit_level(rows: Rows, shape: str) -> tuple[OrdinalGP, Floats]:
    """The member, and its probabilities for the scored rows."""
    X, grades = rows.X[rows.landmarks], rows.grades[rows.landmarks]
    cuts, squares = ordinal_probit.first_guess(grades)
    climb = Climb(shape, X, grades, sizes=(3.0, 1.0, 1.0))
    for _ in range(STEPS):
        system = ExactSystem(climb.blend, X)
        solution = system.solve(squares)
        slope = system.evidence_slope(squares)
        slope[-1] = 0  # The link fixes the noise.
        climb.step(slope)
        cuts, squares = _propagate(grades, solution, cuts, squares)
    blend = rows.discounted(climb.blend)
    if not rows.exact:
        return _refine_low_rank(rows, blend, solution.expansion, cuts)
    system = ExactSystem(blend, rows.X)
    if len(X) < len(rows.X):
        typical = np.full(len(rows.X), np.median(solution.left_out_variance))
        level = solution.expansion(rows.X)[:, 0]
        squares = ordinal_probit.matching_squares(rows.grades, level, typical, cuts)
        cuts, squares = _propagate(rows.grades, system.solve(squares), cuts, squares)
    cuts, squares = _propagate(rows.grades, system.solve(squares), cuts, squares)
    expansion, levels, variances = system.solve(squares)
    member = OrdinalGP(expansion, cuts, float(np.median(variances)))
    return member, ordinal_probit.grade_chances(levels[:, 0], cuts, member.variance)


def _propagate(
    grades: Ints, solution: Solution, cuts: Floats, squares: Squares
) -> tuple[Floats, Squares]:
    """A sweep of expectation propagation, damped because all rows move at once."""
    level, variance = solution.left_out[:, 0], solution.left_out_variance
    for _ in range(2):
        cuts = ordinal_probit.better_cuts(grades, level, variance, cuts)
    new = ordinal_probit.matching_squares(grades, level, variance, cuts)
    kept, taken = 0.2 * squares.weights[:, None], 0.8 * new.weights[:, None]
    targets = (kept * squares.targets + taken * new.targets) / (kept + taken)
    return cuts, Squares(targets, (kept + taken)[:, 0])


def _refine_low_rank(
    rows: Rows, blend: Blend, expansion: KernelExpansion, cuts: Floats
) -> tuple[OrdinalGP, Floats]:
    """Newton steps from the landmarks' own fit: on a sample while far off, then on every row."""
    for part in (rows.scored, rows.scored, rows.scored, slice(None)):
        X, grades = rows.X[part], rows.grades[part]
        level, certain = expansion(X)[:, 0], np.zeros(len(X))
        for _ in range(2):
            cuts = ordinal_probit.better_cuts(grades, level, certain, cuts)
        squares = ordinal_probit.matching_squares(grades, level, certain, cuts)
        expansion = solve_low_rank(blend, rows.X[rows.landmarks], X, squares)
    member = OrdinalGP(expansion, cuts, 0.0)
    return member, member(rows.X[rows.scored])
