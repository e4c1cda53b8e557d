"""Learning an ARD kernel by Adam ascent on the Gaussian process's marginal likelihood."""

import numpy as np
import pandas as pd

from minerisk.solvers.gaussian_process.regression import ARDKernel
from minerisk.utils.array_types import Floats, Ints

WEIGHT_SPREAD = 0.6
"""The prior's standard deviation of a column's log weight about its relevance."""
RELEVANCE_POWER = 0.8


class AdamAscent:
    """A few Adam steps up the marginal likelihood, held near a prior against overfitting."""

    def __init__(
        self, name: str, X: Floats, grades: Ints, variances: tuple[float, ...], step_size: float
    ) -> None:
        self.prior = ARDKernel.starting(
            name, RELEVANCE_POWER * _log_relevance(X, grades), variances
        )
        self.kernel = self.prior
        self.steps, self.step_size = 0, step_size
        self.mean = self.square = np.zeros_like(self.prior.theta)

    def step(self, gradient: Floats) -> None:
        moved = self.kernel.theta - self.prior.theta
        together = moved[:-3].mean()
        pull = (moved[:-3] - together) / WEIGHT_SPREAD**2 + together / len(moved[:-3])
        gradient = gradient - np.concatenate([pull, moved[-3:] / 2])
        self.steps += 1
        self.mean = 0.5 * self.mean + 0.5 * gradient
        self.square = 0.9 * self.square + 0.1 * gradient**2
        size = np.sqrt(self.square / (1 - 0.9**self.steps)) + 0.1
        step = self.step_size * self.mean / (1 - 0.5**self.steps) / size
        self.kernel = self.kernel._replace(theta=self.kernel.theta + step)


def _log_relevance(X: Floats, grades: Ints) -> Floats:
    """How far each column's ranks differ between grades (the correlation ratio), about 0."""
    ranks = pd.DataFrame(X).rank().to_numpy() - (len(X) + 1) / 2
    members = np.eye(grades.max() + 1)[grades]
    between = (np.square(members.T @ ranks) / members.sum(axis=0)[:, None]).sum(axis=0)
    relevance = np.sqrt(between / np.maximum(np.square(ranks).sum(axis=0), 1e-9)) + 0.05
    logarithms: Floats = np.log(relevance / np.sqrt(np.mean(relevance**2)))
    return logarithms
