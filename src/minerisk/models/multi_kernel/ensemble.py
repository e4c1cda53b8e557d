"""The default model once it is fitted: its members, and their mean."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from minerisk.models.preprocessing.log_standardiser import LogStandardiser
from minerisk.solvers.forest.trees import Trees
from minerisk.solvers.gaussian_process import ordinal_probit
from minerisk.solvers.gaussian_process.kernel_expansion import KernelExpansion
from minerisk.solvers.monotone.cumulative_logit import from_exceedance, rescale
from minerisk.solvers.monotone.lipschitz import LipschitzInterpolant
from minerisk.solvers.softmax_regression import probabilities, score_terms
from minerisk.utils.array_types import Bools, Floats, Ints


@dataclass
class CumulativeLSSVM:
    """One output for each boundary between grades, then a softmax.

    It assumes nothing about how one boundary relates to the next. Grades without an order get
    one output each.
    """

    expansion: KernelExpansion
    ordered: bool
    softmax: Floats

    def __call__(self, X: Floats) -> Floats:
        return probabilities(boundary_terms(self.expansion(X), self.ordered), self.softmax)


@dataclass
class OrdinalGP:
    """One latent danger, cut into grades, so that rare grades borrow from their neighbours."""

    expansion: KernelExpansion
    cutpoints: Floats
    variance: float

    def __call__(self, X: Floats) -> Floats:
        return ordinal_probit.grade_probabilities(
            self.expansion(X)[:, 0], self.cutpoints, self.variance
        )


@dataclass
class OrdinalForest:
    """A small forest, whose leaves make a kernel with sharp edges, then a softmax."""

    trees: Trees
    ordered: bool
    softmax: Floats

    def __call__(self, X: Floats) -> Floats:
        return probabilities(forest_terms(self.trees(X), self.ordered), self.softmax)


@dataclass
class MonotoneBoundaries:
    """The log odds of each boundary between grades, interpolated within the directions."""

    interpolant: LipschitzInterpolant
    scales: Floats

    def __call__(self, X: Floats, left_out: Ints | None = None) -> Floats:
        return from_exceedance(expit(self.scales * self.interpolant(X, left_out)))


@dataclass
class MonotoneOrdinalGP:
    """An ordinal GP whose latent danger is a part in the free columns and an interpolated rest."""

    free: KernelExpansion
    rest: LipschitzInterpolant
    cutpoints: Floats
    variance: float

    def __call__(self, X: Floats, left_out: Ints | None = None) -> Floats:
        latent = (self.free(X) + self.rest(X, left_out))[:, 0]
        return ordinal_probit.grade_probabilities(latent, self.cutpoints, self.variance)


@dataclass
class MonotoneForest:
    """A small monotone forest for each boundary between grades, then Platt scaling."""

    forests: list[Trees]
    floor: float
    coefficients: Floats

    def __call__(self, X: Floats) -> Floats:
        votes = from_exceedance(np.array([trees(X)[:, 1] for trees in self.forests]).T)
        return rescale(votes, self.floor, self.coefficients)


Member = Callable[[Floats], Floats]
"""From scaled rows to the probability of each grade."""


@dataclass
class WeightedEnsemble:
    """The fitted default model, which grades without scikit-learn and so loads quickly."""

    classes_: Ints
    scale: LogStandardiser
    used: Bools
    members: list[Member]
    weights: Floats

    def predict_proba(self, X: Floats) -> Floats:
        X = self.scale(X)[:, self.used]
        mean: Floats = np.average([each(X) for each in self.members], axis=0, weights=self.weights)
        return mean

    def predict(self, X: Floats) -> Ints:
        likeliest: Ints = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return likeliest


def forest_terms(votes: Floats, ordered: bool) -> Floats:
    return score_terms(np.log(votes + 0.1), votes, ordered)


def boundary_terms(outputs: Floats, ordered: bool) -> Floats:
    shares = (outputs + 1) / 2
    if ordered:
        shares = -np.diff(shares, axis=1, prepend=1, append=0)
    return score_terms(shares, shares, ordered)
