"""A least-squares SVM on a blend of kernels, with a weight for each column.

    k(x, z) = curved * shape(w * x, w * z) + straight * sum_j u_j x_j z_j + bias

where u is w squared, scaled to sum to 1. Read as a Gaussian process, the machine has a marginal
likelihood (the evidence) whose slope says how every one of these numbers should change, and
leave-one-out outputs in closed form.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from minerisk.solvers.gaussian_process.ard_gradient import gap_sums
from minerisk.solvers.gaussian_process.cholesky_inverse import invert
from minerisk.solvers.gaussian_process.kernel_expansion import POWER, KernelExpansion, curve
from minerisk.solvers.gaussian_process.ordinal_probit import Squares
from minerisk.solvers.nystroem import NormalEquations, normal_equations, whitening
from minerisk.utils.array_types import Floats

_BIAS_VARIANCE = 4.0


class Solution(NamedTuple):
    expansion: KernelExpansion
    left_out: Floats
    """Each row's outputs from the machine fitted to the other rows."""
    left_out_variance: Floats


class Blend(NamedTuple):
    shape: str
    """Either "laplacian" or "rbf"."""
    logs: Floats
    """The logarithms of the column weights, then of curved, straight and the noise variance."""

    @classmethod
    def starting(cls, shape: str, log_weights: Floats, sizes: tuple[float, ...]) -> "Blend":
        """A blend under which typical standardised rows lie about one width apart."""
        width = np.log(len(log_weights)) / POWER[shape]
        return cls(shape, np.concatenate([log_weights - width, np.log(sizes)]))

    @property
    def column_weights(self) -> Floats:
        return np.exp(self.logs[:-3])

    @property
    def shares(self) -> Floats:
        shares: Floats = softmax(2 * self.logs[:-3])
        return shares


class ExactSystem:
    """The machine's linear system over all rows."""

    def __init__(self, blend: Blend, X: Floats) -> None:
        self.blend, self.X = blend, X
        self.curved, self.straight, self.noise = np.exp(blend.logs[-3:])
        self.curve = self.curved * curve(blend.shape, blend.column_weights, X, X)

    def solve(self, squares: Squares) -> Solution:
        """With H the inverse and a = H y, leaving row i out gives y_i - a_i / H_ii."""
        plane = self.X * (self.straight * self.blend.shares)
        system = plane @ self.X.T
        system += self.curve
        system += _BIAS_VARIANCE
        noise = self.noise / squares.weights
        system[np.diag_indices_from(system)] += noise
        self.inverse = invert(system)
        self.multipliers = self.inverse @ squares.targets
        diagonal = np.diag(self.inverse)
        expansion = KernelExpansion(
            self.blend.shape,
            self.blend.column_weights,
            self.X,
            self.curved * self.multipliers,
            plane.T @ self.multipliers,
            _BIAS_VARIANCE * self.multipliers.sum(axis=0),
        )
        left_out = squares.targets - self.multipliers / diagonal[:, None]
        return Solution(expansion, left_out, np.maximum(1 / diagonal - noise, 0))

    def evidence_slope(self, squares: Squares) -> Floats:
        """The slope of the last solve's log evidence in each of the blend's logarithms.

        For a change dK of the system it is sum(W * dK), with W = (a a' - outputs H) / 2.
        """
        W = np.dot(self.multipliers, self.multipliers.T / 2)
        W -= self.inverse * (self.multipliers.shape[1] / 2)
        shares, power = self.blend.shares, POWER[self.blend.shape]
        by_share = self.straight * np.einsum("ij,ij->j", W @ self.X, self.X)
        by_noise = self.noise * (np.diag(W) / squares.weights).sum()
        W *= self.curve
        columns = np.ascontiguousarray((self.X * self.blend.column_weights).T)
        by_weight = 2 * shares * (by_share - by_share @ shares) - gap_sums(W, columns, power == 2)
        return np.concatenate([by_weight, [W.sum(), by_share @ shares, by_noise]])


def solve_low_rank(blend: Blend, landmarks: Floats, X: Floats, squares: Squares) -> KernelExpansion:
    """The machine whose curved kernel is spanned by the landmarks, in one pass over the rows."""
    curved, straight, noise = np.exp(blend.logs[-3:])
    weights, count = blend.column_weights, len(landmarks)

    def features(rows: Floats) -> Floats:
        return np.hstack([curve(blend.shape, weights, rows, landmarks), rows])

    whitener = whitening(curve(blend.shape, weights, landmarks, landmarks))
    # Whitening the sums, not the rows, halves the work of the pass.
    basis = block_diag(np.sqrt(curved) * whitener, np.diag(np.sqrt(straight * blend.shares)), 1)
    gram, moments = normal_equations(features, X, *squares)
    whitened, bias = NormalEquations(basis.T @ gram @ basis, basis.T @ moments).solve(1 / noise)
    solution = basis[:-1, :-1] @ whitened
    return KernelExpansion(
        blend.shape, weights, landmarks, solution[:count], solution[count:], bias
    )
