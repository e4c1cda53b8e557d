"""Learning a blend of kernels from the slope of its evidence."""

import numpy as np
import pandas as pd

from minerisk.solvers.gaussian_process.regression import Blend
from minerisk.utils.array_types import Floats, Ints

STEP_SIZE = 0.33
WEIGHT_SPREAD = 0.6
"""The prior's standard deviation of a column's log weight about its relevance."""
RELEVANCE_POWER = 0.8


class Climb:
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
