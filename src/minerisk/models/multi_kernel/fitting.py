"""What every member of the default model is fitted to, and how the fits are weighed."""

from typing import Any, NamedTuple

import numpy as np

from minerisk.solvers.gaussian_process.regression import ARDKernel
from minerisk.solvers.nystroem import choose_landmarks
from minerisk.utils.array_types import Floats, Ints

EXACT_ROWS = 1000
"""Past this, the kernels are of low rank, which is quicker from about there."""
ANCHORS = 750
"""How many rows of a long table the monotone members interpolate."""
_SETTLED = 1e-4
_FEW_ROWS, _SAMPLE_ROWS = 3500, 20_000


class Effort(NamedTuple):
    steps: int
    """Adam steps up each kernel's marginal likelihood."""
    step_size: float
    trees: int
    passes: int
    """Newton steps of a low-rank ordinal fit, before the last."""


FULL, QUICK = Effort(9, 0.33, 64, 2), Effort(4, 0.65, 32, 1)


class TrainingRows(NamedTuple):
    """Scaled rows, their grades 0, 1, 2, ..., and the few that the kernel is learned on."""

    X: Floats
    grades: Ints
    landmarks: Ints
    repeats: float
    """How many rows say as much as one independent row."""
    effort: Effort

    def discounted(self, kernel: ARDKernel) -> ARDKernel:
        """The kernel for all rows, which together say no less than the landmarks."""
        theta = kernel.theta.copy()
        theta[-1] += np.log(min(self.repeats, len(self.grades) / len(self.landmarks)))
        return kernel._replace(theta=theta)

    @property
    def exact(self) -> bool:
        return len(self.grades) <= EXACT_ROWS

    @property
    def scored(self) -> slice:
        """The rows whose outputs calibrate a member: all, or a half or third, or a sample."""
        count = len(self.grades)
        return slice(None, None, 1 + max(min(2, count // _FEW_ROWS), count // _SAMPLE_ROWS))

    @property
    def anchors(self) -> Ints:
        return choose_landmarks(self.grades, len(self.grades) if self.exact else ANCHORS)


class Fit(NamedTuple):
    member: Any
    held_out: Floats
    """The member's probabilities for the scored rows, without their own grades where possible."""
    prior: float
    """How many rows the member is taken to have explained before any is seen."""


def mixture_weights(fits: list[Fit], rows: TrainingRows) -> Floats:
    """The most probable mix of the members, by expectation maximisation."""
    given = np.array([likelihoods(fit.held_out, rows) for fit in fits])
    prior = np.array([fit.prior for fit in fits])
    weights: Floats = prior / prior.sum()
    for _ in range(100):
        explained = weights * (given @ (1 / (weights @ given)))
        last, weights = weights, (explained + prior) / (given.shape[1] + prior.sum())
        if np.abs(weights - last).max() < _SETTLED:
            break
    return weights


def likelihoods(held_out: Floats, rows: TrainingRows) -> Floats:
    given: Floats = held_out[np.arange(len(held_out)), rows.grades[rows.scored]] + 1e-6
    return given


def relevance(gps: list[Fit]) -> Floats:
    """Each column's share of the kernels' weights, with a little more for the heavy ones."""
    weights = np.array([gp.member.expansion.column_weights for gp in gps]) ** 1.25
    shares: Floats = (weights / weights.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares
