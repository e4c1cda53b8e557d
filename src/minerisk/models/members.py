"""The default model's two members: how each reads the grades, and how its kernel is learned."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.models.skew import EvenScale
from minerisk.solvers import ordinal
from minerisk.solvers.blend import Blend, ExactSystem, KernelSum, Solution, solve_low_rank
from minerisk.solvers.ordinal import Squares
from minerisk.solvers.softmax import fit_softmax, probabilities, score_terms

STEPS = 12
STEP_SIZE = 0.25
WEIGHT_SPREAD = 0.6
"""The prior's standard deviation of a column's log weight about its relevance."""
RELEVANCE_POWER = 0.8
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


@dataclass
class BoundaryMember:
    """One output for each boundary between grades, then a softmax.

    It assumes nothing about how one boundary relates to the next. Grades without an order get
    one output each.
    """

    expansion: KernelSum
    ordered: bool
    softmax: Floats

    def __call__(self, X: Floats) -> Floats:
        return probabilities(_boundary_terms(self.expansion(X), self.ordered), self.softmax)


@dataclass
class LevelMember:
    """One level of danger, cut into grades, so that rare grades borrow from their neighbours."""

    expansion: KernelSum
    cuts: Floats
    variance: float

    def __call__(self, X: Floats) -> Floats:
        return ordinal.grade_chances(self.expansion(X)[:, 0], self.cuts, self.variance)


@dataclass
class Committee:
    """The fitted default model, which grades without scikit-learn and so loads quickly."""

    classes_: Ints
    scale: EvenScale
    used: Bools
    members: list[BoundaryMember | LevelMember]
    shares: Floats

    def predict_proba(self, X: Floats) -> Floats:
        X = self.scale(X)[:, self.used]
        mean: Floats = np.average([each(X) for each in self.members], axis=0, weights=self.shares)
        return mean

    def predict(self, X: Floats) -> Ints:
        likeliest: Ints = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return likeliest


def fit_boundaries(rows: Rows, shape: str, ordered: bool) -> tuple[BoundaryMember, Floats]:
    """The member, and its probabilities for the scored rows."""
    classes = np.arange(rows.grades.max() + 1)
    passed = rows.grades[:, None] > classes[:-1] if ordered else rows.grades[:, None] == classes
    squares = Squares(2.0 * passed - 1, np.ones(len(passed)))
    X, few = rows.X[rows.landmarks], Squares(*(part[rows.landmarks] for part in squares))
    climb = _Climb(shape, X, rows.grades[rows.landmarks], sizes=(0.6, 0.1, 0.2))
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
    terms = _boundary_terms(outputs, ordered)
    prior = np.concatenate([[2.0, 1.0], np.zeros(len(classes))])
    spread = np.concatenate([[3.0, 3.0], np.full(len(classes), 0.5)])
    softmax = fit_softmax(terms, rows.grades[rows.scored], prior, spread)
    return BoundaryMember(expansion, ordered, softmax), probabilities(terms, softmax)


def _boundary_terms(outputs: Floats, ordered: bool) -> Floats:
    shares = (outputs + 1) / 2
    if ordered:
        shares = -np.diff(shares, axis=1, prepend=1, append=0)
    return score_terms(shares, shares, ordered)


def fit_level(rows: Rows, shape: str) -> tuple[LevelMember, Floats]:
    """The member, and its probabilities for the scored rows."""
    X, grades = rows.X[rows.landmarks], rows.grades[rows.landmarks]
    cuts, squares = ordinal.first_guess(grades)
    climb = _Climb(shape, X, grades, sizes=(3.0, 1.0, 1.0))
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
        squares = ordinal.matching_squares(rows.grades, level, typical, cuts)
        cuts, squares = _propagate(rows.grades, system.solve(squares), cuts, squares)
    cuts, squares = _propagate(rows.grades, system.solve(squares), cuts, squares)
    expansion, levels, variances = system.solve(squares)
    member = LevelMember(expansion, cuts, float(np.median(variances)))
    return member, ordinal.grade_chances(levels[:, 0], cuts, member.variance)


def _propagate(
    grades: Ints, solution: Solution, cuts: Floats, squares: Squares
) -> tuple[Floats, Squares]:
    """A sweep of expectation propagation, damped because all rows move at once."""
    level, variance = solution.left_out[:, 0], solution.left_out_variance
    for _ in range(2):
        cuts = ordinal.better_cuts(grades, level, variance, cuts)
    new = ordinal.matching_squares(grades, level, variance, cuts)
    kept, taken = 0.2 * squares.weights[:, None], 0.8 * new.weights[:, None]
    targets = (kept * squares.targets + taken * new.targets) / (kept + taken)
    return cuts, Squares(targets, (kept + taken)[:, 0])


def _refine_low_rank(
    rows: Rows, blend: Blend, expansion: KernelSum, cuts: Floats
) -> tuple[LevelMember, Floats]:
    """Newton steps from the landmarks' own fit: on a sample while far off, then on every row."""
    for part in (rows.scored, rows.scored, rows.scored, slice(None)):
        X, grades = rows.X[part], rows.grades[part]
        level, certain = expansion(X)[:, 0], np.zeros(len(X))
        for _ in range(2):
            cuts = ordinal.better_cuts(grades, level, certain, cuts)
        squares = ordinal.matching_squares(grades, level, certain, cuts)
        expansion = solve_low_rank(blend, rows.X[rows.landmarks], X, squares)
    member = LevelMember(expansion, cuts, 0.0)
    return member, member(rows.X[rows.scored])


class _Climb:
    """A few Adam steps up the evidence, held near a prior so that noise is not learned."""

    def __init__(self, shape: str, X: Floats, grades: Ints, sizes: tuple[float, ...]) -> None:
        self.prior = Blend.starting(shape, RELEVANCE_POWER * _log_relevance(X, grades), sizes)
        self.blend = self.prior
        self.steps = 0
        self.mean = self.square = np.zeros_like(self.prior.logs)

    def step(self, slope: Floats) -> None:
        moved = self.blend.logs - self.prior.logs
        together = moved[:-3].mean()
        pull = (moved[:-3] - together) / WEIGHT_SPREAD**2 + together / len(moved[:-3])
        slope = slope - np.concatenate([pull, moved[-3:] / 2])
        self.steps += 1
        self.mean = 0.5 * self.mean + 0.5 * slope
        self.square = 0.9 * self.square + 0.1 * slope**2
        size = np.sqrt(self.square / (1 - 0.9**self.steps)) + 0.1
        step = STEP_SIZE * self.mean / (1 - 0.5**self.steps) / size
        self.blend = self.blend._replace(logs=self.blend.logs + step)


def _log_relevance(X: Floats, grades: Ints) -> Floats:
    """How far each column's ranks differ between grades (the correlation ratio), about 0."""
    ranks = pd.DataFrame(X).rank().to_numpy() - (len(X) + 1) / 2
    members = np.eye(grades.max() + 1)[grades]
    between = (np.square(members.T @ ranks) / members.sum(axis=0)[:, None]).sum(axis=0)
    relevance = np.sqrt(between / np.maximum(np.square(ranks).sum(axis=0), 1e-9)) + 0.05
    logs: Floats = np.log(relevance / np.sqrt(np.mean(relevance**2)))
    return logs
