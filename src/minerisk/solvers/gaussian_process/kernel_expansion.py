"""The mean of a fitted Gaussian process. Unlike fitting, predicting needs no compiled code."""

from dataclasses import dataclass

import numpy as np

from minerisk.solvers.kernels import MIN_EXPONENT, kernel_matrix, row_chunks
from minerisk.utils.array_types import Bools, Floats

POWER = {"laplacian": 1, "rbf": 2}
"""The power of a distance in each kernel's exponent."""


@dataclass
class KernelExpansion:
    """A weighted sum of kernels around the centres, plus a linear function."""

    kernel: str
    column_weights: Floats
    centres: Floats
    multipliers: Floats
    slopes: Floats
    bias: Floats

    def __call__(self, X: Floats) -> Floats:
        outputs: Floats = X @ self.slopes + self.bias
        for rows in row_chunks(len(X), len(self.centres)):
            values = stationary_kernel(self.kernel, self.column_weights, X[rows], self.centres)
            outputs[rows] += values @ self.multipliers
        return outputs

    def gradients(self, X: Floats) -> Floats:
        """Rows x columns: the gradient of the one output of a Gaussian kernel."""
        terms = stationary_kernel("rbf", self.column_weights, X, self.centres) * self.multipliers.T
        pull = terms @ self.centres - X * terms.sum(axis=1, keepdims=True)
        gradients: Floats = self.column_weights**2 * pull + self.slopes.T
        return gradients

    def averaged_over(self, columns: Bools, X: Floats) -> "KernelExpansion":
        """The partial dependence on the other columns, when these take their values in X."""
        mean = stationary_kernel(self.kernel, self.column_weights * columns, X, self.centres).mean(
            0
        )
        centres, multipliers = self.centres, self.multipliers * mean[:, None]
        if columns.all():  # Only a constant is left, which one centre can hold.
            centres, multipliers = centres[:1], multipliers.sum(axis=0, keepdims=True)
        return KernelExpansion(
            self.kernel,
            self.column_weights * ~columns,
            centres,
            multipliers,
            self.slopes * ~columns[:, None],
            self.bias + (X.mean(axis=0) * columns) @ self.slopes,
        )


def stationary_kernel(name: str, weights: Floats, A: Floats, B: Floats) -> Floats:
    A, B = A * weights, B * weights
    if name != "rbf":
        return kernel_matrix(name, A, B, gamma=1 / POWER[name])
    # Standardised rows are small enough for a dot product to give their distance, and it is faster.
    exponent: Floats = A @ B.T
    exponent -= np.square(A).sum(axis=1, keepdims=True) / 2
    exponent -= np.square(B).sum(axis=1) / 2
    return np.exp(exponent.clip(MIN_EXPONENT, 0, out=exponent), out=exponent)
