"""Gaussian process regression with automatic relevance determination (ARD).

    k(x, z) = signal_variance * stationary(w * x, w * z) + linear_variance * sum_j u_j x_j z_j + b

Here w holds a weight for each column, and u is w squared, scaled to sum to 1. The posterior mean
is a least-squares SVM. The gradient of the marginal likelihood and the leave-one-out (LOO)
outputs both have closed forms.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from minerisk.solvers.gaussian_process.ard_gradient import weighted_pair_distances
from minerisk.solvers.gaussian_process.cholesky_inverse import invert
from minerisk.solvers.gaussian_process.kernel_expansion import (
    POWER,
    KernelExpansion,
    stationary_kernel,
)
from minerisk.solvers.gaussian_process.ordinal_probit import PseudoObservations
from minerisk.solvers.nystroem import NormalEquations, normal_equations, whitening
from minerisk.utils.array_types import Floats

_BIAS_VARIANCE = 4.0


class Solution(NamedTuple):
    expansion: KernelExpansion
    loo: Floats
    """Each row's outputs from the fit to the other rows."""
    loo_variance: Floats


class ARDKernel(NamedTuple):
    name: str
    """Either "laplacian" or "rbf"."""
    theta: Floats
    """The logarithms of the column weights, then of the signal, linear and noise variances."""

    @classmethod
    def starting(cls, name: str, log_weights: Floats, variances: tuple[float, ...]) -> "ARDKernel":
        """A kernel under which typical standardised rows lie about one width apart."""
        width = np.log(len(log_weights)) / POWER[name]
        return cls(name, np.concatenate([log_weights - width, np.log(variances)]))

    @property
    def column_weights(self) -> Floats:
        return np.exp(self.theta[:-3])

    @property
    def linear_weights(self) -> Floats:
        squares = self.column_weights**2
        linear_weights: Floats = squares / squares.sum()
        return linear_weights


class ExactGP:
    """The Gaussian process's linear system over all rows."""

    def __init__(self, kernel: ARDKernel, X: Floats) -> None:
        self.kernel, self.X = kernel, X
        self.signal_variance, self.linear_variance, self.noise = np.exp(kernel.theta[-3:])
        self.stationary = self.signal_variance * stationary_kernel(
            kernel.name, kernel.column_weights, X, X
        )

    def solve(self, observed: PseudoObservations) -> Solution:
        """With H the inverse and a = H y, leaving row i out gives y_i - a_i / H_ii."""
        linear = self.X * (self.linear_variance * self.kernel.linear_weights)
        system = linear @ self.X.T
        system += self.stationary
        system += _BIAS_VARIANCE
        noise = self.noise / observed.weights
        system[np.diag_indices_from(system)] += noise
        self.inverse = invert(system)
        self.multipliers = self.inverse @ observed.targets
        diagonal = np.diag(self.inverse)
        expansion = KernelExpansion(
            self.kernel.name,
            self.kernel.column_weights,
            self.X,
            self.signal_variance * self.multipliers,
            linear.T @ self.multipliers,
            _BIAS_VARIANCE * self.multipliers.sum(axis=0),
        )
        loo = observed.targets - self.multipliers / diagonal[:, None]
        return Solution(expansion, loo, np.maximum(1 / diagonal - noise, 0))

    def likelihood_gradient(self, observed: PseudoObservations) -> Floats:
        """The gradient of the last solve's log marginal likelihood in ``theta``.

        For a change dK of the system it is sum(W * dK), with W = (a a' - outputs H) / 2.
        """
        W = np.dot(self.multipliers, self.multipliers.T / 2)
        W -= self.inverse * (self.multipliers.shape[1] / 2)
        linear_weights, power = self.kernel.linear_weights, POWER[self.kernel.name]
        by_linear = self.linear_variance * np.einsum("ij,ij->j", W @ self.X, self.X)
        by_noise = self.noise * (np.diag(W) / observed.weights).sum()
        W *= self.stationary
        columns = np.ascontiguousarray((self.X * self.kernel.column_weights).T)
        by_weight = 2 * linear_weights * (
            by_linear - by_linear @ linear_weights
        ) - weighted_pair_distances(W, columns, power == 2)
        return np.concatenate([by_weight, [W.sum(), by_linear @ linear_weights, by_noise]])


class LowRankGP:
    """The Nystrom approximation, whose kernel is spanned by the landmarks."""

    def __init__(self, kernel: ARDKernel, landmarks: Floats) -> None:
        self.kernel, self.landmarks = kernel, landmarks
        signal_variance, linear_variance, self.noise = np.exp(kernel.theta[-3:])
        # Whitening the sums, not the rows, halves the work of a pass.
        self.basis = block_diag(
            np.sqrt(signal_variance) * whitening(self._stationary(landmarks)),
            np.diag(np.sqrt(linear_variance * kernel.linear_weights)),
            1,
        )

    def _stationary(self, X: Floats) -> Floats:
        return stationary_kernel(self.kernel.name, self.kernel.column_weights, X, self.landmarks)

    def solve(self, X: Floats, observed: PseudoObservations) -> KernelExpansion:
        """The fit to these rows, in one pass over them."""
        kernel, basis, count = self.kernel, self.basis, len(self.landmarks)
        gram, moments = normal_equations(
            lambda rows: np.hstack([self._stationary(rows), rows]), X, *observed
        )
        self.rows = len(X)
        self.equations = NormalEquations(basis.T @ gram @ basis, basis.T @ moments)
        whitened, bias = self.equations.solve(1 / self.noise)
        multipliers, slopes = np.split(basis[:-1, :-1] @ whitened, [count])
        return KernelExpansion(
            kernel.name, kernel.column_weights, self.landmarks, multipliers, slopes, bias
        )

    def left_out(self, outputs: Floats, observed: PseudoObservations) -> tuple[Floats, float]:
        """From the last solve's outputs for some rows: about their LOO outputs and variance.

        As in generalised cross-validation, every row is taken to have the mean variance.
        """
        freedom, total_weight = (
            self.equations.degrees_of_freedom(1 / self.noise),
            self.equations.gram[-1, -1],
        )
        variance = self.noise * freedom / total_weight / (1 - freedom / self.rows)
        pull = (observed.targets - outputs) * observed.weights[:, None] / self.noise
        return outputs - variance * pull, variance
